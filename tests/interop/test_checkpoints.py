"""Files that one implementation writes and the other reads."""

import numpy as np
import pytest

import paddle
from interop.results import differences, plain


def write_samples(folder, protocol):
    x = paddle.arange(6, dtype="float32").reshape([2, 3]).T
    x.name = "x"
    state = {d: x.astype(d) for d in ("float16", "bfloat16", "int64", "bool", "complex64")}
    samples = {
        "tensor": x,
        "state": state | {"schedule": {"epoch": 2}, "scalar": x.sum()},
        "nested": {"model": state, "list": [x, 1.5, "a", np.ones(2)], "dtype": paddle.int8},
        "arrays": {"a": np.ones(2, "float32")},
        "dense": {"a": state["int64"].get_tensor(), "b": 1},
    }
    for name, value in samples.items():
        paddle.save(value, f"{folder}/{name}", protocol)
    paddle.save(state["bfloat16"], f"{folder}/binary", use_binary_format=True)
    paddle.save({"x": x + 1}, f"{folder}/x.safetensors", safetensors=True)
    return [*samples, "binary"]


def read_samples(folder, names):
    found = {name: paddle.load(f"{folder}/{name}") for name in names}
    found["safetensors"] = paddle.load(f"{folder}/x.safetensors", safetensors=True)
    found["names"] = paddle.load(f"{folder}/state", keep_name_table=True, return_numpy=True)
    return found, found["tensor"].name


def run_here(function, *args):
    return function(*args)


@pytest.mark.parametrize("protocol", [2, 4])
@pytest.mark.parametrize("writer", ["ours", "theirs"])
def test_both_read_the_same(agree, peer, tmp_path, writer, protocol):
    run = peer.run if writer == "theirs" else run_here
    agree(read_samples, str(tmp_path), run(write_samples, str(tmp_path), protocol))


def train(folder, resume):
    """Two steps, from the checkpoint or else after writing one."""
    with paddle.utils.unique_name.guard():
        net = paddle.nn.Sequential(paddle.nn.Linear(3, 4), paddle.nn.BatchNorm1D(4))
        net[0].bias.stop_gradient = True  # its gradient is rounding noise, which Adam magnifies
        optimizer = paddle.optimizer.Adam(0.05, parameters=net.parameters())
        x = paddle.to_tensor(np.random.default_rng(0).normal(size=(8, 3)), "float32")

        def steps():
            for _ in range(2):
                (net(x).tanh() - 0.5).square().mean().backward()
                optimizer.step()
                optimizer.clear_grad()

        if resume:
            net.set_state_dict(paddle.load(f"{folder}/a.pdparams"))
            optimizer.set_state_dict(paddle.load(f"{folder}/a.pdopt"))
        else:
            steps()
            paddle.save(net.state_dict(), f"{folder}/a.pdparams")
            paddle.save(optimizer.state_dict(), f"{folder}/a.pdopt")
        steps()
    return plain(dict(net.state_dict()))


@pytest.mark.parametrize("writer", ["ours", "theirs"])
def test_training_resumes_on_the_other_side(peer, tmp_path, writer):
    first, second = (peer.run, run_here) if writer == "theirs" else (run_here, peer.run)
    assert not list(
        differences(first(train, str(tmp_path), False), second(train, str(tmp_path), True))
    )


def write_generator(path):
    paddle.seed(11)
    paddle.save({"rng": paddle.get_rng_state()}, path)


@pytest.mark.parametrize("weights_only", [True, False])
def test_their_random_state_is_usable(peer, tmp_path, weights_only):
    peer.run(write_generator, path := str(tmp_path / "a"))
    draws = []
    for _ in range(2):
        paddle.set_rng_state(paddle.load(path, weights_only=weights_only)["rng"])
        draws.append(paddle.rand([2]).tolist())
    assert draws[0] == draws[1] and paddle.get_rng_state()[0].current_seed() == 11

"""Exported models as functions, Layers and Programs, and from the command line."""

import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paddle
from exported.samples import NAMES, Builder, sample
from oarlock.graph import ir
from paddle import _exported, static

each_sample = pytest.mark.parametrize("name", NAMES)


@each_sample
def test_compiled(name):
    model = sample(name)
    model.check(_exported.load(model.program, model.parameters).compile()(model.input))


@each_sample
def test_as_a_layer(name, tmp_path):
    model = sample(name)
    layer = paddle.jit.load(model.write(tmp_path))
    assert isinstance(layer, paddle.jit.TranslatedLayer)
    assert not layer.training
    model.check(paddle.utils.flatten(layer(paddle.to_tensor(model.input))))
    traced = paddle.jit.to_static(layer, full_graph=True)
    model.check(paddle.utils.flatten(traced(paddle.to_tensor(model.input))))


@each_sample
def test_as_a_program(name, tmp_path):
    model, executor = sample(name), static.Executor()
    paddle.enable_static()
    with static.scope_guard(static.Scope()):
        program, (feed,), fetches = static.load_inference_model(model.write(tmp_path), executor)
        model.check(executor.run(program, {feed: model.input}, fetches))


def test_a_program_from_bytes(tmp_path):
    model, executor = sample("decoder"), static.Executor()
    prefix, feed = model.write(tmp_path), {"i0": model.input}
    paddle.enable_static()
    with static.scope_guard(static.Scope()):
        program = static.deserialize_program(static.load_from_file(f"{prefix}.json"))
        assert static.deserialize_persistables(program, model.parameters, executor) is program
        model.check(executor.run(program, feed, ["fetch_name_0", "fetch_name_1"]))
    files = {"model_filename": model.program, "params_filename": model.parameters}
    program, names, fetches = static.load_inference_model(None, executor, **files)
    assert names == ["i0"]
    model.check(executor.run(program, feed, fetches))


def test_a_layer_finds_its_files_and_gives_its_program(tmp_path):
    model = sample("branching")
    model.write(tmp_path)
    (tmp_path / "model.twin.json").write_bytes(model.program)
    (tmp_path / "model.twin.pdiparams").write_bytes(model.parameters)
    names = {"model_filename": "model.json", "params_filename": "model.pdiparams"}
    layer = paddle.jit.load(tmp_path, **names)
    assert list(layer.state_dict()) == [f"param_{number}" for number in range(6)]
    model.check([copy.deepcopy(layer).twin(model.input)])
    model.check(static.Executor().run(layer.program(), {"i0": model.input}, ["fetch_name_0"]))
    with pytest.raises(ValueError, match="no such"):
        paddle.jit.load(tmp_path / "absent")
    with pytest.raises(ValueError, match="keep_name_table"):
        paddle.jit.load(tmp_path, keep_name_table=True)


@pytest.mark.parametrize("name", ["attending", "decoder", "stepping"])
def test_a_layer_trains_the_same_eagerly_and_traced(name, tmp_path):
    model, histories = sample(name), []
    for wrap in (lambda layer: layer, paddle.jit.to_static):
        layer = wrap(paddle.jit.load(model.write(tmp_path)))
        layer.train()
        optimizer, losses = paddle.optimizer.SGD(0.05, parameters=layer.parameters()), []
        for _ in range(3):
            loss = layer(paddle.to_tensor(model.input))[0].square().mean()
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            losses.append(loss.item())
        histories.append(losses)
    assert histories[0][2] < histories[0][0]
    np.testing.assert_allclose(*histories, 1e-4)


def test_shapes_are_worked_out_without_stopping_the_graph():
    model = sample("attending")
    exported = _exported.load(model.program, model.parameters)
    assert exported.operators["shape64"]
    assert not any(map(ir.symbols_set_by, exported._trace(exported._declared).nodes))


def test_threads_get_their_own_results():
    model = sample("attending")
    exported = _exported.load(model.program, model.parameters)
    inputs = [model.input[: 1 + number % 3, :, : 4 + number % 2] + number for number in range(24)]
    compiled = exported.compile()
    with ThreadPoolExecutor(4) as pool:
        for x, outputs in zip(inputs, pool.map(compiled, inputs)):
            np.testing.assert_allclose(outputs[0], exported(paddle.to_tensor(x))[0], 1e-3, 1e-3)


def test_inputs_may_have_other_sizes_but_not_other_types():
    builder = Builder(1, 3)
    compiled = _exported.load(*builder.files(builder.add("relu", builder.x))).compile()
    assert compiled(np.full((2, 3), -1, "float32"))[0].tolist() == [[0, 0, 0]] * 2
    for wrong in np.ones((1, 3)), np.ones(3, "float32"):
        with pytest.raises(ValueError, match=r"'x' must be float32\[1, 3\]"):
            compiled(wrong)


def test_a_change_to_a_parameter_lasts():
    builder = Builder(2)
    total = builder.parameter("total", np.zeros(2, "float32"))
    files, x = builder.files(builder.add("add_", total, builder.x)), np.float32([1, 2])
    for run in _exported.load(*files).compile(), paddle_function(_exported.load(*files)):
        assert [run(x)[0].tolist() for _ in range(3)] == [[1, 2], [2, 4], [3, 6]]


def paddle_function(exported):
    return lambda x: exported(paddle.to_tensor(x))


def test_a_failed_assertion_raises():
    model = sample("branching")
    with pytest.raises(AssertionError, match="assertion in the model"):
        _exported.load(model.program, model.parameters).compile()(model.input[..., :1])


def command(*words):
    line = [sys.executable, "-m", "oarlock", *map(str, words)]
    return subprocess.run(line, capture_output=True, text=True, timeout=120)


def test_inspect_lists_what_is_unsupported(tmp_path):
    model = sample("attending")
    model._replace(program=model.program.replace(b"1.softmax", b"1.hardmax")).write(tmp_path)
    done = command("inspect", tmp_path)
    lines = [line.split() for line in done.stdout.splitlines()]
    assert ["i0", "float32[-1,", "4,", "-1,", "-1]"] in lines
    assert ["hardmax", "1", "unsupported"] in lines
    assert ["layer_norm", "1"] in lines
    assert done.returncode == 1
    assert "unsupported operators: hardmax" in done.stderr


def test_bench_times_the_kernels(tmp_path):
    prefix = sample("attending").write(tmp_path)
    done = command("bench", prefix, "--shape", "2x4x8x8", "--runs", 2, "--threads", 1)
    assert done.returncode == 0, done.stderr
    assert all(word in done.stdout for word in ("float32[2, 4, 8, 8]", "median", "product"))
    assert "--shape i0=?x4x?x?" in command("bench", prefix).stderr

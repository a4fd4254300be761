"""`jit.save` and `save_inference_model`, read back by our own loaders."""

import json
from pathlib import Path

import numpy as np
import pytest

import paddle
from exporting.models import SMALL_MODELS, Through
from exporting.runners import assert_same, with_executor, with_layer
from paddle import nn, static
from paddle.static import InputSpec
from paths import program

X = np.arange(6, dtype="float32").reshape(3, 2)
ROWS = [InputSpec([None, 2])]


@pytest.fixture
def prefix(tmp_path):
    return str(tmp_path / "model")


def operations(prefix):
    whole = json.loads(Path(f"{prefix}.json").read_text())
    return whole["program"]["regions"][0]["blocks"][0]["ops"]


def input_names(prefix):
    return [op["A"][0]["AT"]["D"] for op in operations(prefix) if op["#"] == "1.data"]


@pytest.mark.parametrize("name", SMALL_MODELS)
def test_round_trip(name, prefix):
    model, specs, batches, wanted = SMALL_MODELS[name].prepare()
    paddle.jit.save(model, prefix, specs)
    assert_same(with_layer(prefix, batches), wanted)


def test_layers_keep_paddles_operators_when_saved_again(prefix):
    model, specs, batches, wanted = SMALL_MODELS["images"].prepare()
    paddle.jit.save(model, prefix, specs)
    paddle.jit.save(paddle.jit.load(prefix), prefix)
    names = {op["#"].removeprefix("1.") for op in operations(prefix)}
    assert names >= {"conv2d", "batch_norm_", "hardswish", "pool2d", "bilinear_interp", "softmax"}
    assert_same(with_layer(prefix, batches), wanted)


def test_a_kept_file_still_loads():
    kept = str(Path(__file__).with_name("kept") / "affine")
    assert_same(with_layer(kept, [[X]]), [[np.maximum(X @ np.float32([[1], [-2]]) + 5, 0)]])


def test_it_is_traced_in_evaluation_mode_with_hooks(prefix):
    model = nn.Sequential(nn.Dropout(0.5))
    model.register_forward_post_hook(lambda layer, inputs, output: output + 1)
    paddle.jit.save(model, prefix, ROWS)
    assert model.training and model[0].training
    assert_same(with_layer(prefix, [[X]]), [[X + 1]])


class Two(nn.Layer):
    @paddle.jit.to_static
    def forward(self, first, factor=2):
        return first * factor

    @paddle.jit.to_static(input_spec=ROWS)
    def other(self, second):
        return second - 1


def test_specs_come_from_to_static_or_the_latest_call(prefix):
    model = Two()
    with pytest.raises(ValueError, match="needs an input_spec"):
        paddle.jit.save(model, prefix)
    paddle.jit.save(model, prefix, skip_forward=True)
    assert not Path(f"{prefix}.json").exists()
    model(paddle.to_tensor(X), 3)
    paddle.jit.save(model, prefix)
    assert input_names(prefix) == ["first"]
    assert_same(with_layer(prefix, [[X]]), [[X * 3]])
    assert_same(with_layer(f"{prefix}.other", [[X[:1]]]), [[X[:1] - 1]])


def test_outputs_and_inputs_can_be_left_out(prefix):
    def both(x, y):
        return x + y, -x, x

    paddle.jit.save(both, prefix, ROWS * 2, output_spec=[1, 2], input_names_after_prune=["x"])
    assert_same(with_layer(prefix, [[X]]), [[-X, X]])
    with pytest.raises(ValueError, match=r"need the inputs \['y'\]"):
        paddle.jit.save(both, prefix, ROWS * 2, input_names_after_prune=["x"])


def test_all_obstacles_are_listed_and_no_file_is_touched(prefix, tmp_path):
    paddle.jit.save(nn.Linear(2, 2), prefix, ROWS)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    count = paddle.zeros([1])

    def awkward(x):
        count.add_(paddle.ones([1]))
        return paddle.linalg.matrix_exp(x.T @ x), paddle.poisson(x) + count

    with pytest.raises(NotImplementedError, match=r"(?s)matrix_exp.*poisson.*state"):
        paddle.jit.save(awkward, prefix, ROWS)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    paddle.jit.save(Through(paddle.exp), prefix, ROWS)
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


@pytest.mark.parametrize(
    "arguments, error",
    [
        ({"layer": 3}, TypeError),
        ({"path": "folder/"}, ValueError),
        ({"input_spec": ROWS[0]}, TypeError),
        ({"input_spec": ROWS * 2}, ValueError),
        ({"colour": 1}, ValueError),
        ({"output_spec": [1]}, ValueError),
        ({"separate_parameters": True}, NotImplementedError),
    ],
)
def test_bad_arguments(arguments, error, prefix):
    with pytest.raises(error, match=r"jit\.save"):
        paddle.jit.save(**{"layer": nn.Tanh(), "path": prefix, "input_spec": ROWS} | arguments)


def test_a_trained_program_is_saved_for_inference(prefix):
    startup, executor = static.Program(), static.Executor()
    with program() as main, static.program_guard(main, startup):
        x, label = static.data("x", [None, 2]), static.data("label", [None, 2])
        y = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1D(2), nn.Dropout())(x)
        loss = (y - label).square().mean()
        paddle.optimizer.SGD(0.1).minimize(loss)
        executor.run(startup)
        executor.run(main, {"x": X, "label": X})
        pruned = static.normalize_program(main, [x], [y])
        wanted = executor.run(pruned, {"x": X}, [y])
        static.save_inference_model(prefix, x, [y], executor)
        static.save_to_file(f"{prefix}2.json", static.serialize_program(x, y))
        static.save_to_file(f"{prefix}2.pdiparams", static.serialize_persistables(x, y, executor))
        with pytest.raises(ValueError, match="label"):
            static.save_inference_model(prefix, x, loss, executor)
        with pytest.raises(ValueError, match="feed_vars"):
            static.save_inference_model(prefix, "x", y, executor)
    assert pruned.num_ops() < main.clone(for_test=True).num_ops()
    assert_same(with_executor(prefix, [[X]]), [wanted])
    assert_same(with_layer(f"{prefix}2", [[X]]), [wanted])

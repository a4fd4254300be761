"""`onnx.export`, run by ONNX Runtime."""

import pytest

import paddle
from exporting.models import SMALL_MODELS, VISION_MODELS
from exporting.runners import assert_same, with_onnx_runtime
from paddle.static import InputSpec

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

MODELS = SMALL_MODELS | VISION_MODELS


@pytest.mark.parametrize(
    "name", [*SMALL_MODELS, *(pytest.param(name, marks=pytest.mark.slow) for name in VISION_MODELS)]
)
def test_onnx_runtime_agrees(name, tmp_path):
    model, specs, batches, wanted = MODELS[name].prepare()
    paddle.onnx.export(model, tmp_path / "model", specs)
    assert_same(with_onnx_runtime(tmp_path / "model", batches), wanted)


@pytest.mark.parametrize("version", [14, 18, 21])
def test_a_loaded_model_has_ordinary_operators(version, tmp_path):
    model, specs, batches, wanted = SMALL_MODELS["images"].prepare()
    prefix = str(tmp_path / "model")
    paddle.jit.save(model, prefix, specs)
    paddle.onnx.export(paddle.jit.load(prefix), prefix, opset_version=version)
    written = onnx.load(f"{prefix}.onnx")
    assert written.opset_import[0].version == version
    kinds = {node.op_type for node in written.graph.node}
    assert kinds >= {"Conv", "BatchNormalization", "HardSwish", "MaxPool", "Resize", "Softmax"}
    assert_same(with_onnx_runtime(prefix, batches), wanted)


def test_the_opset_is_raised_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="opset 17, not 11"):
        paddle.onnx.export(paddle.nn.LayerNorm(2), tmp_path / "model", [InputSpec([-1, 2])], 11)


def test_refusals(tmp_path):
    with pytest.raises(NotImplementedError, match=r"(?s)lgamma.*inverse"):
        paddle.onnx.export(lambda x: x.lgamma().inverse(), tmp_path / "model", [InputSpec([2, 2])])
    with pytest.raises(ValueError, match="opset_version"):
        paddle.onnx.export(paddle.exp, tmp_path / "model", [InputSpec([2])], 99)
    assert not list(tmp_path.iterdir())

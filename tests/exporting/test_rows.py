"""Each row of the operator table is exported rightly for all sizes, or else is refused."""

import pytest

import paddle
from exporting.models import exported_calls
from exporting.runners import assert_same, with_layer, with_onnx_runtime
from operators.test_table import rows

pytestmark = pytest.mark.slow


@rows()
def test_paddle_format(row, tmp_path):
    for prefix, batches, wanted in exported_calls(row, paddle.jit.save, tmp_path):
        assert_same(with_layer(prefix, batches), wanted, 1e-4 * row.tolerance)


@rows()
def test_onnx(row, tmp_path):
    pytest.importorskip("onnxruntime")
    for prefix, batches, wanted in exported_calls(row, paddle.onnx.export, tmp_path):
        assert_same(with_onnx_runtime(prefix, batches), wanted, 1e-4 * row.tolerance)

import pytest

import paddle


@pytest.fixture(autouse=True)
def _full_precision(pytestconfig):
    """The table's tolerances are float32's, and a GPU's convolutions round to TF32 by default."""
    if pytestconfig.option.device == "cpu":
        yield
        return
    before = paddle.get_flags("FLAGS_cudnn_allow_tf32")
    paddle.set_flags({"FLAGS_cudnn_allow_tf32": False})
    yield
    paddle.set_flags(before)

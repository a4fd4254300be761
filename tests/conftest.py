import pytest

import paddle


@pytest.fixture(autouse=True)
def _fresh_state():
    paddle.disable_static()
    paddle.seed(0)

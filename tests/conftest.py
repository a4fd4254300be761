from pathlib import Path

import pytest

import paddle

INTEROP = Path(__file__).with_name("interop")


def pytest_addoption(parser):
    group = parser.getgroup("interop", "comparisons with PaddlePaddle, in tests/interop")
    group.addoption("--peer-python", help="a Python that has PaddlePaddle")
    group.addoption("--legacy-python", help="a Python that has PaddlePaddle 2.6.2")
    group.addoption("--interop-draws", type=int, default=20, help="random calls for each row")
    group.addoption("--interop-seed", type=int, default=0, help="the seed of those calls")


def pytest_ignore_collect(collection_path, config):
    if collection_path.is_relative_to(INTEROP) and not config.option.peer_python:
        return True
    return None


@pytest.fixture(autouse=True)
def _fresh_state():
    paddle.disable_static()
    paddle.seed(0)

from pathlib import Path

import pytest

import paddle

INTEROP = Path(__file__).with_name("interop")


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        choices=["cpu", "gpu", "stand-in"],
        default="cpu",
        help="the default device; without a GPU, gpu skips the tests and stand-in emulates one",
    )
    parser.addoption("--conformance", type=Path, help="Paddle's operator tests, to run on a GPU")
    group = parser.getgroup("interop", "comparisons with PaddlePaddle, in tests/interop")
    group.addoption("--peer-python", help="a Python that has PaddlePaddle")
    group.addoption("--peer-version", default="3.3.1", help="another, to try its exported models")
    group.addoption("--legacy-python", help="a Python that has PaddlePaddle 2.6.2")
    group.addoption("--interop-draws", type=int, default=20, help="random calls for each row")
    group.addoption("--interop-seed", type=int, default=0, help="the seed of those calls")


def pytest_ignore_collect(collection_path, config):
    if collection_path.is_relative_to(INTEROP) and not config.option.peer_python:
        return True
    return None


@pytest.fixture(autouse=True)
def _fresh_state(pytestconfig):
    paddle.disable_static()
    paddle.seed(0)
    if pytestconfig.option.device == "cpu":
        yield
        return
    from gpu import devices

    if not (devices.is_real() if pytestconfig.option.device == "gpu" else devices.is_usable()):
        pytest.skip("there is no usable GPU")
    with devices.default_gpu():
        yield

import importlib

import pytest

from gpu import devices


def pytest_itemcollected(item):
    if "gpu" in item.fixturenames:
        item.add_marker("device")


@pytest.fixture
def gpu():
    """The default device for the test: a real GPU, or else the stand-in."""
    if not devices.is_usable():
        pytest.skip("needs a GPU, or g++ on Linux for the stand-in")
    with devices.default_gpu() as place:
        yield place


@pytest.fixture
def driver(gpu):
    """The stand-in's books, for what a real GPU does not tell."""
    if devices.is_real():
        pytest.skip("needs the stand-in")
    return importlib.import_module("cupy._driver")

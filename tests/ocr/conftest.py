import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def pytest_addoption(parser):
    group = parser.getgroup("ocr", "PaddleOCR, in tests/ocr; its --peer-python needs paddleocr")
    group.addoption("--ocr-python", help="a Python that has paddleocr and no PaddlePaddle")
    group.addoption("--models", default="build/models", help="where missing models are exported")


def pytest_ignore_collect(config):
    wanted = config.option.peer_python and config.getoption("--ocr-python", None)
    return None if wanted else True


@pytest.fixture(scope="session")
def run(pytestconfig, tmp_path_factory):
    """`run(on_oarlock, module, *words)` runs a module of this folder in one of the two Pythons."""
    home = tmp_path_factory.mktemp("paddlex")

    def run_module(on_oarlock, module, *words):
        python = pytestconfig.getoption("--ocr-python" if on_oarlock else "--peer-python")
        environment = os.environ | {
            "PYTHONPATH": str(ROOT / "src") if on_oarlock else "",
            "PADDLE_PDX_CACHE_HOME": str(home),
        }
        command = [os.path.abspath(python), "-m", f"tests.ocr.{module}", *map(str, words)]
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]

    return run_module


@pytest.fixture(scope="session")
def exported(pytestconfig, run):
    """`exported(*names)` is the folder that holds these models, as PaddlePaddle exports them."""
    root = Path(pytestconfig.getoption("--models")).resolve()

    def export(*names):
        if missing := [name for name in names if not (root / name).exists()]:
            run(False, "export", root, *missing)
        return root

    return export

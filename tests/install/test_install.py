"""Oarlock installed as a user would, in new environments outside the checkout.

These tests download packages, so they run only under `make test-install` and `make test-all`.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[2]
PADDLEPADDLE = "paddlepaddle==3.3.1"
WHICH_PADDLE = (
    "import sys, paddle; "
    "print('Oarlock' if 'oarlock' in sys.modules else paddle.base.libpaddle.__name__)"
)


def run(*command, cwd):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        command, cwd=cwd, env=variables, capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, f"{command}\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
    return result.stdout.strip()


class Environment:
    """A virtual environment, and a working folder that holds only the example."""

    def __init__(self, folder):
        self.folder = folder
        run(sys.executable, "-m", "venv", "venv", cwd=folder)
        shutil.copy(ROOT / "examples" / "train_digits.py", folder)
        purelib = self.run("python", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
        self.site = Path(purelib)

    def run(self, program, *arguments):
        scripts = self.folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        return run(scripts / program, *arguments, cwd=self.folder)

    def install(self, *requirements):
        self.run("python", "-m", "pip", "install", "--no-compile", *requirements)

    def example_accuracy(self, *launcher):
        output = self.run(*launcher, "train_digits.py")
        return float(re.search(r"held-out images: ([\d.]+)%", output)[1])

    def hashes(self):
        """The digest of every installed file."""
        return {
            path: hashlib.sha256(path.read_bytes()).hexdigest()
            for path in (self.folder / "venv").rglob("*")
            if path.is_file() and "__pycache__" not in path.parts
        }


@pytest.fixture
def environment(tmp_path):
    yield Environment(tmp_path)
    shutil.rmtree(tmp_path / "venv")  # hundreds of megabytes, which pytest would keep


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, which proves that one complete too."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


def test_wheel_is_pure_and_keeps_paddle_in_its_own_folder(wheel):
    assert wheel.name.endswith("-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
        assert archive.read("oarlock.pth").split() == [b"oarlock_paddle"]
    assert {name.split("/")[0] for name in names} == {"oarlock", "oarlock_paddle", "oarlock.pth"}
    assert {"oarlock/py.typed", "oarlock_paddle/paddle/py.typed"} <= names
    assert "oarlock/cuda/include/basics.cuh" in names


def test_wheel_runs_the_example(environment, wheel):
    environment.install(f"{wheel}[demo]")
    assert f"gives Oarlock ({environment.site}" in environment.run("oarlock", "doctor")
    assert environment.example_accuracy("python") >= 95


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_git_url_runs_the_example(environment):
    """This installs the last commit, not the working tree."""
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT)
    environment.install(f"git+{ROOT.as_uri()}@{commit}", "scikit-learn")
    assert environment.run("python", "-c", WHICH_PADDLE) == "Oarlock"
    assert environment.example_accuracy("python") >= 95


def test_paddlepaddle_stays_whole(environment, wheel):
    environment.install(PADDLEPADDLE, "setuptools", "scikit-learn", "tqdm")
    before = environment.hashes()
    assert any(path.name.startswith("libpaddle") for path in before)

    environment.install(wheel)
    assert before.items() <= environment.hashes().items()
    assert "libpaddle" in environment.run("python", "-c", WHICH_PADDLE)
    assert "gives PaddlePaddle" in environment.run("oarlock", "doctor")
    assert environment.run("oarlock", "run", "-c", WHICH_PADDLE) == "Oarlock"
    assert environment.example_accuracy("oarlock", "run") >= 95

    environment.run("python", "-m", "pip", "uninstall", "--yes", "oarlock")
    after = environment.hashes()
    assert before.items() <= after.items()
    assert not [path for path in after if "oarlock" in str(path.relative_to(environment.folder))]
    assert "libpaddle" in environment.run("python", "-c", WHICH_PADDLE)
    assert environment.example_accuracy("python") >= 95

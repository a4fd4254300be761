"""`oarlock run` and `oarlock doctor`, through real processes."""

import json
import os
import re
import signal
import subprocess
import sys
from importlib import metadata

import pytest

import oarlock
from oarlock.cli.location import paddle_parent

COMMAND = [sys.executable, "-m", "oarlock"]
OUR_PADDLE = str(paddle_parent() / "paddle" / "__init__.py")
PRINT_ORIGIN = "import importlib.util; print(importlib.util.find_spec('paddle').origin)"


def cli(*words, **options):
    return subprocess.run([*COMMAND, *words], capture_output=True, text=True, timeout=60, **options)


@pytest.fixture
def script(tmp_path):
    def write(source):
        path = tmp_path / "user_script.py"
        path.write_text(source)
        return path

    return write


@pytest.fixture
def rival(tmp_path, monkeypatch):
    """Something shaped like PaddlePaddle, first on the import path."""
    package = tmp_path / "site" / "paddle"
    (package / "base").mkdir(parents=True)
    (package / "base" / "libpaddle.so").touch()
    (package / "__init__.py").write_text("raise SystemExit('the rival was imported')")
    (package.parent / "neighbour.py").write_text("print('neighbour')")
    monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)
    return package


def test_version_is_that_of_the_distribution():
    assert cli("--version").stdout == f"oarlock {oarlock.__version__}\n"
    assert all(d.version == oarlock.__version__ for d in metadata.distributions(name="oarlock"))


@pytest.mark.parametrize(
    "words, complaint",
    [
        ([], "required: COMMAND"),
        (["row"], "invalid choice"),
        (["run"], "name a script"),
        (["run", "absent.py"], "absent.py"),
        (["optest"], "required: FILE"),
        (["optest", "absent.py"], "absent.py is not a file"),
    ],
)
def test_bad_command_line(words, complaint):
    result = cli(*words)
    assert result.returncode == 2
    assert complaint in result.stderr
    assert "Traceback" not in result.stderr


def test_run_has_help():
    assert "usage: oarlock run" in cli("run", "--help").stdout


def test_run_puts_oarlock_first_for_children_too(rival, script):
    path = script(
        f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {PRINT_ORIGIN!r}])\n"
        f"{PRINT_ORIGIN}\nimport neighbour"
    )
    assert cli("run", path).stdout.splitlines() == [OUR_PADDLE, OUR_PADDLE, "neighbour"]


@pytest.mark.parametrize("target", [["user_script.py"], ["-m", "user_script"]])
def test_run_passes_arguments_input_and_status(script, target):
    path = script(
        "import json, sys\nprint(json.dumps([__name__, input(), *sys.argv[1:]]))\nsys.exit(7)"
    )
    arguments = ["--help", "--", "-m", "two words", "", "--version"]
    result = cli("run", *target, *arguments, cwd=path.parent, input="typed\n")
    assert json.loads(result.stdout) == ["__main__", "typed", *arguments]
    assert result.returncode == 7


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_run_leaves_ctrl_c_to_the_script(script):
    path = script(
        "import signal, sys, time\n"
        "signal.signal(signal.SIGINT, lambda *_: sys.exit(42))\n"
        "print('ready', flush=True)\n"
        "time.sleep(60)"
    )
    with subprocess.Popen([*COMMAND, "run", path], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 42


def test_doctor_describes_the_installation(tmp_path, monkeypatch):
    from oarlock.cpu import host

    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("OARLOCK_CACHE_DIR", str(tmp_path))
    result = cli("doctor")
    facts = dict(re.findall(r"^(\S.*?)  +(.*)$", result.stdout, re.M))
    assert result.returncode == 0
    assert facts["oarlock"] == oarlock.__version__
    assert facts["numpy"] == metadata.version("numpy")
    assert facts["llvm"] == host.llvm_version()
    assert facts["threads"] == "1"
    assert facts["kernel cache"].startswith(str(tmp_path))
    assert facts["import paddle"].startswith("gives Oarlock")
    assert set(host.cpu_features()) <= set(result.stdout.split())


def test_doctor_notices_paddlepaddle_and_an_unusable_cache(rival, script, monkeypatch):
    monkeypatch.setenv("OARLOCK_CACHE_DIR", str(script("") / "below_a_file"))
    report = cli("doctor").stdout
    assert f"gives PaddlePaddle ({rival})" in report
    assert "oarlock run" in report
    assert "not writable" in report

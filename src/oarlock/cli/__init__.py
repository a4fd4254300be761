"""The `oarlock` command."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

import oarlock
from oarlock.cli import doctor, models, optest, run


def main(argv: Sequence[str] | None = None) -> int:
    """Carry out a command line and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="oarlock", description="Run programs written for PaddlePaddle's API on Oarlock."
    )
    parser.add_argument("--version", action="version", version=f"oarlock {oarlock.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    run_parser = commands.add_parser(
        "run",
        help="run a script or a module with `import paddle` giving Oarlock",
        usage="oarlock run (SCRIPT | -m MODULE) [ARGUMENT ...]",
        description="Run Python so that `import paddle` gives Oarlock, in child processes too, "
        "even where PaddlePaddle is installed. Everything after `run` goes to Python as it is.",
    )
    commands.add_parser("doctor", help="describe this installation and this machine")
    optest_parser = commands.add_parser("optest", help="run operator tests in Paddle's style")
    optest_parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    models.add_commands(commands)

    # argparse would claim options and a `--` that belong to the user's program.
    if words[:1] == ["run"] and words[1:2] not in (["-h"], ["--help"]):
        if len(words) == 1:
            run_parser.error("name a script, or a module after -m")
        return run.become_python(words[1:])

    options = parser.parse_args(words)
    if options.command == "doctor":
        print(doctor.report())
        return 0
    try:
        if options.command in models.COMMANDS:
            return models.run(options)
        for path in options.files:
            if not path.is_file():
                optest_parser.error(f"{path} is not a file")
        return optest.run_files(options.files)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT

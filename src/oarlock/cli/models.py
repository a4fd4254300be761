"""`oarlock inspect` and `oarlock bench`, which a module of `paddle` carries out."""

import argparse
import json
import re
import subprocess
import sys
from typing import Any

from oarlock.cli.location import environment

COMMANDS = ("inspect", "bench")


def _shape(text: str) -> tuple[str, list[int]]:
    name, _, listed = text.rpartition("=")
    if not re.fullmatch(r"[0-9]+([x,][0-9]+)*", listed):
        raise argparse.ArgumentTypeError(f"{text!r} is not like 1x3x224x224 or image=1x3x224x224")
    return name, list(map(int, re.split("[x,]", listed)))


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def add_commands(commands: Any) -> None:
    inspect = commands.add_parser("inspect", help="list an exported model's inputs and operators")
    bench = commands.add_parser("bench", help="time an exported model and its kernels")
    for parser in (inspect, bench):
        parser.add_argument("model", metavar="MODEL", help="its program file, prefix or folder")
    bench.add_argument(
        "--shape",
        action="append",
        default=[],
        dest="shapes",
        type=_shape,
        metavar="[NAME=]1x3x224x224",
        help="the sizes of an input; without names they go in order",
    )
    bench.add_argument("--runs", type=_count, default=20, help="how many to time (default: 20)")
    bench.add_argument("--threads", type=_count, help="default: one for each core")


def run(options: argparse.Namespace) -> int:
    command = [sys.executable, "-P", "-m", "paddle._exported", json.dumps(vars(options))]
    return subprocess.call(command, env=environment())

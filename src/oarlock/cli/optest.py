"""`oarlock optest`: run operator test files, each in a process of its own, and add them up."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from oarlock.cli.location import environment


def run_files(paths: Sequence[Path]) -> int:
    """Print a line for each file and one for them all; return 1 if anything failed."""
    total: Counter[str] = Counter()
    for path in paths:
        counts, remark = _run_file(path)
        print(f"{path}: {_summary(counts)}{remark}", flush=True)
        total += counts
    print(_summary(total))
    return int(total["failed"] > 0)


def _run_file(path: Path) -> tuple[Counter[str], str]:
    """The file's outcomes. A file that breaks or holds no test counts as one failure."""
    with tempfile.TemporaryDirectory() as folder:
        tally = Path(folder, "tally.json")
        command = [sys.executable, "-P", "-m", "paddle._optest", str(path), str(tally)]
        status = subprocess.call(command, env=environment())
        counts = Counter[str](json.loads(tally.read_text()) if tally.exists() else {})
    if counts["failed"] or (counts.total() and not status):
        return counts, ""
    counts["failed"] = 1
    if status < 0:
        return counts, f" (killed by signal {-status})"
    return counts, f" (exit status {status})" if status else " (no tests)"


def _summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))

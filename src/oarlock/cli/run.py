"""`oarlock run`: Python with Oarlock's `paddle` first on the import path."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence

from oarlock.cli.location import environment


def become_python(arguments: Sequence[str]) -> int:
    """Hand this process over to Python, so that signals and the exit status need no relay."""
    command = [sys.executable, *arguments]
    if os.name == "posix":
        os.execve(sys.executable, command, environment())
    # Windows has no true exec. Its console sends Ctrl-C to the child too, which decides.
    signal.signal(signal.SIGINT, lambda number, frame: None)
    return subprocess.call(command, env=environment())

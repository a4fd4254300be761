"""Where Oarlock's `paddle` package lies, and how to make Python find it first."""

import os
from pathlib import Path

import oarlock


def paddle_parent() -> Path:
    """The folder that holds Oarlock's `paddle`: the wheel's own, or `src` in a checkout."""
    beside = Path(oarlock.__file__).absolute().parents[1]
    for folder in (beside / "oarlock_paddle", beside):
        if (folder / "paddle" / "_optest").is_dir():
            return folder
    raise SystemExit(f"oarlock: its paddle package is missing from {beside}; reinstall Oarlock")


def environment() -> dict[str, str]:
    """This process's environment, changed so that `import paddle` gives Oarlock."""
    folders = [str(paddle_parent()), os.environ.get("PYTHONPATH")]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, folders))}

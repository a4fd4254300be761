"""Follows a function while it is traced, and stops it before it does what a graph cannot repeat."""

from __future__ import annotations

import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from oarlock.core.errors import CaptureError
from paddle.jit._surroundings import LIBRARIES, Surroundings

# Packages whose functions depend on their arguments alone, less the exceptions below.
_REPEATABLE = set(
    """oarlock paddle numpy scipy ml_dtypes abc bisect builtins cmath collections contextlib copy
    copyreg dataclasses decimal enum fractions functools heapq inspect itertools keyword math
    numbers operator re sre statistics string struct textwrap types typing warnings weakref
    weakrefset collections_abc importlib frozen_importlib""".split()  # noqa: SIM905
)
_UNREPEATABLE = set(
    """print input open exec eval breakpoint globals fromfile tofile load loadtxt genfromtxt save
    savez savez_compressed savetxt dump""".split()  # noqa: SIM905
)
_STATELESS = ("oarlock.", "paddle.tensor.", "paddle._", "paddle.jit.")


def _module_of(frame: types.FrameType) -> str:
    name = frame.f_globals.get("__name__") or ""
    return "collections" if name.startswith("namedtuple_") else name


def _drives_gpu(frame: types.FrameType) -> bool:
    """What it calls is CuPy's and NVIDIA's, and no part of the traced function."""
    return _module_of(frame).startswith(("oarlock.cuda.", "oarlock.runtime.gpu_steps"))


def is_users(frame: types.FrameType) -> bool:
    return _module_of(frame).partition(".")[0] not in LIBRARIES


def present_line() -> str | None:
    """The innermost line of the user's that is running now."""
    frame: types.FrameType | None = sys._getframe()
    while frame and not is_users(frame):
        frame = frame.f_back
    return frame and f"{frame.f_code.co_filename}:{frame.f_lineno}"


def line_of_error(error: BaseException) -> str | None:
    found, entry = None, error.__traceback__
    while entry:
        if is_users(entry.tb_frame):
            found = f"{entry.tb_frame.f_code.co_filename}:{entry.tb_lineno}"
        entry = entry.tb_next
    return found


def _check_call(package: str, name: str) -> None:
    in_library = package in ("builtins", "numpy", "scipy")
    if package.lstrip("_") not in _REPEATABLE or (in_library and name in _UNREPEATABLE):
        called = name if package == "builtins" else f"{package.lstrip('_')}.{name}"
        raise CaptureError(f"it calls {called}, which a graph cannot do again")


class _Watcher:
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._users: dict[types.CodeType, bool] = {}
        self._unwatched: types.FrameType | None = None

    def __call__(self, frame: types.FrameType, event: str, argument: Any) -> None:
        if self._unwatched:
            if event == "return" and frame is self._unwatched:
                self._unwatched = None
        elif event == "call":
            self._enter(frame)
        elif event == "c_call" and self._users.get(frame.f_code):
            _check_call(_home_of(argument), argument.__name__)

    def _enter(self, frame: types.FrameType) -> None:
        code, caller = frame.f_code, frame.f_back
        users = self._users.get(code)
        # A module's first run happens once in eager mode too, and a finalizer runs at any time.
        if code.co_name in ("_find_and_load", "__del__") or (users is None and _drives_gpu(frame)):
            self._unwatched = frame
            return
        if users is None:
            users, module = self._users.setdefault(code, is_users(frame)), _module_of(frame)
            if users or (module.startswith("paddle.") and not module.startswith(_STATELESS)):
                self._surroundings.enter(code, frame.f_globals if users else None)
        if not users and caller and self._users.get(caller.f_code) and code.co_name[:1] != "_":
            _check_call(_module_of(frame).partition(".")[0], code.co_name)


def _home_of(function: Any) -> str:
    """The package of a native function or method, which a user's class may have inherited."""
    owner, module = function.__self__, function.__module__
    if isinstance(owner, types.ModuleType):
        module = owner.__name__
    elif owner is not None:
        kinds = (owner if isinstance(owner, type) else type(owner)).__mro__
        module = next((kind.__module__ for kind in kinds if function.__name__ in vars(kind)), None)
    return (module or "builtins").partition(".")[0]


@contextmanager
def watching(surroundings: Surroundings) -> Iterator[None]:
    """It takes the place of this thread's profiler meanwhile."""
    before: Any = sys.getprofile()
    sys.setprofile(_Watcher(surroundings))
    try:
        yield
    finally:
        sys.setprofile(None)
        before.enable() if hasattr(before, "enable") else sys.setprofile(before)

"""Blocks in which operators choose their precision."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from oarlock.core.state import state
from paddle._arguments import DTypeLike
from paddle.amp import _policy, amp_lists


def _names(given: Iterable[str] | None) -> frozenset[str]:
    return amp_lists.operators([given] if isinstance(given, str) else given or ())


@contextmanager
def _following(policy: _policy.Policy | None) -> Iterator[None]:
    before, state.autocast = state.autocast, policy
    try:
        yield
    finally:
        state.autocast = before


def auto_cast(
    enable: bool = True,
    custom_white_list: Iterable[str] | None = None,
    custom_black_list: Iterable[str] | None = None,
    level: str = "O1",
    dtype: DTypeLike = "float16",
    use_promote: bool = True,
) -> Any:
    """A block or decorator, in which white operators run in `dtype` and black ones in float32.

    The others run in float32 at level "OD", and else in the widest dtype among their operands; at
    "O2" without `use_promote` they run in `dtype`. "O2" has few black operators, and "O0" is off.
    The lists take the names of operators, or of Paddle's kernels.
    """
    if (level := level.upper()) not in ("O0", "OD", "O1", "O2"):
        raise ValueError(f"auto_cast: level must be O0, OD, O1 or O2, got {level!r}")
    if not enable:
        return _following(None)
    half = _policy.half_dtype("auto_cast", dtype)
    white, black = _names(custom_white_list), _names(custom_black_list)
    if white & black:
        raise ValueError(f"auto_cast: both lists have {sorted(white & black)}")
    if not _policy.is_available():
        _policy.warn_unavailable("auto_cast")
    elif level != "O0":
        usual = (
            lists()[half.label][level] for lists in (amp_lists.white_list, amp_lists.black_list)
        )
        usual_white, usual_black = map(amp_lists.operators, usual)
        white, black = (usual_white | white) - black, (usual_black | black) - white
        _policy.cover_symbols()
        return _following(_policy.Policy(half, level, white, black, bool(use_promote)))
    return _following(None)


amp_guard = auto_cast


def autocast(
    device_type: str | None,
    dtype: DTypeLike = "float16",
    enabled: bool = True,
    cache_enabled: bool = True,
) -> AbstractContextManager[None]:
    """`auto_cast` at level "O1". All devices share one policy, and no cast is cached."""
    return auto_cast(enabled, dtype=dtype)


def is_autocast_enabled(device_type: Any = None) -> bool:
    """Whether operators cast their operands now, which is the same on all devices."""
    return state.autocast is not None


def get_autocast_dtype(device_type: Any = None) -> str:
    """The name of the half precision in use, which is "float16" outside `auto_cast`."""
    return "float16" if state.autocast is None else state.autocast.dtype.label


get_autocast_cpu_dtype = get_autocast_gpu_dtype = get_autocast_dtype


def is_float16_supported(device: Any = None) -> bool:
    """Whether `auto_cast` would use float16. Tensors of that dtype work regardless."""
    return _policy.is_available()


def is_bfloat16_supported(device: Any = None) -> bool:
    """Whether `auto_cast` would use bfloat16. Tensors of that dtype work regardless."""
    return _policy.is_available()

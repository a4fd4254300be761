"""Ways to find overflows, and to see in which precision the eager operators run."""

from __future__ import annotations

import collections
import enum
import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from oarlock.core import events
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import writes
from paddle.amp import amp_lists

__all__ = [
    "DebugMode",
    "TensorCheckerConfig",
    "check_layer_numerics",
    "check_numerics",
    "collect_operator_stats",
    "disable_operator_stats_collection",
    "disable_tensor_checker",
    "enable_operator_stats_collection",
    "enable_tensor_checker",
]

_COLUMNS = ("float16", "bfloat16", "float32", "other")
_inspectors: dict[str, Callable[[str, Any], None]] = {}
_counts: collections.Counter[tuple[str, str]] = collections.Counter()


class DebugMode(enum.Enum):
    """NaN and infinity raise, or are printed; so are values beyond float16, or all tensors."""

    CHECK_NAN_INF_AND_ABORT = 0
    CHECK_NAN_INF = 1
    CHECK_ALL_FOR_OVERFLOW = 2
    CHECK_ALL = 3


def _floats(result: Any) -> list[Tensor]:
    parts = result if isinstance(result, (list, tuple)) else [result]
    return [x for x in parts if isinstance(x, Tensor) and x.dtype.kind == "f" and x.is_dense()]


def check_numerics(
    tensor: Tensor,
    op_type: str,
    var_name: str,
    debug_mode: DebugMode = DebugMode.CHECK_NAN_INF_AND_ABORT,
) -> tuple[Tensor, Tensor]:
    """The counts of NaNs, infinities and zeros, and the maximum, minimum and mean.

    What `debug_mode` looks for is printed under the two names, or raises RuntimeError.
    """
    if not (isinstance(tensor, Tensor) and _floats(tensor)):
        raise TypeError(f"check_numerics: needs a dense tensor of floats, got {tensor!r}")
    x = writes.array_of(tensor).astype(np.float64)
    counts = np.array([np.isnan(x).sum(), np.isinf(x).sum(), (x == 0).sum()], np.int64)
    known = x[~np.isnan(x)]
    with np.errstate(all="ignore"):
        summary = [known.max(), known.min(), x.mean()] if known.size else [np.nan] * 3
        values = np.array(summary, np.float32)
    message = (
        f"{op_type}: {var_name}, {tensor.dtype.label}{list(x.shape)}, has {counts[0]} NaN, "
        f"{counts[1]} infinite and {counts[2]} zero values; max, min and mean are {values}"
    )
    if counts[:2].any() and debug_mode is DebugMode.CHECK_NAN_INF_AND_ABORT:
        raise RuntimeError(message)
    overflows = debug_mode is DebugMode.CHECK_ALL_FOR_OVERFLOW and (abs(known) > 65504).any()
    if counts[:2].any() or overflows or debug_mode is DebugMode.CHECK_ALL:
        print(message)
    return wrap(counts), wrap(values)


def check_layer_numerics(func: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a `forward`, so that NaN or infinity in its tensors or its results raises."""

    @functools.wraps(func)
    def checked(self: Any, *args: Any, **kwargs: Any) -> Any:
        for x in _floats([*args, *kwargs.values()]):
            check_numerics(x, type(self).__name__, "an input")
        result = func(self, *args, **kwargs)
        for x in _floats(result):
            check_numerics(x, type(self).__name__, "an output")
        return result

    return checked


def _ignore(*event: object) -> None:
    """A listener, since operators report their results only while there is one."""


def _inspect(role: str, inspector: Callable[[str, Any], None] | None) -> None:
    if role in _inspectors:
        events.inspectors.remove(_inspectors.pop(role))
        events.listeners.remove(_ignore)
    if inspector:
        events.inspectors.append(_inspectors.setdefault(role, inspector))
        events.listeners.append(_ignore)


@dataclass
class TensorCheckerConfig:
    """Which operators' results `enable_tensor_checker` passes to `check_numerics`.

    `debug_step` is a start and an end among the calls of `enable_tensor_checker`, counted from 1.
    `stack_height_limit` has no effect, since an exception has its traceback.
    """

    enable: bool
    debug_mode: DebugMode = DebugMode.CHECK_NAN_INF_AND_ABORT
    output_dir: str | None = None
    checked_op_list: Sequence[str] | None = None
    skipped_op_list: Sequence[str] | None = None
    debug_step: Sequence[int] | None = None
    stack_height_limit: int = 1

    def __post_init__(self) -> None:
        if self.output_dir is not None:
            raise NotImplementedError("TensorCheckerConfig: output_dir")
        self._step = 0

    def _check(self, name: str, result: Any) -> None:
        chosen = not self.checked_op_list or name in amp_lists.operators(self.checked_op_list)
        if chosen and name not in amp_lists.operators(self.skipped_op_list or ()):
            for x in _floats(result):
                check_numerics(x, name, "a result", self.debug_mode)


def enable_tensor_checker(checker_config: TensorCheckerConfig) -> None:
    """Check the results of eager operators and of their gradients from now on."""
    checker_config._step += 1
    start, end = checker_config.debug_step or (0, float("inf"))
    is_due = checker_config.enable and start <= checker_config._step < end
    _inspect("checker", checker_config._check if is_due else None)


def disable_tensor_checker() -> None:
    """Stop what `enable_tensor_checker` started."""
    _inspect("checker", None)


def _count(name: str, result: Any) -> None:
    label = next((x.dtype.label for x in _floats(result)), "other")
    _counts[name, label if label in _COLUMNS else "other"] += 1


def enable_operator_stats_collection() -> None:
    """Count the calls of each eager operator by the dtype of its result."""
    _counts.clear()
    _inspect("counter", _count)


def disable_operator_stats_collection() -> None:
    """Stop counting, and print the counts."""
    if "counter" in _inspectors:
        _inspect("counter", None)
        names = sorted({name for name, _ in _counts})
        rows = [(name, *(_counts[name, column] for column in _COLUMNS)) for name in names]
        for first, *cells in [("operator", *_COLUMNS), *rows]:
            print(f"{first:32}" + "".join(f"{cell:>10}" for cell in cells))


@contextmanager
def collect_operator_stats() -> Iterator[None]:
    """Count the operators of a block, and print the counts."""
    enable_operator_stats_collection()
    try:
        yield
    finally:
        disable_operator_stats_collection()

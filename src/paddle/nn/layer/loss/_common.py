"""What the losses' layers share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from oarlock.core import errors
from paddle.nn.functional.loss._common import REDUCTIONS, check_reduction
from paddle.nn.layer.layers import Layer

F = TypeVar("F", bound=Callable[..., None])


class Loss(Layer):
    """A layer with a reduction."""

    def __init__(self, reduction: str, choices: tuple[str, ...] = REDUCTIONS) -> None:
        super().__init__()
        try:
            check_reduction(reduction, choices)
        except ValueError as error:
            errors.label(error, type(self).__name__)
            raise
        self.reduction = reduction


def either_label(layer: Layer, label: Any, target: Any) -> Any:
    if label is not None and target is not None:
        raise ValueError(f"{type(layer).__name__}: give only one of label and its alias target")
    return target if label is None else label


def refusing_size_average(first: int, second: int) -> Callable[[F], F]:
    """Make a constructor refuse PyTorch's `size_average` and `reduce`, and say what to write.

    `first` and `second` are the positions that they have there.
    """

    def decorate(constructor: F) -> F:
        @functools.wraps(constructor)
        def checked(self: Layer, *args: Any, **kwargs: Any) -> None:
            given = dict(enumerate(args))
            flags = [given.get(first), given.get(second)]
            if not all(flag is None or isinstance(flag, bool) for flag in flags):
                flags = [flags[0] if isinstance(flags[0], bool) else None, None]
            average, reduce = kwargs.get("size_average", flags[0]), kwargs.get("reduce", flags[1])
            if flags != [None, None] or kwargs.keys() & {"size_average", "reduce"}:
                meant = "none" if reduce is False else "sum" if average is False else "mean"
                raise ValueError(
                    f"{type(self).__name__}: size_average={average} and reduce={reduce} are not "
                    f"supported: write reduction='{meant}'"
                )
            constructor(self, *args, **kwargs)

        return cast(F, checked)

    return decorate

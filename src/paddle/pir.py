"""The values of a static Program."""

from oarlock.core.tensor import Tensor

__all__ = ["Value"]


class Value(Tensor):
    """A Tensor that has no elements until an Executor runs its Program."""

    __slots__ = ()

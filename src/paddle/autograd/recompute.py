"""Trading time for memory: activations that are computed again in the backward pass."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from oarlock.core import autograd
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import random


def recompute(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`function(*args, **kwargs)`, without keeping what it saves for the backward pass.

    That pass calls it once more, with the same random numbers unless `preserve_rng_state=False`.
    `use_reentrant` has no effect: gradients of every order reach all that the function uses. In a
    graph it is a plain call, as the compiler decides what to keep.
    """
    preserve = kwargs.pop("preserve_rng_state", True)
    kwargs.pop("use_reentrant", None)
    if state.graph is not None or not state.grad:
        return function(*args, **kwargs)
    with _packing(_Segment(function, args, kwargs, preserve).drop):
        return function(*args, **kwargs)


@contextmanager
def _packing(packer: autograd.Packer) -> Iterator[None]:
    before = autograd.set_packer(packer)
    try:
        yield
    finally:
        autograd.set_packer(before)


@contextmanager
def _drawing_from(position: tuple[int, int] | None) -> Iterator[None]:
    """Draw random numbers from `position` in this block, and afterwards go on as before it."""
    if position is None:
        yield
        return
    before = random.stream.position()
    random.stream.restart(*position)
    try:
        yield
    finally:
        random.stream.restart(*before)


class _Held:
    """A tensor that the backward pass needs. A rerun fills in `saved` if it was dropped."""

    def __init__(self, segment: _Segment | None, saved: autograd.Saved | None = None) -> None:
        self.segment, self.saved = segment, saved

    def __call__(self) -> Tensor:
        if self.saved is None and self.segment:
            self.segment.rerun()
        if self.saved is None:
            raise RuntimeError("recompute: the function took another course when it ran again")
        return autograd.restore(self.saved, "recompute")


class _Segment:
    """One call of `recompute`."""

    def __init__(
        self, function: Callable[..., Any], args: Any, kwargs: dict[str, Any], preserve: bool
    ) -> None:
        self.function, self.names = function, list(kwargs)
        values = [*args, *kwargs.values()]
        tensors = {id(x): _Held(None, autograd.save(x)) for x in values if isinstance(x, Tensor)}
        self.values = [tensors.get(id(value), value) for value in values]
        self.position = random.stream.position() if preserve else None
        self.dropped: list[weakref.ref[_Held]] = []  # each lives as long as the node that needs it

    def drop(self, _: Tensor) -> _Held:
        held = _Held(self)
        self.dropped.append(weakref.ref(held))
        return held

    def rerun(self) -> None:
        references = iter(self.dropped)

        def collect(tensor: Tensor) -> _Held:
            saved, reference = autograd.save(tensor), next(references, None)
            if reference and (held := reference()):
                held.saved = saved[0], None, *saved[2:]  # without the history of this run
            return _Held(None, saved)

        tensors = {id(held): held() for held in self.values if isinstance(held, _Held)}
        values = [tensors.get(id(value), value) for value in self.values]
        count = len(values) - len(self.names)
        with using(None, grad=True), _packing(collect), _drawing_from(self.position):
            self.function(*values[:count], **dict(zip(self.names, values[count:])))

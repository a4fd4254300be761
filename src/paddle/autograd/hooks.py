"""Hooks on gradients, and on the tensors that are saved for the backward pass."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Any

from oarlock.core import autograd, devices
from oarlock.core.errors import ArgumentError, CaptureError
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps


class HookHandle:
    """A hook on a tensor's gradient."""

    def __init__(self, tensor: Tensor, hook: Callable[[Tensor], Tensor | None]) -> None:
        if state.graph is not None:
            raise CaptureError("register_hook: a hook cannot be part of a graph")
        if tensor._node is None:
            raise RuntimeError("register_hook: the tensor has stop_gradient=True")
        self._hooks = tensor._node.hooks = tensor._node.hooks or {}
        self._key = object()
        self._hooks[self._key] = functools.partial(_run_hook, hook)

    def remove(self) -> bool:
        """Whether the hook was still there."""
        return self._hooks.pop(self._key, None) is not None


def _run_hook(hook: Callable[[Tensor], Tensor | None], g: Tensor) -> Tensor:
    given = g._unshared()
    result = hook(given)
    result = given if result is None else result  # with what the hook wrote into it
    if result is given and not given._data.flags.writeable:
        return g
    if not isinstance(result, Tensor) or result._shape != g._shape:
        raise ArgumentError(
            f"backward: a hook must return None or a Tensor of shape {list(g._shape)}, got {result}"
        )
    return maps.copy(maps.cast(result._transfer(devices.of(g._data)), g.dtype))


def retain_grads(tensor: Tensor) -> None:
    if tensor.is_leaf or tensor.__dict__.get("_retains") is tensor._node:
        return
    tensor.__dict__["_retains"], reference = tensor._node, weakref.ref(tensor)

    def keep(g: Tensor) -> None:
        if (owner := reference()) is not None:
            autograd.add_to_grad(owner, g)

    HookHandle(tensor, keep)


class saved_tensors_hooks:
    """Within this block, autograd keeps `pack_hook(tensor)` in place of each tensor that it saves.

    The backward pass gets the tensor back from `unpack_hook`. Of nested blocks, the inner counts.
    """

    def __init__(
        self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor | None]
    ) -> None:
        if not (callable(pack_hook) and callable(unpack_hook)):
            got = f"{pack_hook!r} and {unpack_hook!r}"
            raise ArgumentError(f"saved_tensors_hooks: needs two functions, got {got}")
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook
        self._before: list[autograd.Packer | None] = []

    def __enter__(self) -> None:
        if state.graph is not None:
            raise CaptureError("saved_tensors_hooks: hooks cannot be part of a graph")
        self._before.append(autograd.set_packer(self._pack))

    def __exit__(self, *_: object) -> None:
        autograd.set_packer(self._before.pop())

    def _pack(self, tensor: Tensor) -> Callable[[], Any]:
        with using(None, grad=False):
            return functools.partial(self._unpack, self.pack_hook(tensor._unshared()))

    def _unpack(self, packed: Any) -> Any:
        with using(None, grad=False):
            return self.unpack_hook(packed)

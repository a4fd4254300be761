"""Copies from one device to another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from oarlock.core import devices
from oarlock.core.errors import CaptureError
from oarlock.core.primitive import Primitive
from oarlock.core.state import state
from oarlock.core.tensor import Tensor


class _Transfer(Primitive):
    def evaluate(self, arrays: Sequence[Any], params: dict[str, Any]) -> Any:
        return self.kernel(arrays[0], params["target"])


_transfer = _Transfer(
    "transfer",
    devices.moved,
    lambda x, **_: (x.shape, x.dtype),
    grads=[lambda g, source: transfer(g, source)],
)


def check_graph_device(device: Any) -> None:
    """A graph runs on one device: a Program on its Executor's, a trace on the current one."""
    if state.graph.aliasing and device is not devices.current():
        raise CaptureError(f"it uses both {devices.current()} and {device}")


def transfer(x: Tensor, device: Any) -> Tensor:
    """`x` itself if it lies on `device`, or else a copy there, through which gradients flow."""
    if state.graph is not None:
        check_graph_device(device)
        if not state.graph.aliasing or type(x._data) not in devices.ARRAYS:
            return x
    if (source := devices.of(x._data)) is device:
        return x
    if state.graph is not None:
        raise CaptureError(f"it moves a tensor from {source} to {device}")
    if type(x._data) not in devices.ARRAYS:
        raise x._data.misuse()
    return _transfer(x, source=source, target=device)

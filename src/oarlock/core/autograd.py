"""The backward pass, the same for arrays and for traced values."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Sequence
from heapq import heappop, heappush
from typing import Any

import numpy as np

from oarlock.core import devices, events, sizes
from oarlock.core.device_array import DeviceArray
from oarlock.core.errors import CaptureError
from oarlock.core.state import quiet, settings, state
from oarlock.core.tape import Leaf, Node
from oarlock.core.tensor import Storage, Tensor, wrap

Saved = tuple[Any, Node | None, Storage, int]
Packer = Callable[[Tensor], Callable[[], Any]]
"""Takes a tensor that is being saved, and returns a function that gives it back."""

_ZERO = bytes(16)
packers: dict[int, Packer] = {}  # by thread; empty, and so quick to ask, while none is set
_PACKED = Storage(), -1  # a version that never matches, which keeps packing off the usual path


def set_packer(packer: Packer | None) -> Packer | None:
    """Let `packer` keep what this thread saves from now on. Returns the one before."""
    before = packers.pop(threading.get_ident(), None)
    if packer:
        packers[threading.get_ident()] = packer
    return before


def is_packing() -> bool:
    return threading.get_ident() in packers


def save(tensor: Tensor) -> Saved:
    """What `restore` needs to give this tensor back during the backward pass."""
    if packers and type(tensor._data) in devices.ARRAYS and (packer := set_packer(None)):
        try:
            return (packer(tensor), tensor._shape, tensor.dtype), tensor._node, *_PACKED
        finally:
            set_packer(packer)
    storage = tensor._storage or tensor._shared()
    return tensor._data, tensor._node, storage, storage.version


def restore(saved: Saved, operator: str) -> Tensor:
    data, node, storage, version = saved
    if storage.version != version:
        if version < 0:
            return wrap(_unpacked(operator, *data), node)
        raise RuntimeError(
            f"backward: {operator} needs a tensor of shape {list(data.shape)} that an in-place "
            f"operator has overwritten since (version {storage.version}, saved at {version}); "
            "clone it before the write"
        )
    tensor = wrap(data, node)
    tensor._storage = storage
    return tensor


def opened(saved: Saved, operator: str) -> Saved:
    """`saved` in a form that `restore` can read again and again without unpacking it."""
    return (_unpacked(operator, *saved[0]), saved[1], Storage(), 0) if saved[3] < 0 else saved


def _unpacked(operator: str, unpack: Callable[[], Any], shape: Any, dtype: Any) -> np.ndarray:
    tensor = unpack()
    if not isinstance(tensor, Tensor):
        got = f"a {type(tensor).__name__}"
    elif tensor._shape != shape or tensor.dtype is not dtype:
        got = f"{tensor.dtype.label}{list(tensor._shape)}"
    else:
        return tensor._unshared()._data
    raise ValueError(
        f"backward: {operator} saved a Tensor {dtype.label}{list(shape)}, and got back {got}"
    )


def released_error(operator: str) -> RuntimeError:
    return RuntimeError(
        f"backward: the tensors that {operator} saved were freed by an earlier backward pass; "
        "give that pass retain_graph=True"
    )


def _propagate(
    seeds: Sequence[tuple[Node, Tensor]],
    arrive: Callable[[Node, Any], None],
    useful: Collection[Node] | None,
    retain: bool,
    create_graph: bool,
) -> None:
    """Visit each node after all its consumers, keeping to `useful` if that is given."""
    pending: dict[Node, Any] = {}
    heap: list[tuple[int, Node]] = []
    before, state.grad = state.grad, create_graph
    follows, device = settings.gpus and state.graph is None, state.device
    edges: Sequence[Node | None] = [node for node, _ in seeds]
    gradients: Sequence[Any] = [seed for _, seed in seeds]
    try:
        while True:
            for edge, g in zip(edges, gradients):
                if edge is None or g is None:
                    continue
                shape = edge.shape
                if shape is not None and (
                    g._data.shape != shape or g._data.dtype is not edge.dtype
                ):
                    g = g._conform(shape, g._data.dtype if edge.dtype is None else edge.dtype)
                if edge in pending:
                    g = _merge(pending[edge], g) if shape is None else _added(pending[edge], g)
                else:
                    heappush(heap, (edge.serial, edge))
                pending[edge] = g
            if not heap:
                return
            node = heappop(heap)[1]
            g = pending.pop(node)
            if follows:
                g = _follow(node, g)
            if node.hooks and (useful is None or type(node) is not Leaf):
                for hook in list(node.hooks.values()):
                    changed = hook(g)
                    g = g if changed is None else changed
            edges = node.edges
            if useful is not None:
                edges = [edge if edge in useful else None for edge in edges]
            if useful is not None or not edges:
                arrive(node, g)
            gradients = ()
            if any(edges):
                if events.listeners and node.name and state.graph is None:
                    gradients = events.timed("backward", node.name, node.backward, g, edges)
                else:
                    gradients = node.backward(g, edges)
                if follows and state.device is not devices.HOST and node.name != "transfer":
                    gradients = [_kept_on_gpu(g) for g in gradients]
                if not retain:
                    node.release()
    finally:
        state.grad, state.device = before, device


def _follow(node: Node, g: Any) -> Any:
    """Make the device of a node's gradient the current one. A leaf's goes where the leaf is."""
    if type(node) is Leaf and (tensor := node.tensor()) is not None:
        g = g._transfer(devices.of(tensor._data))
    parts = g.values() if type(g) is dict else [g]
    state.device = devices.shared_by([part._data for part in parts], False) or devices.HOST
    return g


def _kept_on_gpu(g: Any) -> Any:
    is_on_host = isinstance(g, Tensor) and type(g._data) is np.ndarray
    return g._transfer(state.device) if is_on_host else g


def _added(a: Tensor, b: Tensor) -> Tensor:
    """Two gradients of one tensor. Small ones that nothing records need no dispatch."""
    data, small = a._data, settings.compile_primitive
    if data.size < small and data.ndim and not state.grad and b._data.size < small:
        return wrap(quiet().run(np.add, data, b._data))
    return a + b


def _merge(total: dict[int, Tensor], more: dict[int, Tensor]) -> dict[int, Tensor]:
    return total | {index: total[index] + g if index in total else g for index, g in more.items()}


def add_to_grad(tensor: Tensor, g: Tensor) -> None:
    """Safe among threads without a lock: each takes the sum out, and puts it back if it can."""
    attributes = tensor.__dict__
    while True:
        old = attributes.pop("_grad", None)
        g = g._unshared() if old is None or is_cleared(old) else _added(old, g)
        if attributes.setdefault("_grad", g) is g:
            return


def cleared(tensor: Tensor) -> Tensor:
    """A zero gradient that costs no memory, and no addition when the next one arrives."""
    data = tensor._data
    if type(data) is not np.ndarray:
        if type(data) is DeviceArray:
            gpu, steps = data.device, (0,) * data.ndim
            return wrap(DeviceArray(gpu, _ZERO, gpu.zero(), data.shape, steps, data.dtype, False))
        if not sizes.is_known(data.shape):
            raise CaptureError("a gradient of varying size cannot be cleared in a graph")
    return wrap(np.ndarray(data.shape, data.dtype, _ZERO, 0, (0,) * data.ndim))


def is_cleared(g: Tensor) -> bool:
    return getattr(g._data, "base", None) is _ZERO


def _accumulate(node: Node, g: Tensor) -> None:
    tensor = node.tensor() if type(node) is Leaf else None
    if (graph := state.graph) is not None:
        graph.check_closed(node)
    if tensor is not None and (tensor._node or tensor._stopped_node) is node:
        add_to_grad(tensor if graph is None else graph.with_gradient(tensor), g)


overseer: Callable[..., None] | None = None
"""If set, it gets each eager `backward`'s roots and a function that runs the pass. That function
takes what to call after each leaf."""


def backward(seeds: Sequence[tuple[Node, Tensor]], retain: bool) -> None:
    """Add to the `_grad` of every leaf below the seeded nodes."""
    if overseer is None or state.graph is not None:
        return _propagate(seeds, _accumulate, None, retain, False)

    def run(arrived: Callable[[Node], None]) -> None:
        def arrive(node: Node, g: Tensor) -> None:
            _accumulate(node, g)
            arrived(node)

        _propagate(seeds, arrive, None, retain, False)

    overseer([node for node, _ in seeds], run)


def _leading_to(
    roots: list[Node], targets: Collection[Node], blocked: Collection[Node]
) -> set[Node]:
    """The nodes on the paths from `roots` to `targets`."""
    oldest = max((node.serial for node in targets), default=0)
    seen, stack = set(roots), list(roots)
    while stack:
        for edge in stack.pop().edges:
            if edge is not None and edge.serial <= oldest and edge not in seen:
                seen.add(edge)
                stack.append(edge)
    useful: set[Node] = set()
    for node in sorted(seen, key=lambda node: node.serial, reverse=True):
        if node not in blocked and (node in targets or not useful.isdisjoint(node.edges)):
            useful.add(node)
    return useful


def gradients(
    seeds: Sequence[tuple[Node, Tensor]],
    targets: Sequence[Node | None],
    *,
    retain: bool,
    create_graph: bool,
    blocked: Collection[Node] = (),
) -> list[Tensor | None]:
    """The gradient at each target, or None if no path that avoids `blocked` leads there."""
    found: dict[Any, Tensor | None] = {node: None for node in targets if node is not None}

    def arrive(node: Node, g: Tensor) -> None:
        if node in found:
            found[node] = g

    useful = _leading_to([node for node, _ in seeds], found, blocked)
    _propagate([seed for seed in seeds if seed[0] in useful], arrive, useful, retain, create_graph)
    return [found.get(node) for node in targets]

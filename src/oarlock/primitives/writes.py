"""In-place writes, and what they mean for views, for autograd and for a graph.

For autograd and graphs, a write through a view is a `put_view` into its base, after which the
base's other views are taken anew. With arrays, the memory is written too, unless nothing aliases
it: then the tensor just takes over the new value's memory.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import devices, sizes
from oarlock.core.errors import CaptureError
from oarlock.core.state import settings, state, using
from oarlock.core.tape import Leaf
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives.creation import iota
from oarlock.primitives.indexing import index_set
from oarlock.primitives.maps import copy
from oarlock.primitives.transfers import transfer
from oarlock.primitives.views import View, flatten, put_slice, put_view, reshape, stop_gradient

Step = tuple[Tensor, View, dict[str, Any]]
"""A tensor, and how a view was taken of it."""


def memory_of(x: Tensor) -> Any:
    """The array of `x`, on whichever device it is, to be read only."""
    if state.graph is not None and state.graph.aliasing:
        x = state.graph.traced(x)  # its value may be another when the graph runs
    if type(x._data) not in devices.ARRAYS:
        raise x._data.misuse()
    return x._data


def array_of(x: Tensor) -> np.ndarray:
    """The elements of `x` on the host, to be read only."""
    if type(x._data) is np.ndarray and state.graph is None:
        return x._data
    return devices.to_host(memory_of(x))


def root_of(x: Tensor) -> Tensor:
    while x._view:
        x = x._view[0]
    return x


def _path_to(x: Tensor) -> list[Step]:
    """The steps from its root to `x`."""
    path = []
    while x._view:
        path.append(x._view)
        x = x._view[0]
    return path[::-1]


def _in_graph(x: Tensor) -> Tensor:
    if state.graph is None:
        memory_of(x)
        return x
    return state.graph.traced(x)


def _views_of(root: Tensor) -> list[Tensor]:
    """The live views of `root`, each after its parent."""
    found = {id(root): root}
    for view in root._storage.live_views() if root._storage else ():
        if view._view and id(view._view[0]) in found:
            found[id(view)] = view
    return list(found.values())[1:]


def _retake_views(root: Tensor, data: bool, nodes: bool) -> None:
    for view in _views_of(root):
        assert view._view
        parent, primitive, params = view._view
        again = primitive.dispatch((parent,), params)
        if data:
            view._data = again._data
        if nodes and type(view._node) is not Leaf and view._stopped_node is None:
            view._node = again._node


def settle(x: Tensor) -> Any:
    """The memory of `x`, once it is writable and laid out as its strides claim."""
    root = root_of(x)
    flags = memory_of(root).flags
    if not (flags.c_contiguous and flags.writeable):
        root._data = copy.evaluate([root._data], {})
        _retake_views(root, data=True, nodes=False)
    return x._data


def pin(x: Tensor) -> Any:
    """The memory of `x`, which from now on stays where it is."""
    array = settle(x)
    x._shared().pinned = True
    return array


def detach(x: Tensor) -> Tensor:
    """An alias of `x` that carries no gradient, and does not keep its history alive."""
    if state.graph is not None:
        return stop_gradient(x)
    pin(x)
    result = wrap(root_of(x)._data)
    result._storage = x._storage
    for _, view, params in _path_to(x):
        result = view(result, **params)
    return result


def is_alone(x: Tensor) -> bool:
    storage = x._storage
    return storage is None or not (x._view or storage.pinned or storage.live_views())


def _check_writable(target: Tensor) -> None:
    is_leaf = type(target._node) is Leaf or type(root_of(target)._node) is Leaf
    if is_leaf and state.grad and (state.graph is None or state.graph.aliasing):
        raise ValueError(
            "a leaf tensor with stop_gradient=False, or a view of one, cannot be changed in "
            "place; do it under paddle.no_grad()"
        )


def _take_node(target: Tensor, value: Tensor) -> None:
    target._node = value._node
    target.__dict__.pop("_stopped_node", None)


def _scattered(path: list[Step], value: Tensor) -> Tensor:
    """The first tensor of `path` with `value` in its last view, in which elements may repeat."""
    base = path[0][0]
    places = reshape(iota(math.prod(base._shape)), base._shape)
    for _, view, params in path:
        if "dtype" in params:
            raise NotImplementedError("recording a write to windows that are seen in another dtype")
        places = view(places, **params)
    return reshape(index_set(flatten(base), places, value), base._shape)


def spliced(target: Tensor, value: Tensor) -> Tensor:
    """The root of `target` with `value` in that view. Outside a graph, only its node counts."""
    path = _path_to(target)
    if (at := next((i for i, step in enumerate(path) if step[1].overlaps), None)) is not None:
        path, value = path[:at], _scattered(path[at:], value)
    for parent, view, params in reversed(path):
        how = {"view": view, "params": tuple(params.items())}
        if state.graph is not None:
            value = put_view(parent, value, **how)
        else:
            operands, value = (parent, value), wrap(parent._data)
            put_view.link(operands, how, value)
    return value


def write(target: Tensor, value: Tensor, *, consume: bool = False, counted: bool = True) -> None:
    """Give `target`, and so its aliases, the elements of `value`, which has its shape and dtype.

    consume: `value` is a temporary, whose memory may be taken.
    counted: whether backward is to refuse what it saved of the old elements.
    """
    graph = state.graph
    target, value = _in_graph(target), _in_graph(value)
    _check_writable(target)
    if settings.gpus and graph is None:
        value = transfer(value, devices.of(target._data))
    if state.grad and target._node and not (value._node or target._view):
        value, consume = put_slice(target, (), value), True  # the old elements get the gradient 0
    if target._storage and counted and (graph is None or graph.aliasing):
        target._storage.version += 1
    if is_alone(target):
        if not (consume and is_alone(value)):
            value = copy(value)
        version = target._version + (counted and not target._storage)
        target._data, target._storage = value._data, value._storage
        target._version = version
        if state.grad:
            _take_node(target, value)
        return
    root = root_of(target)
    tracked = state.grad and (value._node is not None or root._node is not None)
    tracked = tracked and all(view.differentiable for _, view, _ in _path_to(target))
    if graph is None:
        settle(target)[...] = value._data
    elif root._shared().doubtful and graph.assumptions and graph.assumptions.examples:
        raise CaptureError("whether a reshape sees this write depends on sizes")
    if tracked or graph is not None:
        value = spliced(target, value)
    if tracked:
        _take_node(root, value)
    if graph is not None:
        root._data = value._data
    if tracked or graph is not None:
        with using(graph, grad=True):
            _retake_views(root, data=graph is not None, nodes=tracked)


def write_view(target: Tensor, view: View, value: Tensor, **params: Any) -> None:
    """`write` to a view of `target`, which works in a Program too, where views alias nothing."""
    if state.graph is None or state.graph.aliasing:
        write(view(target, **params), value)
    else:
        write(target, put_view(target, value, view=view, params=(*params.items(),)), consume=True)


def is_recorded(target: Tensor, value: Tensor | None = None) -> bool:
    """Whether a graph or autograd has to know of a write of `value` into `target`."""
    nodes = target._node, root_of(target)._node, None if value is None else value._node
    return state.graph is not None or (state.grad and any(nodes))


def assign_at(target: Tensor, key: tuple[Any, ...], value: np.ndarray) -> bool:
    """`target[key] = value` by NumPy, touching no other element, if nothing has to record it."""
    if is_recorded(target) or devices.is_on_gpu(target):
        return False
    settle(target)[tuple(map(devices.to_host, key))] = devices.to_host(value)
    target._shared().version += 1
    return True


def _transfer(old: Tensor, new: Tensor) -> None:
    """Put `new` in the place of `old`: its data, and its position among its aliases."""
    new._data, new._storage, new._view = old._data, old._storage, old._view
    new.__dict__.pop("_strides", None)
    if storage := old._storage:
        views = [new if view is old else view for view in storage.live_views()]
        for view in views:
            if view._view and view._view[0] is old:
                view._view = (new, *view._view[1:])
        storage.views = [weakref.ref(view) for view in views]


def rebind(target: Tensor, value: Tensor) -> None:
    """Make `target` into the temporary `value`, of any shape and dtype, leaving its aliases be."""
    target, value = _in_graph(target), _in_graph(value)
    if value is target:
        return
    _check_writable(target)
    version = target._version + 1
    _transfer(target, wrap(target._data, target._node))
    _transfer(value, target)
    target._version = version
    if state.grad:
        _take_node(target, value)
    elif target._node is not None:
        target._node = Leaf(target)


def store(target: Tensor, value: Tensor) -> None:
    """Put the temporary `value` in `target`, which takes its shape and dtype if they differ."""
    if value.dtype is target.dtype and not sizes.shapes_differ(value._shape, target._shape):
        write(target, value, consume=True)
    else:
        rebind(target, value)


def _is_alias(value: Any, target: Tensor) -> bool:
    shared = target._storage
    return shared is not None and value is not target and getattr(value, "_storage", None) is shared


def update(target: Tensor, function: Callable[..., Tensor], *arguments: Any) -> None:
    """`target[...] = function(target, *arguments)`; its gradient may need the old elements."""
    target = _in_graph(target)
    _check_writable(target)
    old = target
    if state.grad and any(getattr(value, "_node", None) for value in (target, *arguments)):
        old = wrap(target._data, target._node) if is_alone(target) else copy(target)
        arguments = tuple(copy(x) if _is_alias(x, target) else x for x in arguments)
    value = function(old, *[old if argument is target else argument for argument in arguments])
    if sizes.shapes_differ(value._shape, target._shape):
        raise ValueError(
            f"the result has shape {list(value._shape)}, "
            f"and cannot be written into shape {list(target._shape)}"
        )
    if value is not old:
        store(target, value)

"""Functions whose gradient the user writes."""

from __future__ import annotations

import functools
import itertools
import math
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from oarlock.core import autograd, dtypes, sizes
from oarlock.core.state import state, using
from oarlock.core.tape import Leaf, Node, Port, Several
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import creation, maps, views, writes


class PyLayerContext:
    """Carries tensors, and any attribute that is set on it, from `forward` to `backward`."""

    materialize_grads = True
    grad_in_dtype_consistent = True
    _kept: tuple[Any, ...] | None = None
    _not_inplace: tuple[Tensor, ...] = ()
    _non_differentiable: tuple[Tensor, ...] = ()

    def save_for_backward(self, *tensors: Any) -> None:
        """Keep these for `saved_tensor`. Lists of tensors and other values may stand among them."""
        self._kept = tensors

    def saved_tensor(self) -> Any:
        """What `save_for_backward` was given, as a tuple; None if it was not called."""
        return _mapped(self._kept, _Kept, _Kept.get)

    def mark_not_inplace(self, *args: Tensor) -> None:
        """Where `forward` returns one of these inputs, the caller gets an alias of it."""
        self._not_inplace = args

    def mark_non_differentiable(self, *args: Tensor) -> None:
        """These results carry no gradient. `backward` still takes an argument for each."""
        self._non_differentiable = args

    def set_materialize_grads(self, value: bool) -> None:
        """Whether `backward` gets zeros, or None, for a result that no gradient reached."""
        self.materialize_grads = value

    def set_grad_in_dtype_consistent(self, flag: bool) -> None:
        """Whether the gradients that `backward` gets are cast to the dtypes of the results."""
        self.grad_in_dtype_consistent = flag


class PyLayer:
    """A function with a gradient of its own: define `forward` and `backward`, and call `apply`.

    >>> import paddle
    >>> class Round(PyLayer):
    ...     @staticmethod
    ...     def forward(ctx, x):
    ...         return x.round()
    ...
    ...     @staticmethod
    ...     def backward(ctx, g):
    ...         return g
    >>> x = paddle.to_tensor(1.3, stop_gradient=False)
    >>> float(paddle.grad(Round.apply(x) * 5, x)[0])
    5.0
    """

    @staticmethod
    def forward(ctx: PyLayerContext, *args: Any, **kwargs: Any) -> Any:
        """The results, among them at least one tensor. Autograd records nothing in here."""
        raise NotImplementedError("PyLayer: the subclass must define forward")

    @staticmethod
    def backward(ctx: PyLayerContext, *args: Any) -> Any:
        """From a gradient for each tensor among the results, one for each among the arguments.

        A list of tensors counts as one, and has a list of gradients. An argument with
        `stop_gradient=True` must get None.
        """
        raise NotImplementedError("PyLayer: the subclass must define backward")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """`forward(ctx, *args, **kwargs)`, recorded for autograd as one step."""
        graph, context = state.graph, PyLayerContext()
        if graph is not None:
            args = _mapped(args, Tensor, graph.traced)
            kwargs = {key: _mapped(value, Tensor, graph.traced) for key, value in kwargs.items()}
        slots = _slots([*args, *kwargs.values()])
        inputs = _flat(slots)
        edges = [x._node for x in inputs]
        with using(graph, grad=False):
            results = cls.forward(context, *args, **kwargs)
        parts = results if isinstance(results, (list, tuple)) else [results]
        if not _slots(parts):
            raise ValueError(f"{cls.__name__}: forward must return a Tensor, got {results!r}")
        if not (state.grad and any(edges)):
            return results
        return _Custom(cls, context, slots, edges).adopt(results, inputs)


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a `backward` that autograd is never to record."""

    @functools.wraps(backward)
    def unrecorded(ctx: PyLayerContext, *args: Any) -> Any:
        with using(state.graph, grad=False):
            return _mapped(backward(ctx, *args), Tensor, lambda g: wrap(g._unshared()._data))

    return unrecorded


def _mapped(value: Any, kind: type, function: Callable[[Any], Any], depth: int = -1) -> Any:
    """`value` with `function` applied to each item of a kind, in lists and tuples to `depth`."""
    if isinstance(value, kind):
        return function(value)
    if depth and isinstance(value, (list, tuple)):
        items = [_mapped(item, kind, function, depth - 1) for item in value]
        if any(new is not old for new, old in zip(items, value)):
            return getattr(value, "_make", type(value))(items)
    return value


def _slots(values: Iterable[Any]) -> list[Any]:
    """The values that have a gradient: each a tensor, or a list of the tensors in a sequence."""
    slots: list[Any] = []
    for value in values:
        if isinstance(value, Tensor):
            slots.append(value)
        elif isinstance(value, (list, tuple)) and (
            tensors := [item for item in value if isinstance(item, Tensor)]
        ):
            slots.append(tensors)
    return slots


def _flat(slots: list[Any]) -> list[Any]:
    return [x for slot in slots for x in (slot if type(slot) is list else [slot])]


def _is_from_outside(x: Tensor) -> bool:
    """Whether `x` has elements of its own although a graph is being built."""
    return state.graph is not None and state.graph.traced(x) is not x


def _alias(x: Tensor) -> Tensor:
    """The elements of `x`, without its history or its place among views."""
    if state.graph is not None:
        with using(state.graph, grad=False):
            return maps.copy(x)
    alias = wrap(writes.pin(x))
    alias._storage = x._storage
    return alias


class _Kept:
    """A saved tensor that the context does not hold itself.

    It is one that a hook packed, or else a result, which would close a cycle with its node.
    """

    def __init__(self, tensor: Tensor, origin: _Custom, index: int | None) -> None:
        self.origin, self.index = weakref.ref(origin), index
        self.port = None if index is None else weakref.ref(tensor._node)
        self.saved: Any = None
        if autograd.is_packing():
            self.saved = autograd.save(tensor if index is None else wrap(tensor._data))
        else:
            self.tensor, self.data = weakref.ref(tensor), tensor._unshared()._data

    def get(self) -> Tensor:
        origin = self.origin()
        if self.saved:
            tensor = autograd.restore(self.saved, origin.name if origin else "PyLayer")
        elif (same := self.tensor()) is not None:
            return same
        else:
            tensor = wrap(self.data)
        if origin and self.port and self.index is not None:
            tensor._node = self.port() or Port(tensor._data, origin, self.index)
        return tensor


class _Custom(Node):
    """One use of a PyLayer."""

    __slots__ = ("context", "layer", "lengths", "results")

    def __init__(
        self, layer: type[PyLayer], context: PyLayerContext, slots: list[Any], edges: list[Any]
    ) -> None:
        super().__init__(Several, edges)
        self.layer = layer
        self.context: PyLayerContext | None = context
        self.lengths = [len(slot) if type(slot) is list else None for slot in slots]
        self.results: list[Any] = []  # the shape and dtype of each, or a list of those

    @property
    def name(self) -> str:
        return self.layer.__name__

    def adopt(self, results: Any, inputs: list[Tensor]) -> Any:
        """What `forward` returned, with this node as the origin of its tensors."""
        context = self.context
        assert context
        edges = dict(zip(map(id, inputs), self.edges))
        stopped = set(map(id, context._non_differentiable))
        in_place = edges.keys() - map(id, context._not_inplace)
        indices: dict[int, int] = {}
        count = itertools.count()

        def link(y: Tensor) -> Tensor:
            key, index = id(y), next(count)
            if y.dtype.kind not in "fc" or key in stopped:
                return y if y._node is None else _alias(y)
            port = Port(y._data, self, index)
            if not context.grad_in_dtype_consistent:
                port.dtype = None
            if key in in_place and key not in indices and (before := edges[key]):
                self._overwrite(y, before, port)
            elif key in edges or y._node or y._view or _is_from_outside(y):
                y = _alias(y)
                y._node = port
                return y
            else:
                y._node = port
            indices[key] = index
            return y

        def keep(x: Tensor) -> Any:
            if state.graph is not None:
                return state.graph.traced(x)
            index = indices.get(id(x))
            return x if index is None and not autograd.is_packing() else _Kept(x, self, index)

        slots = _slots(results if isinstance(results, (list, tuple)) else [results])
        self.results = [_mapped(slot, Tensor, lambda y: (y._shape, y.dtype)) for slot in slots]
        results = _mapped(results, Tensor, link, depth=2)
        context._kept = _mapped(context._kept, Tensor, keep)
        context._not_inplace = context._non_differentiable = ()
        return results

    def _overwrite(self, x: Tensor, before: Node, port: Port) -> None:
        """Make an input that `forward` returned into a result, as an in-place operator would."""
        if type(before) is Leaf:
            raise ValueError(
                f"{self.name}: forward returned a leaf with stop_gradient=False as if it had "
                "changed it in place; return a clone, or give it to ctx.mark_not_inplace"
            )
        x._node = before
        if state.graph is None and type(writes.root_of(x)._node) is Leaf:
            x._node = port
        else:
            value = _alias(x) if state.graph else wrap(x._data)
            value._node = port
            writes.write(x, value, consume=True, counted=False)

    def backward(self, g: dict[int, Tensor], edges: Sequence[Node | None]) -> Sequence[Any]:
        context = self.context
        if context is None:
            raise autograd.released_error(self.name)
        indices = itertools.count()

        def incoming(shape: sizes.Shape, dtype: dtypes.DType) -> Tensor | None:
            if (found := g.get(next(indices))) is not None:
                return found._unshared()
            return creation.full(shape, 0, dtype) if context.materialize_grads else None

        given = [
            tuple(incoming(*item) for item in slot) if type(slot) is list else incoming(*slot)
            for slot in self.results
        ]
        found = self._in_order(self.layer.backward(context, *given))
        return [self._fitted(part, edge) for part, edge in zip(found, edges)]

    def _in_order(self, returned: Any) -> list[Any]:
        """What the user's `backward` returned, as one gradient or None for each edge."""
        parts = returned if isinstance(returned, tuple) else (returned,)
        miscount = f"backward returned {len(parts)} gradients for {len(self.lengths)} arguments"
        if len(parts) > len(self.lengths):
            raise ValueError(f"{self.name}: {miscount} that are tensors")
        found: list[Any] = []
        for position, length in enumerate(self.lengths):
            edges = self.edges[len(found) : len(found) + (length or 1)]
            if position >= len(parts) and any(edges):
                raise ValueError(f"{self.name}: {miscount} that are tensors")
            part = parts[position] if position < len(parts) else None
            if part is None:
                items = [None] * len(edges)
            else:
                items = list(part) if length and isinstance(part, (list, tuple)) else [part]
            where = f"{self.name}: gradient {position} from backward"
            if len(items) != len(edges) or not all(isinstance(x, Tensor | None) for x in items):
                wanted = f"a list of {length} Tensors" if length else "a Tensor or None"
                raise ValueError(f"{where} must be {wanted}, got {part!r}")
            if not any(edges) and any(x is not None for x in items):
                raise ValueError(f"{where} must be None, as its argument has stop_gradient=True")
            found += items
        return found

    def _fitted(self, g: Tensor | None, edge: Node | None) -> Tensor | None:
        """`g` in the shape of its argument, or in one that the argument broadcasts to."""
        if g is None or edge is None:
            return None
        g = (state.graph.traced(g) if state.graph else g)._unshared()
        if not state.grad:
            g._node = None
        have, want = g._shape, edge.shape
        pairs = zip(have[::-1], want[::-1])
        if len(have) >= len(want) and not any(
            b != 1 and sizes.shapes_differ((a,), (b,)) for a, b in pairs
        ):
            return g
        if math.prod(have) == math.prod(want):
            return views.reshape(g, want)
        raise ValueError(
            f"{self.name}: backward returned a gradient of shape {list(have)} "
            f"for an argument of shape {list(want)}"
        )

    def release(self) -> None:
        self.context = None

"""Primitives, and the one point at which a primitive is either run or recorded."""

from __future__ import annotations

import functools
import itertools
import math
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from oarlock.core import autograd, dtypes, errors, memory
from oarlock.core.device_array import DeviceArray
from oarlock.core.state import compiler, quiet, settings, state
from oarlock.core.tape import Node, Port, Several, serials
from oarlock.core.tensor import Tensor, data_of, wrap

Rule = Callable[..., Any]

_OPERANDS = {"x": 0, "y": 1, "z": 2, "out": -1}


def _reads(rule: Rule | None) -> tuple[Any, ...]:
    """A rule's arguments after `g`: an operand's position (-1 for the result), or else a name."""
    if rule is None:
        return ()
    names = rule.__code__.co_varnames[1 : rule.__code__.co_argcount]
    return tuple(_OPERANDS.get(name, name) for name in names)


@functools.cache
def _union(*groups: tuple[int, ...]) -> tuple[int, ...]:
    """Each position once, in order, with the result's last."""
    return tuple(sorted(set().union(*groups), key=lambda position: (position < 0, position)))


class Primitive:
    """An operation that the engine knows directly. Operands are Tensors; parameters are keywords.

    kernel: computes it on NumPy arrays, into new memory unless the primitive is a view.
    infer: checks the operands' `shape` and `dtype` and gives the result's (shape, NumPy dtype), or
        a list of them for several results. A size is None if it depends on the operands' values.
    grads: for each operand, its vector-Jacobian product or None. A rule takes the result's gradient
        `g`, then by name what it needs: the operands `x`, `y`, `z`, the result `out`, its own
        operand's shape as `like`, and parameters. Only what the rules name is kept for backward.
    vjp: in place of `grads`, one such rule that gives all operands' gradients. With several
        results, `g` and `out` are tuples, and `g` has None for an unused result.
    arity: the number of operands, if `vjp` takes them all after what it names.
    role: how it fuses: "map", "reduce", "gather", "view", "join", "fold", "fill", "product",
        "scan", "scatter" or "select". With None it runs on NumPy.
    widen: whether the kernel gets float32 for half-precision operands.
    impure: whether two calls with the same operands may differ.
    """

    portable = False  # whether the kernel takes DeviceArrays too

    def __init__(
        self,
        name: str,
        kernel: Callable[..., Any],
        infer: Callable[..., Any],
        *,
        grads: Sequence[Rule | None] = (),
        vjp: Rule | None = None,
        arity: int = 0,
        role: str | None = None,
        widen: bool = False,
        impure: bool = False,
    ) -> None:
        self.name, self.kernel, self.infer = name, kernel, infer
        self.role, self.widen, self.impure = role, widen, impure
        self._compiles = role not in (None, "view", "fill")
        self.grads, self.vjp = grads, vjp
        self.differentiable = bool(vjp or any(grads))
        self.reads = [(*_reads(vjp), *range(arity))] if vjp else list(map(_reads, grads))
        # For each operand, the positions to save if it carries a gradient; None if it gets none.
        keeps = [tuple(read for read in reads if type(read) is int) for reads in self.reads]
        self.keeps: Iterable[tuple[int, ...] | None] = (
            itertools.repeat(keeps[0]) if vjp else [rule and own for rule, own in zip(grads, keeps)]
        )

    def __repr__(self) -> str:
        return self.name

    def __call__(self, *operands: Tensor, **params: Any) -> Any:
        return self.dispatch(operands, params)

    def dispatch(self, operands: Sequence[Tensor], params: dict[str, Any]) -> Any:
        graph = state.graph
        try:
            if graph is not None:
                operands, result = graph.record(self, operands, params)
            else:
                data = self.evaluate(list(map(data_of, operands)), params)
                result = tuple(map(wrap, data)) if type(data) is tuple else wrap(data)
        except Exception as error:
            errors.label(error, self.name)
            raise
        for operand in operands:
            if operand._node is not None:
                self.link(operands, params, result)
                break
        return result

    def evaluate(self, arrays: Sequence[Any], params: dict[str, Any]) -> Any:
        """The result for arrays: from NumPy if they are small, from a compiled kernel if large."""
        size = 0
        for array in arrays:
            if type(array) is not np.ndarray:
                if type(array) is DeviceArray:
                    return compiler.run_on_gpu(self, arrays, params)
                raise array.misuse()
            if array.size > size:
                size = array.size
        large = settings.compile_graph if self.role == "product" else settings.compile_primitive
        if size < large or not self._compiles:
            types = self.infer(*arrays, **params)
            for shape, dtype in types if type(types) is list else (types,):
                if None not in shape and (count := math.prod(shape)) >= large:
                    memory.check_allocation(shape, dtype)
                    size = count
            if size < large or not self._compiles:
                return self.run(arrays, params, types)
        return compiler.run_primitive(self, arrays, params)

    def run(self, arrays: Sequence[Any], params: dict[str, Any], types: Any) -> Any:
        """The result from NumPy, given what `infer` said of it."""
        return quiet().run(self._run, arrays, params, types)

    def _run(self, arrays: Sequence[Any], params: dict[str, Any], types: Any) -> Any:
        if self.widen:
            arrays = [a.astype(np.float32) if dtypes.of(a.dtype).is_half else a for a in arrays]
        result = self.kernel(*arrays, **params)
        if type(types) is list:
            return tuple(np.asarray(part, dtype) for part, (_, dtype) in zip(result, types))
        return np.asarray(result, types[1])

    def link(self, operands: Sequence[Tensor], params: dict[str, Any], result: Any) -> None:
        """Record for autograd that `result` came from `operands`."""
        if not (self.differentiable and state.grad):
            return
        if type(result) is tuple:
            origin = _Applied(self, operands, params, result, Several)
            if any(origin.edges):
                for index, part in enumerate(result):
                    if part.dtype.kind in "fc":
                        part._node = Port(part._data, origin, index)
                origin.ports = [part._node and weakref.ref(part._node) for part in result]
        elif result._data.dtype.kind != "b":
            node = _Applied(self, operands, params, result, result._data)
            if any(node.edges):
                result._node = node

    def apply_rule(self, rule: Rule, g: Any, arguments: list[Any]) -> Any:
        return rule(g, *arguments)


class _Applied(Node):
    """One use of a primitive, with the tensors that its rules need."""

    __slots__ = ("params", "ports", "primitive", "saved")
    ports: list[Any]

    def __init__(
        self,
        primitive: Primitive,
        operands: Sequence[Tensor],
        params: dict[str, Any],
        result: Any,
        data: Any,
    ) -> None:
        # Node's fields are set here, and not by its __init__, to save a call on every operator.
        self.serial, self.hooks = next(serials), None
        self.shape, self.dtype = data.shape, data.dtype
        self.primitive, self.params = primitive, params
        edges: list[Node | None] = []
        keeps: tuple[int, ...] = ()
        for operand, needs in zip(operands, primitive.keeps):
            if needs is None or operand._node is None:
                edges.append(None)
            else:
                edges.append(operand._node)
                keeps = _union(keeps, needs) if keeps else needs
        self.edges = edges
        saved: dict[int, Any] = {}
        for position in keeps:
            if position >= 0:
                saved[position] = autograd.save(operands[position])
            elif data is Several:
                saved[position] = list(map(autograd.save, result))
            else:
                saved[position] = autograd.save(result)
        self.saved: dict[int, Any] | None = saved
        if autograd.packers:
            self.__class__ = _Packed

    @property
    def name(self) -> str:
        return self.primitive.name

    def _read(self, read: int | str, edge: Node | None) -> Any:
        if isinstance(read, str):
            return edge.shape if read == "like" and edge else self.params[read]
        name = self.primitive.name
        if self.saved is None:
            raise autograd.released_error(name)
        if read >= 0:
            return autograd.restore(self.saved[read], name)
        if self.shape is not None:
            result = autograd.restore(self.saved[read], name)
            result._node = self
            return result
        parts = tuple(autograd.restore(saved, name) for saved in self.saved[read])
        for index, (part, port) in enumerate(zip(parts, self.ports)):
            part._node = port and (port() or Port(part._data, self, index))
        return parts

    def backward(self, g: Any, edges: Sequence[Node | None]) -> Sequence[Any]:
        primitive, read = self.primitive, self._read
        if primitive.vjp:
            if self.shape is None:
                g = tuple(map(g.get, range(len(self.ports))))
            return primitive.vjp(g, *[read(name, None) for name in primitive.reads[0]])
        results: list[Any] = []
        for edge, rule, reads in zip(edges, primitive.grads, primitive.reads):
            if edge is None or rule is None:
                results.append(None)
            elif not reads:
                results.append(rule(g))
            else:
                arguments = []
                for name in reads:  # a comprehension would cost a call
                    arguments.append(read(name, edge))
                results.append(primitive.apply_rule(rule, g, arguments))
        return results

    def release(self) -> None:
        self.saved = None


class _Packed(_Applied):
    """One whose tensors a hook may have packed. A pass unpacks each once, for all its rules."""

    __slots__ = ()

    def backward(self, g: Any, edges: Sequence[Node | None]) -> Sequence[Any]:
        def opened(saved: Any) -> Any:
            if type(saved) is list:
                return list(map(opened, saved))
            return autograd.opened(saved, self.name)

        packed = self.saved
        self.saved = packed and {position: opened(saved) for position, saved in packed.items()}
        try:
            return super().backward(g, edges)
        finally:
            self.saved = packed

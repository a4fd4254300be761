"""Passes for a graph whose weights will not change."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from oarlock.core import sizes
from oarlock.core.state import quiet, using
from oarlock.graph import ir
from oarlock.graph.ir import Node, Var
from oarlock.primitives import arithmetic, maps

Constants = dict[Var, np.ndarray]
_SMALL = 1 << 12  # elements that a folded value may have beyond those of its operands
_SUMS = {arithmetic.add: 1, arithmetic.subtract: -1}


def _is_foldable(node: Node, constants: Constants) -> bool:
    shapes = tuple(var.shape for var in node.outputs)
    if node.primitive.impure or not all(var in constants for var in node.inputs):
        return False
    if node.primitive is ir.read_size or not sizes.is_known((shapes, *node.params.values())):
        return False
    return sum(map(math.prod, shapes)) <= _SMALL + sum(constants[v].size for v in node.inputs)


def _fold_constants(nodes: Sequence[Node], constants: Constants) -> list[Node]:
    """Adds to `constants`. Fills stay nodes too, since they cost a kernel nothing."""
    left = []
    for node in nodes:
        foldable = _is_foldable(node, constants)
        if foldable:
            try:
                with using(None, grad=False):
                    arrays = [constants[var] for var in node.inputs]
                    types = node.primitive.infer(*arrays, **node.params)
                    results = node.primitive.run(arrays, node.params, types)
            except (ValueError, IndexError, ArithmeticError):  # it is for a run to raise
                foldable = False
            else:
                constants.update(
                    zip(node.outputs, results if type(results) is tuple else [results])
                )
        if not foldable or node.primitive.role == "fill":
            left.append(node)
    return left


class _Affine(NamedTuple):
    """`base * scale + shift`."""

    base: Var
    scale: np.ndarray
    shift: np.ndarray


def _affine(node: Node, constants: Constants, chains: Mapping[Var, _Affine]) -> _Affine | None:
    """What `node` gives, if it scales or shifts one value by a constant."""
    kind, (result, *_) = node.primitive, node.outputs
    if (
        kind not in (*_SUMS, arithmetic.multiply, arithmetic.divide)
        or result.dtype.char not in "fd"
    ):
        return None
    first, second = node.inputs
    x, known = (second, first) if first in constants else (first, second)
    if x in constants or known not in constants or x.shape != result.shape:
        return None
    number = constants[known].astype(np.float64)
    if not np.isfinite(number).all() or max(number.shape, default=1) != number.size:
        return None
    base, scale, shift = chains.get(x) or _Affine(x, np.ones(()), np.zeros(()))
    if kind in _SUMS:
        own, other = (1, _SUMS[kind]) if x is first else (_SUMS[kind], 1)
        scale, shift = scale * own, shift * own + number * other
    elif kind is arithmetic.divide and (x is second or not number.all()):
        return None
    else:
        factor = number if kind is arithmetic.multiply else 1 / number
        scale, shift = scale * factor, shift * factor
    fits = all(np.isfinite(part.astype(result.dtype)).all() for part in (scale, shift))
    return _Affine(base, scale, shift) if fits else None


def _scaled_weight(node: Node | None, scale: np.ndarray, constants: Constants) -> np.ndarray | None:
    """The weight with which a product gives its result times `scale`, if there is one."""
    if (
        not node
        or node.primitive.name not in ("convolve", "matmul")
        or node.inputs[1] not in constants
    ):
        return None
    weight, rank = constants[node.inputs[1]], node.outputs[0].ndim
    shape, axis = (
        (1,) * (rank - scale.ndim) + scale.shape,
        1 if node.primitive.name == "convolve" else rank - 1,
    )
    if shape[axis] != scale.size:
        return None
    along = (-1, *[1] * (rank - 1)) if node.primitive.name == "convolve" else (-1,)
    return (weight * scale.reshape(along)).astype(weight.dtype)


def _fold_scales(nodes: Sequence[Node], outputs: Sequence[Var], constants: Constants) -> list[Node]:
    """A chain of scales and shifts becomes one of each, and after a product only the shift."""
    uses = Counter([*outputs, *(var for node in nodes for var in node.inputs)])
    makers = {var: node for node in nodes for var in node.outputs}
    chains: dict[Var, _Affine] = {}  # of the values that have one use
    result = []

    def constant(array: np.ndarray, like: Var) -> Var:
        var = Var(array.shape, like.dtype)
        constants[var] = np.asarray(array, like.dtype)
        return var

    for node in nodes:
        if (chain := _affine(node, constants, chains)) is None:
            result.append(node)
            continue
        (made,), value = node.outputs, chain.base
        if uses[made] == 1:
            chains[made] = chain
        maker = makers.get(value) if uses[value] == 1 else None
        scaled = Var(made.shape, made.dtype)
        if (chain.scale == 1).all():
            scaled = value
        elif maker and (weight := _scaled_weight(maker, chain.scale, constants)) is not None:
            operands = [maker.inputs[0], constant(weight, made)]
            result.append(Node(maker.primitive, operands, [scaled], maker.params, maker.operator))
        else:
            operands = [value, constant(chain.scale, made)]
            result.append(Node(arithmetic.multiply, operands, [scaled], {}, node.operator))
        if chain.shift.any():
            operands = [scaled, constant(chain.shift, made)]
            result.append(Node(arithmetic.add, operands, [made], {}, node.operator))
        else:
            result.append(Node(maps.copy, [scaled], [made], {}, node.operator))
    return result


def freeze(
    nodes: Sequence[Node], outputs: Sequence[Var], weights: Mapping[Var, np.ndarray]
) -> tuple[list[Node], list[Var], Constants]:
    """Nodes that give the same to rounding, their outputs, and the constants that they read."""
    constants, wanted = dict(weights), list(outputs)
    left = _fold_constants(nodes, constants)
    left = quiet().run(_fold_scales, left, wanted, constants)
    for index, var in enumerate(wanted):
        if var in constants:
            wanted[index] = Var(var.shape, var.dtype)
            left.append(Node(maps.copy, [var], [wanted[index]], {}))
    effects = [node.outputs[0] for node in left if node.primitive.impure]
    left = ir.prune(left, [*wanted, *effects])
    made = {var for node in left for var in node.outputs}
    read = (var for node in left for var in node.inputs if var in constants and var not in made)
    return left, wanted, {var: constants[var] for var in read}

"""Sums of products over labelled axes, as views, sums and matrix products.

The steps for an equation and its operands' shapes are worked out once, and kept.
"""

from __future__ import annotations

import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from oarlock.core import sizes
from oarlock.core.errors import AssertedError, RangeError
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, products, reductions, views
from paddle._arguments import as_ints, as_size, as_tensors
from paddle._operator import export, operator

_Labels = tuple[Any, ...]
"""A label for each axis: a letter, or a number for an axis that has no letter."""

_TERM = re.compile(r"([a-z]*)(\.\.\.)?([a-z]*)")


def _labels(term: str, ndim: int, hidden: int | None = None) -> _Labels:
    """The axes under an ellipsis count up to -1, so that those of all terms line up."""
    if not (match := _TERM.fullmatch(term)):
        raise AssertedError(f"a term holds letters and at most one '...', got {term!r}")
    before, ellipsis, after = match.groups()
    if hidden is None:
        hidden = ndim - len(before + after)
    if hidden < 0 or (hidden and not ellipsis):
        raise AssertedError(f"the term {term!r} does not fit a tensor of {ndim} dimensions")
    return (*before, *range(-hidden, 0), *after)


@functools.lru_cache(1024)
def _parse(equation: str, ndims: tuple[int, ...]) -> tuple[tuple[_Labels, ...], _Labels]:
    """The labels of each operand, and those of the result."""
    left, arrow, right = equation.lower().replace(" ", "").partition("->")
    if len(terms := left.split(",")) != len(ndims):
        raise AssertedError(f"{equation!r} has {len(terms)} terms for {len(ndims)} operands")
    inputs = tuple(map(_labels, terms, ndims))
    counts = Counter(itertools.chain(*inputs))
    if not arrow:
        single = (label for label, count in counts.items() if count == 1 and type(label) is str)
        right = "..." + "".join(sorted(single))
    if "..." in left and "..." not in right:
        raise AssertedError(f"the result of {equation!r} needs '...', since an operand has it")
    output = _labels(right, 0, sum(type(label) is int for label in counts))
    if unknown := [label for label in output if label not in counts]:
        raise AssertedError(f"the result of {equation!r} has {unknown[0]!r}, which no operand has")
    return inputs, output


def _extents(inputs: Sequence[_Labels], shapes: Sequence[Shape]) -> dict[Any, Any]:
    """The size of each label's axes, after those of size 1 have broadcast."""
    found: dict[Any, Any] = {}
    for label, size in zip(itertools.chain(*inputs), itertools.chain(*shapes)):
        have = found.get(label, 1)
        if 1 not in (have, size) and sizes.differ(have, size):
            listed = ", ".join(str(list(shape)) for shape in shapes)
            raise AssertedError(f"sizes {have} and {size} of shapes {listed} do not match")
        (found[label],) = sizes.broadcast((have,), (size,))
    return found


def _diagonal_matrix(x: Tensor, axis: int, position: int) -> Tensor:
    """`axis` as the diagonal between itself and a new axis at the later `position`."""
    shape = (*x._shape[:position], x._shape[axis], *x._shape[position:])
    values = views.move_axes(x, [axis], [x.ndim - 1])
    return views.put_diagonal(creation.full(shape, 0, x.dtype), values, 0, (axis, position))


class _Term:
    """An operand or a partial result, and the steps that are yet to be applied to it."""

    def __init__(self, labels: _Labels, shape: Shape, extents: dict[Any, Any]) -> None:
        self.labels, self.shape, self.extents = labels, shape, extents
        self.steps: list[tuple[Callable[..., Tensor], tuple[Any, ...]]] = []

    def __call__(self, x: Tensor) -> Tensor:
        for function, arguments in self.steps:
            x = function(x, *arguments)
        return x

    def relabel(self, labels: Sequence[Any]) -> None:
        self.labels, self.shape = tuple(labels), tuple(self.extents[label] for label in labels)

    def reshape(self, shape: Sequence[Any]) -> None:
        if tuple(shape) != self.shape:
            self.shape = tuple(shape)
            self.steps.append((views.reshape, (self.shape,)))

    def transpose(self, order: Sequence[int]) -> None:
        if list(order) != sorted(order):
            self.steps.append((views.transpose, (order,)))
            self.relabel([self.labels[axis] for axis in order])

    def arrange(self, labels: Sequence[Any]) -> None:
        """Put the axes in the order of `labels`, with size 1 for those that are missing."""
        self.transpose([self.labels.index(label) for label in labels if label in self.labels])
        self.reshape([self.extents[label] if label in self.labels else 1 for label in labels])

    def simplify(self) -> None:
        """Leave one axis of full size for each label, and none that only broadcasts."""
        pairs = zip(self.labels, self.shape)
        kept = [(label, size) for label, size in pairs if size != 1 or self.extents[label] == 1]
        self.reshape([size for _, size in kept])
        given = self.shape
        self.relabel([label for label, _ in kept])
        if given != self.shape:  # an unknown size may turn out to be 1
            self.steps.append((views.broadcast_to, (self.shape,)))
        for label, count in Counter(self.labels).items():
            for _ in range(count - 1):
                pair = tuple(axis for axis, own in enumerate(self.labels) if own == label)[:2]
                self.steps.append((views.diagonal, (0, pair)))
                self.relabel([*reductions.reduced_shape(self.labels, pair, False), label])

    def sum_all_but(self, needed: Collection[Any]) -> None:
        if axes := [axis for axis, label in enumerate(self.labels) if label not in needed]:
            self.steps.append((reductions.reduce_sum, (axes,)))
            self.relabel([label for label in self.labels if label in needed])

    def finish(self, output: _Labels) -> None:
        """Give the axes of `output`, where a repeated label makes a diagonal matrix."""
        self.sum_all_but(output)
        self.arrange(list(dict.fromkeys(output)))
        self.relabel(output)
        for axis, label in enumerate(output):
            if (first := output.index(label)) != axis:
                self.steps.append((_diagonal_matrix, (first, axis)))


def _join(a: _Term, b: _Term, needed: Sequence[Any]) -> tuple[Callable[..., Tensor], _Term]:
    """Prepare two terms for one product, which sums over the labels that are not `needed`."""
    a.sum_all_but({*needed, *b.labels})
    b.sum_all_but({*needed, *a.labels})
    depth = [label for label in a.labels if label not in needed]
    if not depth:
        labels = [label for label in dict.fromkeys(needed) if label in (*a.labels, *b.labels)]
        a.arrange(labels)
        b.arrange(labels)
        result = _Term((), (), a.extents)
        result.relabel(labels)
        return arithmetic.multiply, result
    batch = [label for label in a.labels if label in needed and label in b.labels]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    lead = [a.extents[label] for label in batch]
    m, k, n = (math.prod(a.extents[label] for label in part) for part in (rows, depth, columns))
    a.arrange(batch + rows + depth)
    a.reshape((*lead, m, k))
    b.arrange(batch + depth + columns)
    b.reshape((*lead, k, n))
    result = _Term((), (*lead, m, n), a.extents)
    result.reshape([a.extents[label] for label in batch + rows + columns])
    result.relabel(batch + rows + columns)
    return products.matmul, result


def _order(terms: Sequence[_Term], output: _Labels) -> list[tuple[int, ...]]:
    """The positions of the terms to multiply next; their product goes to the end of the list."""
    if len(terms) < 3:
        return [(0, 1)] * (len(terms) - 1)
    import opt_einsum  # slow to import

    letters = {label: opt_einsum.get_symbol(i) for i, label in enumerate(terms[0].extents)}
    *left, right = (
        "".join(map(letters.__getitem__, dict.fromkeys(labels)))
        for labels in (*[term.labels for term in terms], output)
    )
    shapes = [tuple(products.estimated(size) or 1 for size in term.shape) for term in terms]
    path, _ = opt_einsum.contract_path(f"{','.join(left)}->{right}", *shapes, shapes=True)
    return list(path)


@functools.lru_cache(1024)
def _plan(
    inputs: tuple[_Labels, ...], output: _Labels, shapes: tuple[Shape, ...]
) -> Callable[[Sequence[Tensor]], Tensor]:
    extents = _extents(inputs, shapes)
    terms = [_Term(labels, shape, extents) for labels, shape in zip(inputs, shapes)]
    for term in terms:
        term.simplify()
    operands, waiting, joins = list(terms), list(terms), []
    for positions in _order(terms, output):
        a, *others = (waiting[position] for position in sorted(positions))
        waiting.remove(a)
        for b in others:
            waiting.remove(b)
            needed = [*output, *itertools.chain(*[term.labels for term in waiting])]
            multiply, result = _join(a, b, needed)
            joins.append((multiply, a, b, result))
            a = result
        waiting.append(a)
    (last,) = waiting
    last.finish(output)
    if not joins and {reductions.reduce_sum, _diagonal_matrix}.isdisjoint(dict(last.steps)):
        last.steps.append((maps.copy, ()))

    def run(tensors: Sequence[Tensor]) -> Tensor:
        values = {term: term(x) for term, x in zip(operands, tensors)}
        for multiply, a, b, result in joins:
            values[result] = result(multiply(values.pop(a), values.pop(b)))
        return values[last]

    return run


@fused
def _contract(inputs: tuple[_Labels, ...], output: _Labels, *operands: Tensor) -> Tensor:
    products.check_one_dtype(*operands)
    run, dtype = _plan(inputs, output, tuple([x._shape for x in operands])), operands[0].dtype
    if dtype.is_half:
        return maps.cast(run(list(map(maps.widened, operands))), dtype)
    return run(operands)


@operator(method=False)
def einsum(equation: str, *operands: Tensor) -> Tensor:
    """The sum of the operands' product over the labels that the result lacks.

    Without `->`, the result has the axes under `...`, then the labels that occur once, in
    alphabetical order. Axes of size 1 broadcast. As in Paddle, `A` and `a` are the same label.

    >>> import paddle
    >>> paddle.einsum("bqd,bkd->bqk", paddle.ones([2, 3, 8]), paddle.ones([2, 5, 8])).shape
    paddle.Size([2, 3, 5])
    """
    if not isinstance(equation, str):
        raise TypeError(f"the equation must be a string, got {type(equation).__name__}")
    if not operands:
        raise AssertedError(f"{equation!r} needs at least one operand")
    ndims = tuple([x.ndim for x in as_tensors(operands, "operands")])
    return _contract(*_parse(equation, ndims), *operands)


def _paired_axes(axes: Any, ndim: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if isinstance(axes, (Tensor, np.ndarray)):
        axes = axes.tolist()
    if not isinstance(axes, (list, tuple, range)):
        if (count := as_size(axes)) < 0:
            raise AssertedError(f"a number of axes must not be negative, got {count}")
        if count > ndim:
            raise RangeError(f"cannot sum over {count} axes of a tensor of {ndim} dimensions")
        return tuple(range(-count, 0)), tuple(range(count))
    if not any(isinstance(entry, Sequence) or getattr(entry, "ndim", 0) for entry in axes):
        axes = [axes]
    first, second = as_ints(axes[0]), as_ints(axes[1]) if len(axes) > 1 else ()
    return first + second[len(first) :], second + first[len(second) :]


@operator
def tensordot(x: Tensor, y: Tensor, axes: Any = 2, name: str | None = None) -> Tensor:
    """The sum of products over pairs of axes, in which size 1 broadcasts.

    `axes` is a number, for the last axes of `x` and the first of `y`; or a list for both; or a
    list for each, of which the shorter one goes on as the longer one does.
    """
    inputs, output = [], []
    for letter, operand, summed in zip("xy", (x, y), _paired_axes(axes, min(x.ndim, y.ndim))):
        if not all(-operand.ndim <= axis < operand.ndim for axis in summed):
            raise RangeError(f"axes {list(summed)} do not fit shape {list(operand._shape)}")
        pairs = {axis: i for i, axis in enumerate(sizes.normalize_axes(summed, operand.ndim))}
        inputs.append(tuple(pairs.get(axis, f"{letter}{axis}") for axis in range(operand.ndim)))
        output += [label for label in inputs[-1] if type(label) is str]
    return _contract(tuple(inputs), tuple(output), x, y)


export(globals())

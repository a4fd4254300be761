"""3x3 convolution by Winograd's F(4x4, 3x3): 36 multiplications for a tile, in place of 144.

Tiles and filters are evaluated at six points along each axis, multiplied there by 36 matrix
products, and interpolated. The weights' gradient is the transpose of the same algorithm.
"""

from __future__ import annotations

import math
from fractions import Fraction

from oarlock.core.sizes import Shape
from oarlock.kernels.expr import Expr, number
from oarlock.kernels.products import contract
from oarlock.kernels.steps import Steps, Store
from oarlock.kernels.values import Value, allocate
from oarlock.primitives.convolution import Geometry
from oarlock.primitives.views import WHOLE
from oarlock.primitives.windows import Widths

Matrix = list[list[Fraction]]

# The sixth point is infinity. These lose several times fewer digits than the usual 1 and 2.
_POINTS = [Fraction(0), Fraction(5, 8), Fraction(-5, 8), Fraction(3, 2), Fraction(-3, 2)]
_TILE, _SPAN = 4, 6
_CHANNELS_LAST = [0, 2, 3, 1]


def _powers(count: int) -> Matrix:
    """Evaluates a polynomial of `count` coefficients at the points."""
    infinity = [Fraction(power == count - 1) for power in range(count)]
    return [*([point**power for power in range(count)] for point in _POINTS), infinity]


def _with_roots(roots: list[Fraction]) -> list[Fraction]:
    coefficients = [Fraction(1)]
    for root in roots:
        coefficients = [a - root * b for a, b in zip([0, *coefficients], [*coefficients, 0])]
    return coefficients + [Fraction(0)] * (_SPAN - len(coefficients))


def _transposed(matrix: Matrix) -> Matrix:
    return [list(column) for column in zip(*matrix)]


_OTHERS = [[other for other in _POINTS if other != point] for point in _POINTS]
_SCALES = [math.prod(point - other for other in others) for point, others in zip(_POINTS, _OTHERS)]
_OF_IMAGE = [_with_roots(roots) for roots in (*_OTHERS, _POINTS)]
_OF_FILTER = [[entry / scale for entry in row] for row, scale in zip(_powers(3), [*_SCALES, 1])]
_OF_OUTPUT = _powers(_TILE)


def pays(output: Shape, weight: Shape, how: Geometry) -> bool:
    """Whether there are enough channels and tiles to repay the transforms."""
    if weight[2:] != (3, 3) or (how.strides, how.dilations, how.groups) != ((1, 1), (1, 1), 1):
        return False
    tiles = output[0] * math.prod(_tiles(output))
    full = math.prod(output) >= output[1] * tiles * _TILE**2 * 0.6
    uncut = min(min(pair) for pair in how.padding) >= 0
    return min(weight[:2]) >= 32 and tiles >= 48 and full and uncut


def _tiles(output: Shape) -> list[int]:
    return [-(-size // _TILE) for size in output[2:]]


def _combination(weights: list[Fraction], terms: list[Expr]) -> Expr:
    pairs = sorted(((w, t) for w, t in zip(weights, terms) if w), key=lambda pair: pair[0] != 1)
    total = None
    for weight, term in pairs:
        factor = Expr("literal", term.dtype, attr=float(weight))
        if total is None:
            total = term if weight == 1 else term.call("mul", factor)
        else:
            total = total.call("add", term) if weight == 1 else term.call("fma", factor, total)
    return total or number(0, terms[0].dtype)


def _apply(matrix: Matrix, terms: list[Expr]) -> list[Expr]:
    """`matrix @ terms`. The points come in pairs of opposite sign, which halves the work."""
    if len(terms) == _SPAN != len(matrix):
        paired = [
            terms[0],
            *(terms[i].call(op, terms[i + 1]) for i in (1, 3) for op in ("add", "sub")),
        ]
        halves = [
            [
                row[0],
                *((row[i] + sign * row[i + 1]) / 2 for i in (1, 3) for sign in (1, -1)),
                row[5],
            ]
            for row in matrix
        ]
        return [_combination(row, [*paired, terms[5]]) for row in halves]
    results = [_combination(matrix[0], terms)]
    for plus, minus in (matrix[1:3], matrix[3:5]):
        even = _combination([(a + b) / 2 for a, b in zip(plus, minus)], terms)
        odd = _combination([(a - b) / 2 for a, b in zip(plus, minus)], terms)
        results += [even.call("add", odd), even.call("sub", odd)]
    return [*results, _combination(matrix[5], terms)]


def _transform(steps: Steps, matrix: Matrix, source: Value, target: Value) -> None:
    """`matrix` applied along the first two axes, for each point of the others, as one kernel."""
    size, count = source.shape[0], len(matrix)
    columns = [
        _apply(matrix, [source.sliced((i, j)).expr for i in range(size)]) for j in range(size)
    ]
    stores = []
    for i in range(count):
        for j, value in enumerate(_apply(matrix, [column[i] for column in columns])):
            stores.append(Store(target.shape[2:], target.sliced((i, j)).access, value))
    steps.items.append(stores)


def _tiled(image: Value, length: int) -> Value:
    """[length, length, batch, tile row, tile column, channel]."""
    return image.windows((length,) * 2, (_TILE,) * 2, (1, 1)).permuted([4, 5, 0, 2, 3, 1])


def _evaluated(
    steps: Steps, matrix: Matrix, image: Value, padding: Widths, tiles: list[int]
) -> Value:
    """[point, tile, channel], with each tile's points together in memory."""
    length = len(matrix[0])
    widths = [
        (low, (count - 1) * _TILE + length - low - size)
        for (low, _), count, size in zip(padding, tiles, image.shape[2:])
    ]
    if any(map(any, widths)) or image.expr.op != "load" or image.access.strides[1] != 1:
        image = steps.pad(image, ((0, 0), (0, 0), *widths), 0, _CHANNELS_LAST)
    source = _tiled(image, length)
    target = allocate((_SPAN, _SPAN, *source.shape[2:]), image.expr.dtype, [2, 3, 4, 0, 1, 5], True)
    _transform(steps, matrix, source, target)
    return target.reshaped((_SPAN**2, math.prod(source.shape[2:5]), image.shape[1]))


def convolve(steps: Steps, image: Value, weight: Value, shape: Shape, padding: Widths) -> Value:
    tiles, dtype, (filters, channels) = _tiles(shape), image.expr.dtype, weight.shape[:2]
    by_filter = abs(weight.access.strides[0]) == 1  # the transform keeps the weight's layout
    order = [2, 3, 1, 0] if by_filter else [2, 3, 0, 1]
    if abs(weight.access.strides[order[-1]]) != 1:
        weight = steps.store(weight, order)
    taps = weight.permuted(order)
    kernels = allocate((_SPAN, _SPAN, *taps.shape[2:]), dtype, [2, 0, 1, 3], joined=True)
    _transform(steps, _OF_FILTER, taps, kernels)
    kernels = kernels.reshaped((_SPAN**2, *taps.shape[2:]))
    points = _evaluated(steps, _OF_IMAGE, image, padding, tiles)
    space = (points.shape[1], _SPAN**2, channels, filters)
    a = points.arranged([1, 0, 2, None], space)
    b = kernels.arranged([None, 0, 1, 2] if by_filter else [None, 0, 2, 1], space)
    sums = contract(steps, a, b, [2]).reshaped((shape[0], *tiles, _SPAN, _SPAN, filters))
    result = allocate(
        (*shape[:2], *(count * _TILE for count in tiles)), dtype, _CHANNELS_LAST, True
    )
    _transform(
        steps, _transposed(_OF_OUTPUT), sums.permuted([3, 4, 0, 1, 2, 5]), _tiled(result, _TILE)
    )
    return result.sliced((WHOLE, WHOLE, *((0, size, 1) for size in shape[2:])))


def weight_gradient(steps: Steps, image: Value, g: Value, padding: Widths) -> Value:
    tiles, channels, filters = _tiles(g.shape), image.shape[1], g.shape[1]
    points = _evaluated(steps, _OF_IMAGE, image, padding, tiles)
    weights = _evaluated(steps, _OF_OUTPUT, g, ((0, 0), (0, 0)), tiles)
    space = (points.shape[1], channels, _SPAN**2, filters)
    a, b = points.arranged([1, 2, 0, None], space), weights.arranged([1, None, 0, 2], space)
    sums = contract(steps, a, b, [0]).reshaped((channels, _SPAN, _SPAN, filters))
    result = allocate((3, 3, channels, filters), image.expr.dtype, range(4), joined=True)
    _transform(steps, _transposed(_OF_FILTER), sums.permuted([1, 2, 0, 3]), result)
    return result.permuted([3, 2, 0, 1])

"""3x3 convolution by Winograd's F(4x4, 3x3): 36 multiplications for a tile, in place of 144.

Tiles and filters are evaluated at six points along each axis, multiplied there by 36 matrix
products, and interpolated. The weights' gradient is the transpose of the same algorithm.
"""

from __future__ import annotations

import itertools
import math

import numpy as np

from oarlock.core import tracked
from oarlock.core.dtypes import DType
from oarlock.core.sizes import Shape
from oarlock.kernels.expr import Expr, number
from oarlock.kernels.products import contract
from oarlock.kernels.steps import Steps, Store
from oarlock.kernels.values import Value, allocate, derived, is_constant, load
from oarlock.primitives.convolution import Geometry
from oarlock.primitives.views import WHOLE
from oarlock.primitives.windows import Widths

Matrix = list[list[float]]

# The sixth point is infinity. These lose fewer digits than the usual 1 and 2, and their
# products are exact in floats.
_POINTS = [0.0, 0.625, -0.625, 1.5, -1.5]
_TILE, _SPAN = 4, 6
_CACHED_POINTS = 1 << 19
_FEWEST_TILES = 192  # in one product, to repay the packing of its filters
_CHANNELS_LAST = [0, 2, 3, 1]


def _powers(count: int) -> Matrix:
    """Evaluates a polynomial of `count` coefficients at the points."""
    infinity = [float(power == count - 1) for power in range(count)]
    return [*([point**power for power in range(count)] for point in _POINTS), infinity]


def _with_roots(roots: list[float]) -> list[float]:
    coefficients = [1.0]
    for root in roots:
        coefficients = [a - root * b for a, b in zip([0.0, *coefficients], [*coefficients, 0.0])]
    return coefficients + [0.0] * (_SPAN - len(coefficients))


def _transposed(matrix: Matrix) -> Matrix:
    return [list(column) for column in zip(*matrix)]


_OTHERS = [[other for other in _POINTS if other != point] for point in _POINTS]
_SCALES = [math.prod(point - other for other in others) for point, others in zip(_POINTS, _OTHERS)]
_OF_IMAGE = [_with_roots(roots) for roots in (*_OTHERS, _POINTS)]
_OF_FILTER = [[entry / scale for entry in row] for row, scale in zip(_powers(3), [*_SCALES, 1])]
_OF_OUTPUT = _powers(_TILE)


def pays(output: Shape, weight: Shape, how: Geometry, constant: bool = False) -> bool:
    """Whether there are enough channels and tiles to repay the transforms.

    constant: whether the filters are, and so are transformed only once.
    """
    if weight[2:] != (3, 3) or (how.strides, how.dilations, how.groups) != ((1, 1), (1, 1), 1):
        return False
    return tracked.call(
        _is_large, tuple(output), tuple(weight), how.padding, 12 if constant else 48
    )


def _is_large(output: Shape, weight: Shape, padding: Widths, fewest: int) -> bool:
    tiles = output[0] * math.prod(_tiles(output))
    full = math.prod(output) >= output[1] * tiles * _TILE**2 * 0.6
    uncut = min(min(pair) for pair in padding) >= 0
    return min(weight[:2]) >= 32 and tiles >= fewest and full and uncut


def _tiles(output: Shape) -> list[int]:
    return [-(-size // _TILE) for size in output[2:]]


def _combination(weights: list[float], terms: list[Expr]) -> Expr:
    pairs = sorted(((w, t) for w, t in zip(weights, terms) if w), key=lambda pair: pair[0] != 1)
    total = None
    for weight, term in pairs:
        factor = Expr("literal", term.dtype, attr=weight)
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


def _points(shape: Shape, dtype: DType) -> Value:
    """Memory for [6, 6, *shape], with each row's 36 points together.

    They stand an odd number of cache lines apart, or they would evict each other.
    """
    rank, line = len(shape), 64 // dtype.itemsize
    padded = (_SPAN, _SPAN, *shape[:-1], (-(-shape[-1] // line) | 1) * line)
    whole = allocate(padded, dtype, [*range(2, rank + 1), 0, 1, rank + 1], joined=True)
    return whole.narrowed(rank + 1, 0, shape[-1])


def _flat(points: Value) -> Value:
    """[point, row, channel]."""
    return points.reshaped((_SPAN**2, math.prod(points.shape[2:-1]), points.shape[-1]))


def _evaluated(
    steps: Steps, matrix: Matrix, image: Value, padding: Widths, tiles: list[int]
) -> Value:
    """[point, tile, channel]."""
    length = len(matrix[0])
    widths = [
        (low, (count - 1) * _TILE + length - low - size)
        for (low, _), count, size in zip(padding, tiles, image.shape[2:])
    ]
    if any(map(any, widths)) or image.access.strides[1] != 1:
        image = steps.pad(image, ((0, 0), (0, 0), *widths), 0, _CHANNELS_LAST)
    source = _tiled(image, length)
    target = _points(source.shape[2:], image.expr.dtype)
    _transform(steps, matrix, source, target)
    return _flat(target)


def _batches(output: Shape, channels: int) -> tuple[tuple[int, int], ...]:
    """Ranges of images whose points stay in cache from one kernel to the next."""
    tiles = math.prod(_tiles(output))
    wanted = max(_CACHED_POINTS // (_SPAN**2 * (channels + output[1])), _FEWEST_TILES)
    count = max(1, min(output[0], output[0] * tiles // wanted))
    return tuple(itertools.pairwise(output[0] * part // count for part in range(count + 1)))


def _evaluated_filters(weight: np.ndarray) -> np.ndarray:
    matrix = np.kron(_OF_FILTER, _OF_FILTER)
    return (matrix @ weight.transpose(2, 3, 1, 0).reshape(9, -1)).astype(weight.dtype)


def _filters(steps: Steps, weight: Value) -> Value:
    """[point, channel, filter]."""
    if is_constant(weight):
        points = derived(weight.access, weight.shape, _evaluated_filters)
        return load(points).reshaped((_SPAN**2, *weight.shape[1::-1]))
    by_filter = abs(weight.access.strides[0]) == 1  # the transform keeps the weight's layout
    order = [2, 3, 1, 0] if by_filter else [2, 3, 0, 1]
    if abs(weight.access.strides[order[-1]]) != 1:
        weight = steps.store(weight, order)
    taps = weight.permuted(order)
    kernels = _points(taps.shape[2:], weight.expr.dtype)
    _transform(steps, _OF_FILTER, taps, kernels)
    return _flat(kernels).permuted([0, 1, 2] if by_filter else [0, 2, 1])


def convolve(steps: Steps, image: Value, weight: Value, shape: Shape, padding: Widths) -> Value:
    tiles, dtype, (filters, channels) = _tiles(shape), image.expr.dtype, weight.shape[:2]
    kernels = _filters(steps, weight)
    covered = (*shape[:2], *(count * _TILE for count in tiles))
    result = allocate(covered, dtype, _CHANNELS_LAST, joined=True)
    for batch in tracked.call(_batches, shape, channels):
        points = _evaluated(steps, _OF_IMAGE, image.narrowed(0, *batch), padding, tiles)
        space = (points.shape[1], _SPAN**2, channels, filters)
        a = points.arranged([1, 0, 2, None], space)
        b = kernels.arranged([None, 0, 1, 2], space)
        target = _tiled(result.narrowed(0, *batch), _TILE)
        sums = _points(target.shape[2:], dtype)
        contract(steps, a, b, [2], _flat(sums).arranged([1, 0, None, 2]))
        _transform(steps, _transposed(_OF_OUTPUT), sums, target)
    return result.sliced((WHOLE, WHOLE, *((0, size, 1) for size in shape[2:])))


def weight_gradient(steps: Steps, image: Value, g: Value, padding: Widths) -> Value:
    tiles, channels, filters, dtype = _tiles(g.shape), image.shape[1], g.shape[1], g.expr.dtype
    batches = tracked.call(_batches, g.shape, channels)
    parts = allocate((len(batches), 3, 3, channels, filters), dtype, range(5), joined=True)
    for part, batch in enumerate(batches):
        points = _evaluated(steps, _OF_IMAGE, image.narrowed(0, *batch), padding, tiles)
        weights = _evaluated(steps, _OF_OUTPUT, g.narrowed(0, *batch), ((0, 0), (0, 0)), tiles)
        space = (points.shape[1], channels, _SPAN**2, filters)
        a, b = points.arranged([1, 2, 0, None], space), weights.arranged([1, None, 0, 2], space)
        sums = _points((channels, filters), dtype)
        contract(steps, a, b, [0], _flat(sums).arranged([None, 1, 0, 2]))
        _transform(steps, _transposed(_OF_FILTER), sums, parts.sliced((part,)))
    return steps.fold(parts, [0], "add").sliced((0,)).permuted([3, 2, 0, 1])

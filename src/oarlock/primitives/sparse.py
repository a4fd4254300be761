"""Products with sparse matrices, each given by a vector of values, of rows and of columns.

Their derivatives are such products again, so no gradient needs a dense matrix either.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives.coordinates import LONG_LINE, search
from oarlock.primitives.maps import conj

_BLOCK = 1 << 16  # elements that are gathered at a time
_NEARLY_FULL = 16  # elements for each one wanted, up to which a dense product is quicker
_FLIPPED = {"rows": "cols", "cols": "rows", None: None}
_PROBE_COST = 8  # of looking up one factor, in multiplications by SciPy


def _matrix(
    values: np.ndarray, rows: np.ndarray, cols: np.ndarray, shape: Shape, rising: Any
) -> Any:
    """SciPy's matrix. Long lines in order are compressed, which costs only a search for each."""
    from scipy.sparse import coo_array, csr_array

    if rising == "cols":
        return _matrix(values, cols, rows, shape[::-1], "rows").T
    if rising and shape[0] * LONG_LINE <= len(values):
        return csr_array((values, cols, rows.searchsorted(np.arange(shape[0] + 1))), shape)
    return coo_array((values, (rows, cols)), shape)


def _times_dense_kernel(
    x: np.ndarray, y: np.ndarray, rows: np.ndarray, cols: np.ndarray, height: int, rising: Any
) -> np.ndarray:
    if not (x.size and y.size):
        return np.zeros((height, y.shape[1]), y.dtype)
    return np.reshape(_matrix(x, rows, cols, (height, len(y)), rising) @ y, (height, y.shape[1]))


def _times_dense_rule(g: Tensor, rising: Any, *operands: Tensor) -> list[Any]:
    x, y, rows, cols = operands
    flipped = {"height": y._shape[0], "rising": _FLIPPED[rising]}
    return [
        None if x.stop_gradient else row_products(g, conj(y), rows, cols, rising=rising),
        None if y.stop_gradient else times_dense(conj(x), g, cols, rows, **flipped),
        None,
        None,
    ]


times_dense: Primitive = Primitive(
    "sparse_times_dense",
    _times_dense_kernel,
    lambda x, y, rows, cols, height, rising: ((height, y.shape[1]), y.dtype),
    vjp=_times_dense_rule,
    arity=4,
    role="select",
    widen=True,
)
"""The sparse matrix of `height` rows and the values `x`, times the dense matrix `y`.

`rising` is "rows" or "cols" if those are known never to fall, and otherwise None.
"""


def _row_products_kernel(
    x: np.ndarray, y: np.ndarray, rows: np.ndarray, cols: np.ndarray, rising: Any
) -> np.ndarray:
    if x.dtype.kind in "fc" and len(x) * len(y) <= _NEARLY_FULL * len(rows):
        return (x @ y.T).take(rows * len(y) + cols)
    x, y = np.ascontiguousarray(x), np.ascontiguousarray(y)
    result, step = np.empty(len(rows), x.dtype), _BLOCK // max(x.shape[1], 1) + 1
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        np.einsum("ij,ij->i", x.take(rows[part], 0), y.take(cols[part], 0), out=result[part])
    return result


def _row_products_rule(g: Tensor, rising: Any, *operands: Tensor) -> list[Any]:
    x, y, rows, cols = operands
    for_x = {"height": x._shape[0], "rising": rising}
    for_y = {"height": y._shape[0], "rising": _FLIPPED[rising]}
    return [
        None if x.stop_gradient else times_dense(g, conj(y), rows, cols, **for_x),
        None if y.stop_gradient else times_dense(g, conj(x), cols, rows, **for_y),
        None,
        None,
    ]


row_products: Primitive = Primitive(
    "row_products",
    _row_products_kernel,
    lambda x, y, rows, cols, rising: (rows.shape, x.dtype),
    vjp=_row_products_rule,
    arity=4,
    widen=True,
)
"""The dot product of `x[rows[i]]` and `y[cols[i]]`, for each i."""


def _extent(*indices: np.ndarray) -> int:
    return max(int(index.max(initial=0)) for index in indices) + 1


def _compressed(values: np.ndarray, rows: np.ndarray, cols: np.ndarray, *shape: int) -> Any:
    from scipy.sparse import csr_array

    return csr_array((values, (rows, cols)), shape)


def _product(x: np.ndarray, y: np.ndarray, *indices: np.ndarray, sides: Shape) -> Any:
    """With each row in order: transposing the product of the transposes is quicker than a sort."""
    (i, left, right, j), (height, depth, width) = indices, sides
    flipped = _compressed(y, j, right, width, depth) @ _compressed(x, left, i, depth, height)
    return flipped.T.tocsr()


def _rows_of(matrix: Any) -> np.ndarray:
    return np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))


def _elements(matrix: Any, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    matrix.sort_indices()
    own, width = _rows_of(matrix), matrix.shape[1]
    if np.array_equal(matrix.indices, cols) and np.array_equal(own, rows):
        return matrix.data
    places = search(own * width + matrix.indices, rows * width + cols)
    return np.append(matrix.data, np.zeros(1, matrix.dtype))[places]


def _product_places_kernel(
    i: np.ndarray, left: np.ndarray, right: np.ndarray, j: np.ndarray
) -> np.ndarray:
    sides = _extent(i), _extent(left, right), _extent(j)
    product = _product(np.ones(len(i), bool), np.ones(len(j), bool), i, left, right, j, sides=sides)
    return np.stack([_rows_of(product), product.indices])


product_places = Primitive(
    "product_places", _product_places_kernel, lambda *indices: ((2, None), np.dtype(np.int64))
)
"""The sorted coordinates that the product of two sparse matrices stores."""


def _probed(x: Any, y: Any, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """The dot products of `x[rows]` and `y[cols]`, at the cost of the former's entries alone."""
    picked = x[rows]
    owners, result = _rows_of(picked), np.zeros(len(rows), x.dtype)
    factors = _elements(y, cols[owners], picked.indices)
    np.add.at(result, owners, picked.data * factors)
    return result


def _sampled_kernel(x: np.ndarray, y: np.ndarray, *indices: np.ndarray) -> np.ndarray:
    i, left, right, j, rows, cols = indices
    height, depth, width = _extent(i, rows), _extent(left, right), _extent(j, cols)
    across, down = np.bincount(i, minlength=height)[rows], np.bincount(j, minlength=width)[cols]
    whole = np.bincount(left, minlength=depth) @ np.bincount(right, minlength=depth)
    if whole <= _PROBE_COST * np.minimum(across, down).sum():
        return _elements(_product(x, y, *indices[:4], sides=(height, depth, width)), rows, cols)
    # The whole product is far larger than what is wanted of it, as it can be in a gradient.
    a, b = _compressed(x, i, left, height, depth), _compressed(y, j, right, width, depth)
    short, result = across <= down, np.empty(len(rows), x.dtype)
    result[short] = _probed(a, b, rows[short], cols[short])
    result[~short] = _probed(b, a, cols[~short], rows[~short])
    return result


def _sampled_rule(g: Tensor, *operands: Tensor) -> list[Any]:
    x, y, i, left, right, j, rows, cols = operands
    return [
        None if x.stop_gradient else sampled_product(g, conj(y), rows, cols, j, right, i, left),
        None if y.stop_gradient else sampled_product(conj(x), g, left, i, rows, cols, right, j),
        *[None] * 6,
    ]


sampled_product: Primitive = Primitive(
    "sampled_product",
    _sampled_kernel,
    lambda x, y, *indices: (indices[-1].shape, x.dtype),
    vjp=_sampled_rule,
    arity=8,
    widen=True,
)
"""Elements of the product of two sparse matrices, whose indices should be numbered densely.

It takes both matrices' values, and then the rows and the columns of each and of the elements.
"""

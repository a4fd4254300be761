"""Products with sparse matrices, each given by a vector of values, of rows and of columns.

Their derivatives are such products again, so no gradient needs a dense matrix either.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.coordinates import search
from oarlock.primitives.maps import conj

_BLOCK = 1 << 16  # elements that are gathered at a time
_PROBE_COST = 8  # of looking up one factor, in multiplications by SciPy


def _times_dense_kernel(
    values: np.ndarray, dense: np.ndarray, rows: np.ndarray, cols: np.ndarray, height: int
) -> np.ndarray:
    if not (values.size and dense.size):
        return np.zeros((height, dense.shape[1]), dense.dtype)
    from scipy.sparse import coo_array

    product = coo_array((values, (rows, cols)), (height, len(dense))) @ dense
    return np.reshape(product, (height, dense.shape[1]))


def _times_dense_rule(g: Tensor, x: Tensor, y: Tensor, rows: Tensor, cols: Tensor) -> list[Any]:
    return [
        None if x.stop_gradient else row_products(g, conj(y), rows, cols),
        None if y.stop_gradient else times_dense(conj(x), g, cols, rows, height=y._shape[0]),
        None,
        None,
    ]


times_dense: Primitive = Primitive(
    "sparse_times_dense",
    _times_dense_kernel,
    lambda values, dense, rows, cols, height: ((height, dense.shape[1]), dense.dtype),
    vjp=lambda g, *operands: _times_dense_rule(g, *operands),
    arity=4,
    widen=True,
)
"""The sparse matrix of `height` rows, times the matrix `dense`."""


def _row_products_kernel(
    x: np.ndarray, y: np.ndarray, rows: np.ndarray, cols: np.ndarray
) -> np.ndarray:
    x, y = np.ascontiguousarray(x), np.ascontiguousarray(y)
    result, step = np.empty(len(rows), x.dtype), _BLOCK // max(x.shape[1], 1) + 1
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        np.einsum("ij,ij->i", x.take(rows[part], 0), y.take(cols[part], 0), out=result[part])
    return result


def _row_products_rule(g: Tensor, x: Tensor, y: Tensor, rows: Tensor, cols: Tensor) -> list[Any]:
    return [
        None if x.stop_gradient else times_dense(g, conj(y), rows, cols, height=x._shape[0]),
        None if y.stop_gradient else times_dense(g, conj(x), cols, rows, height=y._shape[0]),
        None,
        None,
    ]


row_products: Primitive = Primitive(
    "row_products",
    _row_products_kernel,
    lambda x, y, rows, cols: (rows.shape, x.dtype),
    vjp=lambda g, *operands: _row_products_rule(g, *operands),
    arity=4,
    widen=True,
)
"""The dot product of `x[rows[i]]` and `y[cols[i]]`, for each i."""


def _extent(*indices: np.ndarray) -> int:
    return max(int(index.max(initial=0)) for index in indices) + 1


def _compressed(values: np.ndarray, rows: np.ndarray, cols: np.ndarray, *shape: int) -> Any:
    from scipy.sparse import csr_array

    return csr_array((values, (rows, cols)), shape)


def _rows_of(matrix: Any) -> np.ndarray:
    return np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))


def _elements(matrix: Any, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    matrix.sort_indices()
    width = matrix.shape[1]
    places = search(_rows_of(matrix) * width + matrix.indices, rows * width + cols)
    return np.append(matrix.data, np.zeros(1, matrix.dtype))[places]


def _product_places_kernel(
    i: np.ndarray, left: np.ndarray, right: np.ndarray, j: np.ndarray
) -> np.ndarray:
    depth = _extent(left, right)
    x = _compressed(np.ones(len(i), bool), i, left, _extent(i), depth)
    product = x @ _compressed(np.ones(len(j), bool), right, j, depth, _extent(j))
    product.sort_indices()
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
    a = _compressed(x, i, left, height, depth)
    across, down = np.bincount(i, minlength=height)[rows], np.bincount(j, minlength=width)[cols]
    whole = np.bincount(left, minlength=depth) @ np.bincount(right, minlength=depth)
    if whole <= _PROBE_COST * np.minimum(across, down).sum():
        return _elements(a @ _compressed(y, right, j, depth, width), rows, cols)
    # The whole product is far larger than what is wanted of it, as it can be in a gradient.
    b, result = _compressed(y, j, right, width, depth), np.empty(len(rows), x.dtype)
    short = across <= down
    result[short] = _probed(a, b, rows[short], cols[short])
    result[~short] = _probed(b, a, cols[~short], rows[~short])
    return result


def _sampled_rule(g: Tensor, x: Tensor, y: Tensor, *indices: Tensor) -> list[Any]:
    i, left, right, j, rows, cols = indices
    return [
        None if x.stop_gradient else sampled_product(g, conj(y), rows, cols, j, right, i, left),
        None if y.stop_gradient else sampled_product(conj(x), g, left, i, rows, cols, right, j),
        *[None] * len(indices),
    ]


sampled_product: Primitive = Primitive(
    "sampled_product",
    _sampled_kernel,
    lambda x, y, *indices: (indices[-1].shape, x.dtype),
    vjp=lambda g, *operands: _sampled_rule(g, *operands),
    arity=8,
    widen=True,
)
"""Elements of the product of two sparse matrices, whose indices should be numbered densely.

It takes both matrices' values, and then the rows and the columns of each and of the elements.
"""

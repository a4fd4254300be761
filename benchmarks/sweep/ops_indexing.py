"""Gathering, scattering and `x[key]`."""

from typing import Any

from benchmarks.sweep.table import Op


def _assigned(x: Any, key: Any, value: Any) -> Any:
    result = x.clone()
    result[key] = value
    return result


OPS = [
    Op("getitem", lambda p, x: x[1:, ::2].contiguous()),
    Op("getitem[arrays]", lambda p, x, index, index2: x[index, index2]),
    Op("getitem[rows]", lambda p, x, rows: x[rows]),
    Op("getitem[mask]", lambda p, x, mask: x[mask]),
    Op("setitem", lambda p, x, y: _assigned(x, (..., slice(0, None, 2)), y[:, ::2])),
    Op("setitem[rows]", lambda p, x, order, y: _assigned(x, order, y)),
    Op("setitem[arrays]", lambda p, x, index, index2: _assigned(x, (index, index2), 1.0)),
    Op("setitem[mask]", lambda p, x, mask: _assigned(x, mask, 1.0)),
    Op("gather", lambda p, x, rows: p.gather(x, rows), lambda p, x, rows: x.index_select(0, rows)),
    Op("gather[dim]", lambda p, x, index: p.gather(x, 1, index)),
    Op("index_select", lambda p, x, rows: p.index_select(x, 1, rows)),
    Op(
        "gather_nd",
        lambda p, x, index: p.gather_nd(x, index.reshape([-1, 2])),
        lambda p, x, index: x[index.reshape([-1, 2]).unbind(1)],
    ),
    Op(
        "index_sample",
        lambda p, x, index: p.index_sample(x, index),
        lambda p, x, index: x.gather(1, index),
    ),
    Op("take", lambda p, x, flat_index: p.take(x, flat_index)),
    Op(
        "take_along_axis",
        lambda p, x, index: p.take_along_axis(x, index, 0),
        lambda p, x, index: p.take_along_dim(x, index, 0),
    ),
    Op("take_along_dim", lambda p, x, index: p.take_along_dim(x, index, 1)),
    Op("masked_select", lambda p, x, mask: p.masked_select(x, mask)),
    Op("masked_fill", lambda p, x, mask: x.masked_fill(mask, 1.0)),
    Op("masked_scatter", lambda p, x, mask, y: x.masked_scatter(mask, y)),
    Op(
        "multiplex",
        lambda p, x, y, rows: p.multiplex([x, y], (rows % 2).cast("int32")[:, None]),
        False,
    ),
    Op("shard_index", lambda p, index, n: p.shard_index(index[..., None], n, 4, 1), False),
    Op(
        "scatter",
        lambda p, x, order, y: p.scatter(x, order, y),
        lambda p, x, order, y: x.index_copy(0, order, y),
    ),
    Op("scatter[dim]", lambda p, x, index: p.scatter(x, 1, index, 1.0)),
    Op("scatter_add", lambda p, x, index, y: p.scatter_add(x, 0, index, y)),
    Op("scatter_reduce", lambda p, x, index, y: p.scatter_reduce(x, 1, index, y, "amax")),
    Op(
        "scatter_reduce[mean]",
        lambda p, x, index, y: p.scatter_reduce(x, 1, index, y, "mean", include_self=False),
    ),
    Op(
        "put_along_axis",
        lambda p, x, index, y: p.put_along_axis(x, index, y, 1, "add"),
        lambda p, x, index, y: x.scatter_add(1, index, y),
    ),
    Op(
        "scatter_nd_add",
        lambda p, x, rows, y: p.scatter_nd_add(x, rows[:, None], y),
        lambda p, x, rows, y: x.index_add(0, rows, y),
    ),
    Op(
        "scatter_nd",
        lambda p, flat_index, flat: p.scatter_nd(flat_index[:, None], flat, flat.shape),
        lambda p, flat_index, flat: p.zeros_like(flat).index_add_(0, flat_index, flat),
    ),
    Op("index_add", lambda p, x, rows, y: p.index_add(x, 1, rows, y)),
    Op(
        "index_fill",
        lambda p, x, rows: p.index_fill(x, rows, 0, 1.0),
        lambda p, x, rows: x.index_fill(0, rows, 1.0),
    ),
    Op("index_put", lambda p, x, index, index2, y: p.index_put(x, (index, index2), y, True)),
    Op(
        "slice_scatter",
        lambda p, x, y, n: p.slice_scatter(x, y[:, ::2], [1], [0], [n], [2]),
        lambda p, x, y, n: p.slice_scatter(x, y[:, ::2], 1, 0, n, 2),
    ),
    Op("select_scatter", lambda p, x, vector: p.select_scatter(x, vector, 1, 3)),
    Op("diagonal_scatter", lambda p, x, vector: p.diagonal_scatter(x, vector)),
    Op(
        "Tensor.fill_diagonal_tensor",
        lambda p, x, vector: x.fill_diagonal_tensor(vector),
        lambda p, x, vector: p.diagonal_scatter(x, vector),
    ),
    Op("fill_diagonal_", lambda p, x: x.clone().fill_diagonal_(1.0)),
]

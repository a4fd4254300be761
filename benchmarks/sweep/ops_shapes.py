"""Views, copies in another order, joining and splitting. A view is timed with a copy of it."""

from typing import Any

from benchmarks.sweep.table import Op


def _pairs(x: Any) -> Any:
    return x.reshape([-1, 2])


OPS = [
    Op("reshape", lambda p, x: x.T.reshape([-1])),
    Op("ravel", lambda p, x: p.ravel(x.T)),
    Op("flatten", lambda p, cube: p.flatten(cube.transpose(1, 2), 1)),
    Op("unflatten", lambda p, x: p.unflatten(x, 1, [10, -1]).clone()),
    Op("squeeze", lambda p, x: p.squeeze(x[None], 0).clone()),
    Op("unsqueeze", lambda p, x: p.unsqueeze(x, 1).clone()),
    Op("transpose", lambda p, x: p.transpose(x, 0, 1).contiguous()),
    Op("permute", lambda p, images: images.permute(0, 2, 3, 1).contiguous()),
    Op("swapaxes", lambda p, cube: p.swapaxes(cube, 0, 2).contiguous()),
    Op("swapdims", lambda p, cube: p.swapdims(cube, 0, 1).contiguous()),
    Op("t", lambda p, x: p.t(x).contiguous()),
    Op("moveaxis", lambda p, cube: p.moveaxis(cube, 0, 2).contiguous()),
    Op("diagonal", lambda p, cube: p.diagonal(cube, 1, 1, 2).contiguous()),
    Op(
        "slice",
        lambda p, x: p.slice(x, [1], [1], [-1]).contiguous(),
        lambda p, x: x[:, 1:-1].contiguous(),
    ),
    Op(
        "strided_slice",
        lambda p, x: p.strided_slice(x, [1], [0], [-1], [2]).contiguous(),
        lambda p, x: x[:, :-1:2].contiguous(),
    ),
    Op("narrow", lambda p, x, n: p.narrow(x, 1, 1, n - 2).contiguous()),
    Op("crop", lambda p, x: p.crop(x, [-1, -1], [1, 1]), lambda p, x: x[1:, 1:].contiguous()),
    Op("broadcast_to", lambda p, vector, n: p.broadcast_to(vector, [n, n]) + 1),
    Op("expand", lambda p, vector, n: vector[:, None].expand([n, n]) + 1),
    Op("expand_as", lambda p, vector, x: vector.expand_as(x) + 1),
    Op(
        "broadcast_tensors",
        lambda p, vector, x: p.add(*p.broadcast_tensors([vector, x])),
        lambda p, vector, x: p.add(*p.broadcast_tensors(vector, x)),
    ),
    Op("flip", lambda p, x: p.flip(x, [1])),
    Op("reverse", lambda p, x: p.reverse(x, [0]), lambda p, x: p.flip(x, [0])),
    Op("rot90", lambda p, x: p.rot90(x).contiguous()),
    Op("cast", lambda p, x: p.cast(x, p.int32), lambda p, x: x.to(p.int32)),
    Op("view", lambda p, x: x.view(p.int32).clone()),
    Op("view_as", lambda p, flat, x: flat.view_as(x).clone()),
    Op("as_strided", lambda p, x, n: p.as_strided(x, [n, n], [1, 2]).contiguous()),
    Op("unfold", lambda p, x: x.unfold(1, 8, 4).contiguous()),
    Op(
        "as_complex",
        lambda p, x: p.as_complex(_pairs(x)).clone(),
        lambda p, x: p.view_as_complex(_pairs(x)).clone(),
    ),
    Op("view_as_complex", lambda p, x: p.view_as_complex(_pairs(x)).clone()),
    Op("as_real", lambda p, z: p.as_real(z).clone(), lambda p, z: p.view_as_real(z).clone()),
    Op("view_as_real", lambda p, z: p.view_as_real(z).clone()),
    Op("atleast_1d", lambda p, x: p.atleast_1d(x).clone()),
    Op("atleast_2d", lambda p, flat: p.atleast_2d(flat).clone()),
    Op("atleast_3d", lambda p, x: p.atleast_3d(x).clone()),
    Op("concat", lambda p, x, y: p.concat([x, y], 1)),
    Op("cat", lambda p, x, y: p.cat([x, y])),
    Op("concatenate", lambda p, triples, triples2: p.concatenate([triples, triples2], 1)),
    Op("stack", lambda p, x, y: p.stack([x, y], 1)),
    Op("hstack", lambda p, x, y: p.hstack([x, y])),
    Op("vstack", lambda p, x, y: p.vstack([x, y])),
    Op("row_stack", lambda p, flat, flat2: p.row_stack([flat, flat2])),
    Op("dstack", lambda p, x, y: p.dstack([x, y])),
    Op("column_stack", lambda p, flat, flat2: p.column_stack([flat, flat2])),
    Op("block_diag", lambda p, x, y: p.block_diag([x, y]), lambda p, x, y: p.block_diag(x, y)),
    Op(
        "cartesian_prod",
        lambda p, vector, vector2: p.cartesian_prod([vector, vector2]),
        lambda p, vector, vector2: p.cartesian_prod(vector, vector2),
    ),
    Op("combinations", lambda p, vector: p.combinations(vector)),
    # These give copies in Paddle, and views in PyTorch.
    Op("split", lambda p, x: p.split(x, 4, 1), lambda p, x: [v.clone() for v in x.chunk(4, 1)]),
    Op("chunk", lambda p, x: p.chunk(x, 4), lambda p, x: [v.clone() for v in x.chunk(4)]),
    Op("tensor_split", lambda p, x: [v.contiguous() for v in p.tensor_split(x, 3, 1)]),
    Op("tensor_split[indices]", lambda p, x: [v.clone() for v in p.tensor_split(x, [99])]),
    Op("hsplit", lambda p, x: [v.contiguous() for v in p.hsplit(x, 2)]),
    Op("vsplit", lambda p, x: [v.clone() for v in p.vsplit(x, [99])]),
    Op("dsplit", lambda p, cube: [v.contiguous() for v in p.dsplit(cube, 2)]),
    Op(
        "Tensor.split_with_sizes",
        lambda p, x, n: [v.clone() for v in x.split_with_sizes([9, n - 9])],
    ),
    Op("unbind", lambda p, triples: [v.contiguous() for v in p.unbind(triples, 1)]),
    Op(
        "unstack",
        lambda p, triples: p.unstack(triples, 1),
        lambda p, triples: [v.contiguous() for v in p.unbind(triples, 1)],
    ),
    Op("tile", lambda p, x: p.tile(x, [1, 2])),
    Op("Tensor.repeat", lambda p, x: x.repeat(2, 1)),
    Op("repeat_interleave", lambda p, x: p.repeat_interleave(x, 2, 1)),
    Op("repeat_interleave[counts]", lambda p, x, rows: p.repeat_interleave(x, rows % 3, 0)),
    Op("roll", lambda p, x: p.roll(x, [3, 5], [0, 1])),
]

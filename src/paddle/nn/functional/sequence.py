"""Sequences of different lengths, and the paths of a beam search."""

from __future__ import annotations

from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, views
from oarlock.primitives.coordinates import agreed
from oarlock.primitives.reductions import reduce_max
from oarlock.primitives.stepping import Tensors, steps, types_of
from paddle._arguments import DTypeLike, as_dtype, as_size
from paddle._operator import operator

__all__ = ["gather_tree", "sequence_mask"]


@fused
def _below(places: Tensor, x: Tensor, dtype: dtypes.DType) -> Tensor:
    x = maps.cast(x, dtypes.float64 if x.dtype.kind == "f" else dtypes.int64)
    return maps.cast(maps.cast(places, x.dtype) < views.reshape(x, (*x._shape, 1)), dtype)


@operator(method=False)
def sequence_mask(
    x: Tensor,
    maxlen: int | Tensor | None = None,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor:
    """For each length in `x`, a row of `maxlen` elements, of which that many are 1.

    `maxlen` is the largest length if it is None or a negative number.
    """
    if x.dtype.kind not in "uif":
        raise ArgumentError(f"not defined for {x.dtype.label} tensors")
    count = -1 if maxlen is None else as_size(maxlen)
    if sizes.is_known(count) and count < 0:
        lengths = [views.flatten(maps.cast(x, dtypes.int64)), creation.full((1,), 0, dtypes.int64)]
        count = as_size(reduce_max(views.concat(lengths, 0), [0], False))
    return _below(creation.iota(count), views.stop_gradient(x), as_dtype(dtype))


def _step_back(states: Tensors, slices: Tensors, _: Tensors) -> tuple[Tensors, Tensors]:
    batch, width = states[0]._shape
    rows = views.reshape(creation.iota(batch), (batch, 1)) * width
    places = rows + indexing.checked_index(states[0], width, from_end=False)
    ids, parents = (indexing.take(views.flatten(x), places) for x in slices)
    return [parents], [ids]


@operator(method=False)
def gather_tree(ids: Tensor, parents: Tensor) -> Tensor:
    """The whole sequence of each final beam, from the tokens and parent beams of each step.

    All three are [time, batch, beams].
    """
    if ids.ndim != 3:
        raise ValueError(f"ids must have shape [time, batch, beams], got {ids.shape}")
    if ids.dtype.kind not in "iu" or parents.dtype.kind not in "iu":
        labels = f"{ids.dtype.label} and {parents.dtype.label}"
        raise ArgumentError(f"ids and parents must hold integers, got {labels}")
    parents = maps.cast(agreed(parents, parents._shape, ids._shape, "parents"), dtypes.int64)
    beams = views.broadcast_to(creation.iota(ids._shape[2]), ids._shape[1:])
    _, (paths,) = steps(_step_back, [beams], [ids, parents], [], types_of([ids], 1), reverse=True)
    return paths

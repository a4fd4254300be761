"""Attention in half precision as two primitives, for a GPU's library to run.

Their own kernels and their derivatives are those of the definition in `attention`, so they are
right on any device. Operands are [batch, length, heads, size]. A bias is 0-d if there is none, and
otherwise finite, with all the queries and keys.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import autograd, devices, dtypes, sizes, tape
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import attention as definition
from oarlock.primitives import maps, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import constant, iota

RUN = 8  # half-precision elements in 16 bytes, of which a head's size must be a multiple
_LARGEST_HEAD = 256
FEWEST_QUERIES = 64  # cuDNN compiles for each length, which would stall every step of decoding
_HIDDEN = -65504.0  # a library's running maximum is not safe from infinite or huge biases


def _defined(operands: Sequence[Tensor], scale: float, causal: bool, also: str = "") -> Any:
    q, k, v, bias = operands
    return definition.attention(q, k, v, bias if bias.ndim else None, scale, causal, 0.0, also)


def defined_with_logs(operands: Sequence[Tensor], scale: float, causal: bool) -> list[Tensor]:
    result, logs = _defined(operands, scale, causal, "log_totals")
    return [result, views.reshape(logs, (*logs._shape, 1))]


def _own(x: Tensor) -> Tensor:
    """`x` with a node of its own, so that derivatives by it are partial."""
    return maps.copy(x) if x._node else wrap(x._data, tape.Node(x._data))


def _pulled(
    operands: Sequence[Tensor], g: Tensor, scale: float, causal: bool, higher: bool
) -> list[Any]:
    with using(state.graph, grad=True):
        own = [_own(x) for x in operands[:3]]
        end = _defined([*own, operands[3]], scale, causal)._node
        nodes = [x._node for x in own]
        return autograd.gradients([(end, g)], nodes, retain=higher, create_graph=higher)


def _forward_types(q: Any, k: Any, v: Any, bias: Any, **_: Any) -> list[Any]:
    (batch, queries, heads, size), (_, keys, shared, _) = q.shape, k.shape
    if (
        sizes.shapes_differ(k.shape, (batch, keys, shared, size))
        or sizes.shapes_differ(v.shape[:3], k.shape[:3])
        or (bias.shape and sizes.shapes_differ(bias.shape[2:], (queries, keys)))
    ):
        shapes = ", ".join(str(list(x.shape)) for x in (q, k, v))
        raise ValueError(f"the shapes of query, key and value do not fit: {shapes}")
    logs = (batch, heads, queries, 1), np.dtype(np.float32)
    return [((batch, queries, heads, v.shape[3]), q.dtype), logs]


def _forward_kernel(*arrays: Any, scale: float, causal: bool) -> list[Any]:
    with using(None, grad=False):
        return [x._data for x in defined_with_logs(list(map(wrap, arrays)), scale, causal)]


def _backward_kernel(*arrays: Any, scale: float, causal: bool) -> list[Any]:
    *operands, g = map(wrap, arrays[:5])
    with using(None, grad=False):
        return [maps.copy(x)._data for x in _pulled(operands, g, scale, causal, higher=False)]


def _forward_rule(g: Any, out: Any, scale: float, causal: bool, *operands: Tensor) -> list[Any]:
    kept = map(views.stop_gradient, out)
    return [*_backward(*operands, g[0], *kept, scale=scale, causal=causal), None]


def _backward_rule(g: Any, scale: float, causal: bool, *operands: Tensor) -> Any:
    higher = state.grad
    with using(state.graph, grad=True):
        own = [maps.copy(x) if x._node else x for x in operands[:5]]
        ends = [x._node for x in _pulled(own[:4], own[4], scale, causal, higher=True)]
    seeds = [(end, seed) for end, seed in zip(ends, g) if end and seed is not None]
    found = autograd.gradients(seeds, [x._node for x in own], retain=True, create_graph=higher)
    return [*found, None, None]


_forward = Primitive("flash_attention", _forward_kernel, _forward_types, vjp=_forward_rule, arity=4)
"""The result, and the logarithms of the rows' totals, which carry no gradient."""

_backward = Primitive(
    "flash_attention_grad",
    _backward_kernel,
    lambda *operands, **_: [(x.shape, x.dtype) for x in operands[:3]],
    vjp=_backward_rule,
    arity=7,
)
"""Takes the operands of `_forward`, the result's gradient, and both results."""

_forward.portable = _backward.portable = True


def _as_bias(mask: Tensor, shape: Shape, causal: bool) -> tuple[Tensor, Tensor]:
    """A mask whose largest entry in each row is 0, and which rows see no key."""
    mask = definition.fitted_mask(views.stop_gradient(mask), shape)
    if mask.dtype.kind == "b":
        mask = where(mask, constant(0, dtypes.float32), -math.inf)
    mask = views.broadcast_to(maps.cast(mask, dtypes.float32), (*mask._shape[:2], *shape[2:]))
    if causal:
        mask = where(
            iota(shape[3]) <= views.reshape(iota(shape[2]), (shape[2], 1)), mask, -math.inf
        )
    peak = definition.peaks(mask)
    blind = peak == -math.inf
    bias = where(blind, 0, mask - peak)
    return where(bias < _HIDDEN, _HIDDEN, bias), blind


@fused
def _flash(scale: float, causal: bool, shape: Shape, mask: Tensor | None, *qkv: Tensor) -> Tensor:
    q, k, v = (views.broadcast_to(x, (shape[0], *x._shape[1:])) for x in qkv)
    if mask is None:
        return _forward(q, k, v, constant(0, q.dtype), scale=scale, causal=causal)[0]
    bias, blind = _as_bias(mask, shape, causal)
    result, _ = _forward(q, k, v, maps.cast(bias, q.dtype), scale=scale, causal=causal)
    return where(views.transpose(blind, (0, 2, 1, 3)), 0, result)


def _suits(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> bool:
    if not (q.dtype.is_half and devices.is_on_gpu(q)) or (mask is not None and mask._node):
        return False
    if not sizes.is_known((q._shape[2:], k._shape[2:], v._shape[2:])) or not k._shape[2]:
        return False
    if sizes.is_known(q._shape[1]) and q._shape[1] < FEWEST_QUERIES:
        return False
    return all(0 < x._shape[3] <= _LARGEST_HEAD and not x._shape[3] % RUN for x in (q, v))


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    scale: float | None,
    causal: bool,
    rate: float,
    also: str = "",
    drawn: tuple[Tensor, Tensor] | None = None,
) -> Any:
    """`attention.attention`, by these primitives where a GPU's library may take them."""
    if rate or also or not (scale is None or scale > 0) or not _suits(q, k, v, mask):
        return definition.attention(q, k, v, mask, scale, causal, rate, also, drawn)
    (batch,) = sizes.broadcast(q._shape[:1], k._shape[:1], v._shape[:1])
    _, queries, heads, size = q._shape
    shape = (batch, heads, queries, k._shape[1])
    return _flash(
        1 / math.sqrt(size) if scale is None else float(scale), causal, shape, mask, q, k, v
    )

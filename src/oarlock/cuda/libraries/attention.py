"""The primitives of `primitives.flash` on cuDNN, which counts heads before positions."""

from __future__ import annotations

from typing import Any

from oarlock.cuda.libraries import dnn
from oarlock.cuda.libraries.routines import Ints, Operand, Routine, dense, options
from oarlock.primitives.flash import RUN

_ORDER = (0, 1, 2, 3)


def _port(shape: Ints, dtype: str, strides: Ints | None = None) -> dnn.Port:
    """For [batch, length, heads, size]."""
    (b, s, h, d), steps = shape, strides or dense(shape, _ORDER)
    return dnn.Port((b, h, s, d), (steps[0], steps[2], steps[1], 1), dtype)


def _plain(shape: Ints, dtype: str) -> dnn.Port:
    return dnn.Port(tuple(shape), dense(shape, _ORDER), dtype)


def _strides_in_place(x: Operand) -> Ints | None:
    """If cuDNN can read it where it lies: in the usual order, perhaps with aligned gaps."""
    if x.strides is None or not x.aligned or x.strides[3] != 1:
        return None
    steps = list(x.strides)
    for axis in (2, 1, 0):
        least = steps[axis + 1] * x.shape[axis + 1]
        steps[axis] = steps[axis] if x.shape[axis] > 1 else least
        if steps[axis] < least or steps[axis] % RUN:
            return None
    return tuple(steps)


def _plan(
    device: int,
    operation: str,
    operands: tuple[Operand, ...],
    more: dict[str, dnn.Port],
    attributes: dict[str, Any],
    outputs: list[dnn.Port],
) -> Routine | None:
    """`more` describes the operands after the bias."""
    q, k, v, bias = operands[:4]
    dtype, keys = q.dtype.name, k.shape[1]
    if keys == 1 or (bias.shape and keys % RUN):
        return None
    strides = [_strides_in_place(x) for x in (q, k, v)]
    inputs: dict[str, dnn.Port | None] = {
        name: _port(x.shape, dtype, steps) for name, x, steps in zip("qkv", operands, strides)
    }
    inputs |= {"bias": _plain(bias.shape, dtype) if bias.shape else None, **more}
    copies: list[Ints | None] = [None if steps else _ORDER for steps in strides]
    for x in operands[3:]:
        order = _ORDER[: len(x.shape)]
        copies.append(None if x.is_dense(order) else order)
    request = dnn.Request(operation, (*inputs.items(),), (*attributes.items(),), (*outputs,))
    return dnn.plan(device, request, copies, [_ORDER] * len(outputs))


def _forward(device: int, *operands: Operand, scale: float, causal: bool) -> Routine | None:
    q, _, v, _ = operands
    batch, queries, heads, _ = q.shape
    result = _port((batch, queries, heads, v.shape[3]), q.dtype.name)
    outputs = [result, _plain((batch, heads, queries, 1), "float32")]
    attributes = {"generate_stats": True, "attn_scale": scale, "use_causal_mask": causal}
    return _plan(device, "sdpa", operands, {}, attributes, outputs)


def _backward(device: int, *operands: Operand, scale: float, causal: bool) -> Routine | None:
    g, _, logs = operands[4:]
    result = _port(g.shape, g.dtype.name)
    more = {"dO": result, "o": result, "stats": _plain(logs.shape, "float32")}
    attributes = {
        "attn_scale": scale,
        "use_causal_mask": causal,
        "use_deterministic_algorithm": options().deterministic,
    }
    outputs = [_port(x.shape, x.dtype.name) for x in operands[:3]]
    return _plan(device, "sdpa_backward", operands, more, attributes, outputs)


ROUTINES: dict[str, Any] = {"flash_attention": _forward, "flash_attention_grad": _backward}

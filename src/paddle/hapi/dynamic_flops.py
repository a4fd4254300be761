"""The arithmetic of a forward pass, by Paddle's conventions: a multiply-add counts once."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import paddle
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from paddle.hapi._inspection import print_table, watch
from paddle.hapi._structure import tensors_in
from paddle.hapi.model_summary import count
from paddle.nn import Layer
from paddle.static import Program

Rule = Callable[[Any, Tensor, Tensor], int]


def _convolution(layer: Any, x: Tensor, y: Tensor) -> int:
    terms = layer._in_channels // layer._groups * math.prod(layer.weight.shape[2:])
    return count([y]) * (terms + (layer.bias is not None))


def _adaptive_pool(layer: Any, x: Tensor, y: Tensor) -> int:
    return count([y]) * (math.prod(old // new for old, new in zip(x.shape, y.shape)) + 1)


def _ranks(pattern: str, rule: Rule) -> dict[str, Rule]:
    return {pattern.format(rank): rule for rank in (1, 2, 3)}


_RULES: dict[str, Rule] = {
    **_ranks("Conv{}D", _convolution),
    **_ranks("Conv{}DTranspose", _convolution),
    **_ranks("AvgPool{}D", lambda layer, x, y: count([y])),
    **_ranks("AdaptiveAvgPool{}D", _adaptive_pool),
    **_ranks("BatchNorm{}D", lambda layer, x, y: 2 * count([x])),
    **dict.fromkeys(("BatchNorm", "SyncBatchNorm"), lambda layer, x, y: 2 * count([x])),
    **dict.fromkeys(("ReLU", "ReLU6", "Dropout"), lambda layer, x, y: 0),
    "LeakyReLU": lambda layer, x, y: count([x]),
    "Linear": lambda layer, x, y: count([y]) * layer.weight.shape[0],
}


def _rule_for(layer: Layer) -> Rule | None:
    names = (kind.__name__ for kind in type(layer).__mro__ if kind.__module__.startswith("paddle."))
    return next((_RULES[name] for name in names if name in _RULES), None)


def _custom_count(function: Callable[..., Any], layer: Any, inputs: Any, output: Any) -> int:
    layer.total_ops = paddle.zeros([1], "int64")
    try:
        function(layer, inputs, output)
        return int(layer.total_ops)
    finally:
        del layer.total_ops


def flops(
    net: Layer,
    input_size: Sequence[int],
    custom_ops: Mapping[type, Callable[..., Any]] | None = None,
    print_detail: bool = False,
) -> int:
    """The operations in the convolutions, linear layers, batch norms and average pools of `net`.

    Work outside layers, and in other kinds of layer, counts as 0. `custom_ops` maps a class to a
    function `(layer, inputs, output)` that adds its count to `layer.total_ops`.
    """
    if isinstance(net, Program):
        raise NotImplementedError("flops: counts a Layer, not a Program")
    if not isinstance(net, Layer):
        raise TypeError(f"flops: net must be a Layer, got {type(net).__name__}")
    rows: list[list[Any]] = []
    uncounted: set[str] = set()

    def see(layer: Layer, inputs: Any, output: Any) -> None:
        x, y = tensors_in(inputs)[:1], tensors_in(output)[:1]
        if custom := (custom_ops or {}).get(type(layer)):
            operations = _custom_count(custom, layer, inputs, output)
        elif (rule := _rule_for(layer)) and y:
            operations = rule(layer, (x or y)[0], y[0])
        elif layer.sublayers():
            return
        else:
            operations = 0
            uncounted.add(type(layer).__name__)
        shapes = [list(found[0].shape) if found else [] for found in (x, y)]
        rows.append([layer.full_name(), *shapes, count(layer.parameters()), operations])

    with using(None, grad=False):
        example = paddle.zeros(input_size)
    watch(net, lambda: net(example), see)
    total = sum(row[-1] for row in rows)
    footer = [f"Not counted: {', '.join(sorted(uncounted))}"] if uncounted else []
    footer.append(f"Total Flops: {total}     Total Params: {count(net.parameters())}")
    if print_detail:
        print_table(["Layer Name", "Input Shape", "Output Shape", "Params", "Flops"], rows, footer)
    else:
        print(*footer, sep="\n")
    return total

"""Models and optimizers made ready for training in half precision."""

from __future__ import annotations

import functools
from typing import Any

import paddle
from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, writes
from paddle._arguments import DTypeLike, as_dtype
from paddle.amp import _policy


def _listed(given: Any, kind: Any, name: str) -> list[Any]:
    items = list(given) if isinstance(given, (list, tuple)) else [] if given is None else [given]
    for item in items:
        if not isinstance(item, kind):
            raise TypeError(f"decorate: {name} cannot hold a {type(item).__name__}")
    return items


def _to_cast(models: list[Any], excluded: list[Any]) -> list[Tensor]:
    """The float32 parameters of all layers but the norms and those inside an excluded one."""
    nn = paddle.nn
    norms = (nn.BatchNorm, nn.BatchNorm1D, nn.BatchNorm2D, nn.BatchNorm3D, nn.SyncBatchNorm)
    others = (nn.InstanceNorm1D, nn.InstanceNorm2D, nn.InstanceNorm3D, nn.LayerNorm)
    kinds = (*norms, *others, *(item for item in excluded if isinstance(item, type)))
    spared = [item for item in excluded if not isinstance(item, type)]
    spared += [
        part for model in models for part in model.sublayers(True) if isinstance(part, kinds)
    ]
    kept = {parameter for layer in spared for parameter in layer.parameters()}
    found = dict.fromkeys(parameter for model in models for parameter in model.parameters())
    return [p for p in found if p.dtype is dtypes.float32 and p not in kept]


def _saved_as(dtype: DType, state: dict[str, Tensor]) -> dict[str, Tensor]:
    with using(None, grad=False):
        for key, value in state.items():
            if value.dtype.kind == "f" and value.dtype is not dtype:
                state[key] = maps.cast(value, dtype)
                state[key].name = value.name
    return state


def decorate(
    models: Any,
    optimizers: Any = None,
    level: str = "O1",
    dtype: DTypeLike = "float16",
    master_weight: bool | None = None,
    save_dtype: DTypeLike = None,
    master_grad: bool = False,
    excluded_layers: Any = None,
) -> Any:
    """At level "O2", cast the models' parameters to `dtype` in place, but for norms and
    `excluded_layers` (layers or their classes). Returns `models`, or it with `optimizers`.

    Unless `master_weight` is False, the optimizers update float32 copies. With `master_grad`,
    gradients add up in float32. `save_dtype` is that of the tensors in a model's `state_dict`.
    """
    if level not in ("O1", "O2"):
        raise ValueError(f"decorate: level must be O1 or O2, got {level!r}")
    half = _policy.half_dtype("decorate", dtype)
    if level == "O2" and _policy.is_available():
        layers = _listed(models, paddle.nn.Layer, "models")
        trainers = _listed(optimizers, paddle.optimizer.Optimizer, "optimizers")
        excluded = _listed(excluded_layers, (paddle.nn.Layer, type), "excluded_layers")
        if save_dtype is not None and as_dtype(save_dtype).kind != "f":
            raise ValueError(f"decorate: save_dtype must be a float type, got {save_dtype!r}")
        with using(None, grad=False):
            for parameter in _to_cast(layers, excluded):
                parameter.grad = None
                writes.rebind(parameter, maps.cast(parameter, half))
                if master_grad and parameter._node:  # `register_hook` would keep the dtype
                    parameter._node.hooks = {"master_grad": maps.widened}
        for trainer in trainers:
            trainer._multi_precision = master_weight is not False
        for layer in layers if save_dtype is not None else ():
            layer.register_state_dict_hook(functools.partial(_saved_as, as_dtype(save_dtype)))
    return models if optimizers is None else (models, optimizers)


amp_decorate = decorate

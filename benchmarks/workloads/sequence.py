"""Training steps of recurrent networks, with a class for each position."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.libraries import PADDLE, TORCH, Library
from benchmarks.workloads.registry import Group, Step, normal, register

RECURRENT = Group(
    "Recurrent training steps",
    (PADDLE, TORCH),
    (PADDLE,),
    each_target=1.0,
    round_seconds=0.2,
    checked_calls=3,
    tolerance=2e-3,
)
_BATCH, _TIME, _INPUTS, _HIDDEN, _LAYERS, _CLASSES = 32, 64, 128, 256, 2, 50


def _prepare(kind: str, lib: Library) -> Step:
    nn, options = lib.api.nn, {"batch_first": True} if lib.is_torch else {}
    network = getattr(nn, kind)(_INPUTS, _HIDDEN, _LAYERS, **options)
    parameters = list(network.parameters())  # both have the same order and layouts
    for seed, parameter in enumerate(parameters):
        value = normal(*parameter.shape, seed=seed) * _HIDDEN**-0.5
        if lib.is_torch:
            parameter.detach().copy_(lib.tensor(value))
        else:
            parameter.set_value(value)
    head = lib.tensor(normal(_HIDDEN, _CLASSES))
    x = lib.tensor(normal(_BATCH, _TIME, _INPUTS))
    labels = lib.tensor(np.random.default_rng(0).integers(0, _CLASSES, _BATCH * _TIME))

    if lib.is_torch:
        optimizer = lib.api.optim.Adam(parameters, 1e-4, fused=True)
    else:
        optimizer = lib.api.optimizer.Adam(1e-4, parameters=parameters)

    def step() -> Any:
        loss = nn.functional.cross_entropy(network(x)[0].reshape([-1, _HIDDEN]) @ head, labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad() if lib.is_torch else optimizer.clear_grad()
        return loss

    return step


for _kind in ("LSTM", "GRU"):
    register(f"train_{_kind.lower()}", RECURRENT, partial(_prepare, _kind))

"""Callbacks, and the ones that every run gets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle.hapi.callbacks.base import Callback, CallbackList
from paddle.hapi.callbacks.progress import ProgBarLogger
from paddle.hapi.callbacks.steering import (
    EarlyStopping,
    LRScheduler,
    ModelCheckpoint,
    ReduceLROnPlateau,
)
from paddle.hapi.callbacks.trackers import VisualDL, WandbCallback


def config_callbacks(
    callbacks: Sequence[Callback] | Callback | None = None,
    model: Any = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    steps: int | None = None,
    log_freq: int = 2,
    verbose: int = 2,
    save_freq: int = 1,
    save_dir: str | None = None,
    metrics: list[str] | None = None,
    mode: str = "train",
) -> CallbackList:
    """`callbacks`, with a ProgBarLogger, a ModelCheckpoint and an LRScheduler if they lack one."""
    chosen: list[Any] = list(callbacks) if isinstance(callbacks, (list, tuple)) else [callbacks]
    chosen = [callback for callback in chosen if callback is not None]

    def lacks(kind: type) -> bool:
        return not any(isinstance(callback, kind) for callback in chosen)

    if verbose and lacks(ProgBarLogger):
        chosen.insert(0, ProgBarLogger(log_freq, verbose))
    if lacks(ModelCheckpoint):
        chosen.append(ModelCheckpoint(save_freq, save_dir))
    if lacks(LRScheduler):
        chosen.append(LRScheduler())
    for callback in chosen:
        if isinstance(callback, EarlyStopping):
            callback.save_dir = save_dir
    names = [] if mode == "test" else metrics or []
    together = CallbackList(chosen)
    together.set_model(model)
    together.set_params(
        {
            "batch_size": batch_size,
            "epochs": epochs,
            "steps": steps,
            "verbose": verbose,
            "metrics": names,
        }
    )
    return together

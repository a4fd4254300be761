"""Joining what the ranks make of their shares of a dataset."""

from __future__ import annotations

from typing import Any

import paddle
from oarlock.core.tensor import Tensor
from paddle import distributed
from paddle.io import DistributedBatchSampler


class Joiner:
    """For one pass over `batches`. Unless they are one rank's share, it changes nothing."""

    def __init__(self, batches: Any = None) -> None:
        sampler = getattr(batches, "batch_sampler", None)
        self._left: int | None = None  # samples; after them, the sampler repeats some
        ranks = distributed.get_world_size()
        if isinstance(sampler, DistributedBatchSampler) and sampler.nranks == ranks > 1:
            distributed.init_parallel_env()
            self._left = sampler.total_size if sampler.shuffle else len(sampler.dataset)

    def __call__(self, fields: list[Any]) -> list[Any]:
        """Each tensor with all ranks' rows. One without axes is averaged."""
        if self._left is None:
            return fields
        everyone: list[Any] = []
        distributed.all_gather_object(everyone, fields)
        joined = list(map(self._join, fields, zip(*everyone)))
        rows = (len(field) for field in joined if isinstance(field, Tensor) and field.ndim)
        self._left -= next(rows, 0)
        return joined

    def _join(self, own: Any, parts: tuple[Any, ...]) -> Any:
        if not isinstance(own, Tensor):
            return own
        if not own.ndim:
            return paddle.stack(parts).astype("float64").mean().astype(own.dtype)
        whole, rows = paddle.concat(parts), len(parts[0]) * len(parts)
        return whole[: self._left] if rows - len(parts) < (self._left or 0) < rows else whole

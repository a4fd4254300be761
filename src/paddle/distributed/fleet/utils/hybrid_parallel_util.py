"""Averaging gradients by hand."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from oarlock.core.tensor import Tensor
from paddle.distributed._channel import refuse_in_graph
from paddle.distributed._reducer import Reducer
from paddle.distributed.communication.group import resolved

_BUCKET = 128 << 20


def fused_allreduce_gradients(parameter_list: Iterable[Tensor], hcg: Any) -> None:
    """Average the parameters' gradients over the ranks, as after passes under `no_sync`."""
    name = "fused_allreduce_gradients"
    group = resolved(name, hcg and hcg.get_data_parallel_group())
    if group.nranks > 1:
        refuse_in_graph(name)
        Reducer(group._gradients, lambda: parameter_list, (_BUCKET, _BUCKET)).reduce_now()

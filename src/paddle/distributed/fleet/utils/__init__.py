"""Aids to training."""

from paddle.autograd.recompute import recompute
from paddle.distributed.fleet.utils import hybrid_parallel_util

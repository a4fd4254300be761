"""Data parallelism in which each rank keeps only a share of the training state."""

from paddle.distributed.sharding.group_sharded import (
    group_sharded_parallel,
    save_group_sharded_model,
)

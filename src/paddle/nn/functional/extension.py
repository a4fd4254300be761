"""The path under which Paddle keeps these functions."""

from paddle.nn.functional.sequence import gather_tree, sequence_mask
from paddle.nn.functional.vision import temporal_shift

__all__ = ["gather_tree", "sequence_mask", "temporal_shift"]

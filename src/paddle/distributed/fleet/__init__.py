"""Paddle's front end for distributed training, in its collective mode with data parallelism."""

from paddle.distributed.fleet import utils
from paddle.distributed.fleet._collective import *
from paddle.distributed.fleet._strategy import DistributedStrategy

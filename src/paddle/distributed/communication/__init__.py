"""Collectives, and messages between two ranks."""

from paddle.distributed.communication._tasks import wait
from paddle.distributed.communication.movement import *
from paddle.distributed.communication.objects import *
from paddle.distributed.communication.pairs import *
from paddle.distributed.communication.reduction import *

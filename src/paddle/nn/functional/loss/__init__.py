"""Losses."""

from paddle._operator import export
from paddle.nn.functional.loss.alignment import *
from paddle.nn.functional.loss.binary import *
from paddle.nn.functional.loss.classes import *
from paddle.nn.functional.loss.hierarchical import *
from paddle.nn.functional.loss.margins import *
from paddle.nn.functional.loss.regression import *

export(globals())

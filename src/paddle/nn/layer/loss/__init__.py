"""Losses as layers."""

from paddle._operator import export
from paddle.nn.layer.loss.classes import *
from paddle.nn.layer.loss.hierarchical import *
from paddle.nn.layer.loss.margins import *
from paddle.nn.layer.loss.regression import *

export(globals())

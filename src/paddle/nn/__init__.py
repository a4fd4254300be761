"""Layers, their parameters, and the functions that they compute."""

from paddle.nn import functional, initializer, layer
from paddle.nn.clip import *
from paddle.nn.decode import *
from paddle.nn.layer import *
from paddle.nn.parameter import Parameter

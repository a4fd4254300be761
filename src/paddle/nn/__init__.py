"""Layers, their parameters, and the functions that they compute."""

from paddle.nn import functional, init, initializer, layer, modules, utils
from paddle.nn.clip import *
from paddle.nn.decode import *
from paddle.nn.layer import *
from paddle.nn.layer import loss
from paddle.nn.parameter import Parameter
from paddle.nn.utils import spectral_norm

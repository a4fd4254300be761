"""Activation functions."""

from paddle._operator import export
from paddle.nn.functional.activation.gates import *
from paddle.nn.functional.activation.rectifiers import *
from paddle.nn.functional.activation.smooth import *
from paddle.nn.functional.activation.softmaxes import *
from paddle.nn.functional.activation.softmaxes import _log_probabilities, _shifted
from paddle.tensor.math.unary import sigmoid, tanh, tanh_

export(globals())

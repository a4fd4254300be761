"""What the layers compute, as functions without state."""

from paddle.nn.functional.activation import *
from paddle.nn.functional.common import *
from paddle.nn.functional.input import *
from paddle.nn.functional.loss import *
from paddle.nn.functional.norm import *
from paddle.tensor.math.unary import sigmoid, tanh

"""Arithmetic, elementary functions and reductions."""

from paddle._operator import export
from paddle.tensor.math.binary import *
from paddle.tensor.math.floats import *
from paddle.tensor.math.integers import *
from paddle.tensor.math.reduction import *
from paddle.tensor.math.scan import *
from paddle.tensor.math.special import *
from paddle.tensor.math.unary import *

export(globals())

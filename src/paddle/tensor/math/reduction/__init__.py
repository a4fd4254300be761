"""What combines the elements along axes: sums, extremes, differences and integrals."""

from paddle._operator import export
from paddle.tensor.math.reduction.calculus import *
from paddle.tensor.math.reduction.folds import *

export(globals())

"""Products, norms and factorisations."""

from paddle._operator import export
from paddle.tensor.linalg.factorisations import *
from paddle.tensor.linalg.norms import *
from paddle.tensor.linalg.products import *

_ONLY_IN_LINALG = {"matrix_norm", "pinv", "solve", "svd", "vector_norm"}

export(globals(), leave_out=_ONLY_IN_LINALG)

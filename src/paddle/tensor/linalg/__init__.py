"""Products, norms and factorisations."""

from paddle._operator import exported
from paddle.tensor.linalg.factorisations import *
from paddle.tensor.linalg.norms import *
from paddle.tensor.linalg.products import *

_ONLY_IN_LINALG = {"matrix_norm", "pinv", "solve", "svd", "vector_norm"}

__all__ = [name for name in exported(globals()) if name not in _ONLY_IN_LINALG]

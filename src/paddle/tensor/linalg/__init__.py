"""Products, norms and factorisations."""

from paddle._operator import exported
from paddle.tensor.linalg.products import *

__all__ = exported(globals())

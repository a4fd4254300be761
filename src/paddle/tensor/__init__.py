"""The functions on tensors. Most are Tensor methods too."""

from paddle._operator import export
from paddle.tensor import _methods
from paddle.tensor.attribute import *
from paddle.tensor.creation import *
from paddle.tensor.einsum import *
from paddle.tensor.linalg import *
from paddle.tensor.logic import *
from paddle.tensor.manipulation import *
from paddle.tensor.math import *
from paddle.tensor.random import *
from paddle.tensor.random_state import *
from paddle.tensor.search import *
from paddle.tensor.stat import *
from paddle.tensor.to_string import *

_methods.install()

export(globals())

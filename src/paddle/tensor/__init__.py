"""The functions on tensors. Most are Tensor methods too."""

import sys as _sys
import types as _types

from paddle._operator import export
from paddle.tensor import _methods
from paddle.tensor import creation as _creation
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


class _CallableModule(_types.ModuleType):
    """`paddle.tensor` is also a function, the same as `as_tensor`."""

    __call__ = staticmethod(_creation.as_tensor)


_sys.modules[__name__].__class__ = _CallableModule
_methods.install()

export(globals())

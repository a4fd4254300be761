"""Rearranging, joining, gathering and scattering."""

import importlib
from typing import Any

from oarlock.core.tensor import Tensor
from paddle._operator import export
from paddle.tensor.manipulation.assembly import *
from paddle.tensor.manipulation.gather import *
from paddle.tensor.manipulation.joining import *
from paddle.tensor.manipulation.put_along import *
from paddle.tensor.manipulation.regions import *
from paddle.tensor.manipulation.scatter import *
from paddle.tensor.manipulation.shapes import *
from paddle.tensor.manipulation.strided import *


def tolist(x: Tensor) -> Any:
    """The elements as nested lists of Python numbers."""
    return x.tolist()


def __getattr__(name: str) -> Any:
    """What Paddle keeps in this module, and Oarlock with another family."""
    if name in ("fill_", "zero_"):
        return getattr(Tensor, name)
    if name in ("tensordot", "unique", "unique_consecutive"):
        return getattr(importlib.import_module("paddle.tensor"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


export(globals(), leave_out={"fill_diagonal_", "fill_diagonal_tensor", "fill_diagonal_tensor_"})

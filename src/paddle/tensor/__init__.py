"""The functions on tensors. Most are Tensor methods too."""

import sys as _sys
import types as _types
import typing as _typing

from paddle._operator import export
from paddle.tensor import _methods
from paddle.tensor import creation as _creation
from paddle.tensor.attribute import *
from paddle.tensor.compat_softmax import *
from paddle.tensor.creation import *
from paddle.tensor.einsum import *
from paddle.tensor.linalg import *
from paddle.tensor.logic import *
from paddle.tensor.manipulation import *
from paddle.tensor.math import *
from paddle.tensor.random import *
from paddle.tensor.random_state import *
from paddle.tensor.search import *
from paddle.tensor.stat import *  # type: ignore[assignment]
from paddle.tensor.to_string import *


class _CallableModule(_types.ModuleType):
    """`paddle.tensor` is also a function, the same as `as_tensor`."""

    __call__ = staticmethod(_creation.as_tensor)


_sys.modules[__name__].__class__ = _CallableModule
_methods.install()
export(globals())

# Paddle has these here, and not at the top level.
from paddle.tensor.array import (  # noqa: E402
    array_length,
    array_read,
    array_write,
    create_array,
    tensor_array_to_tensor,
)

# Paddle files some functions under other families than ours: each family gives them all.
_FAMILIES = [
    _sys.modules[f"{__name__}.{family}"]
    for family in "attribute creation linalg logic manipulation math random search stat".split()  # noqa: SIM905
]


def __getattr__(name: str) -> _typing.Any:
    for namespace in (globals(), *map(vars, _FAMILIES)):
        if (
            name[:1] != "_"
            and isinstance(found := namespace.get(name), _types.FunctionType)
            and found.__module__.startswith(__name__)
        ):
            return namespace[name]
    raise AttributeError(f"paddle.tensor has no function {name!r}")


for _family in _FAMILIES:
    vars(_family)["__getattr__"] = __getattr__

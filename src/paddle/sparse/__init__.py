"""Sparse tensors, in coordinate (COO) and compressed row (CSR) form.

Time and memory follow the number of stored values. Values that are stored at one place add up.
All but the members of dense tensors loads on first use.
"""

import importlib as _importlib
import typing as _typing

from paddle.sparse import _dense

if _typing.TYPE_CHECKING:
    from paddle.sparse.binary import *
    from paddle.sparse.creation import *
    from paddle.sparse.multiary import *
    from paddle.sparse.unary import *

_NAMES = {
    "creation": "sparse_coo_tensor sparse_csr_tensor",
    "unary": "abs asin asinh atan atanh cast coalesce deg2rad expm1 isnan log1p neg pca_lowrank "
    "pow rad2deg reshape sin sinh slice sqrt square sum tan tanh transpose",
    "binary": "add divide is_same_shape mask_as masked_matmul matmul multiply mv subtract",
    "multiary": "addmm",
    "nn": "",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}

__all__ = list(_MODULES)


def __getattr__(name: str) -> _typing.Any:
    if name in _NAMES:
        return _importlib.import_module(f"{__name__}.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(__getattr__(_MODULES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_NAMES, *_MODULES})


def _CooTensor(*parts: _typing.Any) -> _typing.Any:
    """Pickles name this for both forms, so it keeps its name and its arguments."""
    return __getattr__("creation").restore(*parts)


_dense.install()

"""The initializers as functions that fill a tensor, under PyTorch's names.

They keep Paddle's fans, so a matrix is [in, out]. They return None, or in a Program the value.
"""

from __future__ import annotations

from oarlock.core.dtypes import DType
from oarlock.core.errors import AssertedError
from oarlock.core.sizes import Shape
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from paddle.nn.initializer import (
    Constant,
    Dirac,
    Initializer,
    KaimingNormal,
    KaimingUniform,
    Normal,
    Orthogonal,
    TruncatedNormal,
    Uniform,
    XavierNormal,
    XavierUniform,
)
from paddle.nn.initializer import calculate_gain as calculate_gain
from paddle.nn.initializer.initializer import fans
from paddle.tensor.creation import eye


class _Eye(Initializer):
    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        if len(shape) != 2:
            raise AssertedError(f"eye_: needs a matrix, got shape {list(shape)}")
        return eye(shape[0], shape[1], dtype)


def _fill(tensor: Tensor, initializer: Initializer) -> Tensor | None:
    initializer(tensor)
    return None if state.graph is None or state.graph.aliasing else tensor


def _calculate_fan_in_and_fan_out(var: Tensor) -> tuple[int, int]:
    return fans(var._shape)


def constant_(tensor: Tensor, val: float) -> Tensor | None:
    """Every element becomes `val`."""
    return _fill(tensor, Constant(val))


def ones_(tensor: Tensor) -> Tensor | None:
    """Every element becomes 1."""
    return _fill(tensor, Constant(1))


def zeros_(tensor: Tensor) -> Tensor | None:
    """Every element becomes 0."""
    return _fill(tensor, Constant(0))


def eye_(tensor: Tensor) -> Tensor | None:
    """A matrix gets 1 on its diagonal, and 0 elsewhere."""
    return _fill(tensor, _Eye())


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor | None:
    """Apply `initializer.Dirac`."""
    return _fill(tensor, Dirac(groups))


def orthogonal_(tensor: Tensor, gain: float = 1) -> Tensor | None:
    """Apply `initializer.Orthogonal`."""
    return _fill(tensor, Orthogonal(gain))


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0) -> Tensor | None:
    """Uniform between `a` and `b`."""
    return _fill(tensor, Uniform(a, b))


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0) -> Tensor | None:
    """Normal with the given mean and standard deviation."""
    return _fill(tensor, Normal(mean, std))


def trunc_normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0
) -> Tensor | None:
    """Normal, but only between `a` and `b`."""
    return _fill(tensor, TruncatedNormal(mean, std, a, b))


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, fan_in: float | None = None, fan_out: float | None = None
) -> Tensor | None:
    """Apply `initializer.XavierUniform`."""
    return _fill(tensor, XavierUniform(fan_in, fan_out, gain))


def xavier_normal_(
    tensor: Tensor, gain: float = 1.0, fan_in: float | None = None, fan_out: float | None = None
) -> Tensor | None:
    """Apply `initializer.XavierNormal`."""
    return _fill(tensor, XavierNormal(fan_in, fan_out, gain))


def kaiming_uniform_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Tensor | None:
    """Apply `initializer.KaimingUniform`, with the negative slope `a`."""
    return _fill(tensor, KaimingUniform(None, a, nonlinearity, mode))


def kaiming_normal_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Tensor | None:
    """Apply `initializer.KaimingNormal`, with the negative slope `a`."""
    return _fill(tensor, KaimingNormal(None, a, nonlinearity, mode))

"""Complex tensors from real ones."""

from __future__ import annotations

from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import (
    arithmetic,
    elementary,
    maps,
)
from paddle._operator import export, operator


@operator(method=False)
def complex(
    real: Tensor, imag: Tensor, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """`real + imag * 1j`."""
    return arithmetic.make_complex(real, imag)


@fused
def _cartesian(radius: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    radius, angle = (maps.widened(maps.floating(part)) for part in maps.promote(radius, angle))
    return radius * elementary.cos(angle), radius * elementary.sin(angle)


@operator
def polar(
    abs: Tensor, angle: Tensor, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """`abs * exp(angle * 1j)`."""
    return arithmetic.make_complex(*_cartesian(abs, angle))


export(globals())

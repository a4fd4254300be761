"""Further rules of `primitives`, for linear algebra and Fourier transforms."""

from __future__ import annotations

from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.formats.model import Value
from oarlock.graph.ir import Var
from paddle._export.builder import Builder, typed
from paddle._export.primitives import rule


@rule("svd")
def _svd(b: Builder, out: list[Var], x: Var, full: bool) -> list[Value]:
    return b.several("svd", [x], out, full_matrices=bool(full))


@rule("qr")
def _qr(b: Builder, out: list[Var], x: Var, full: bool) -> list[Value]:
    return b.several("qr", [x], out, mode="complete" if full else "reduced")


@rule("eigh")
def _eigh(b: Builder, out: list[Var], x: Var, upper: bool) -> list[Value]:
    return b.several("eigh", [x], out, UPLO="U" if upper else "L")


@rule("eigvalsh")
def _eigvalsh(b: Builder, out: Var, x: Var, upper: bool) -> Value:
    return _eigh(b, [out, x], x, upper)[0]


@rule("svdvals")
def _svdvals(b: Builder, out: Var, x: Var) -> Value:
    (*lead, rows, columns), count = x.shape, out.shape[-1]
    left, right = (typed((*lead, *pair), x.dtype) for pair in ((rows, count), (count, columns)))
    return b.several("svd", [x], [left, out, right], full_matrices=False)[1]


@rule("cholesky")
def _cholesky(b: Builder, out: Var, x: Var) -> Value:
    return b.emit("cholesky", [x], out, upper=False)


def _system(b: Builder, out: Var, x: Var, y: Var) -> list[Value]:
    return [b.expand(x, (*out.shape[:-2], *x.shape[-2:])), b.expand(y, out.shape)]


@rule("solve")
def _solve(b: Builder, out: Var, x: Var, y: Var) -> Value:
    return b.emit("solve", _system(b, out, x, y), out)


@rule("triangular_solve")
def _triangular_solve(b: Builder, out: Var, x: Var, y: Var, upper: bool, unit: bool) -> Value:
    attributes = {"upper": bool(upper), "transpose": False, "unitriangular": bool(unit)}
    return b.emit("triangular_solve", _system(b, out, x, y), out, **attributes)


def _transform(axes: Any, inverse: bool, power: float) -> dict[str, Any]:
    scaling = ("backward", "ortho", "forward")[int(2 * (1 - power if inverse else power))]
    return {"axes": list(axes), "normalization": scaling, "forward": not inverse}


@rule("fft")
def _fft(b: Builder, out: Var, x: Var, **how: Any) -> Value:
    return b.emit("fft_c2c", [b.cast(x, dtypes.of(out.dtype))], out, **_transform(**how))


@rule("rfft")
def _rfft(b: Builder, out: Var, x: Var, **how: Any) -> Value:
    return b.emit("fft_r2c", [x], out, **_transform(**how), onesided=True)


@rule("irfft")
def _irfft(b: Builder, out: Var, x: Var, length: Any, **how: Any) -> Value | None:
    if not sizes.is_known(length):
        return None
    return b.emit("fft_c2r", [x], out, **_transform(**how), last_dim_size=int(length))

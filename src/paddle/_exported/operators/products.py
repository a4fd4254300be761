"""Products, linear algebra and Fourier transforms."""

from __future__ import annotations

from typing import Any

import paddle
from oarlock.core.tensor import Tensor
from paddle import fft, linalg, signal
from paddle._exported.registry import forward, operation

_PAIR, _TRIPLE = "Tensor Tensor", "Tensor Tensor Tensor"

for _name in ("bmm", "dot", "mv", "kron"):
    forward(_name, getattr(paddle, _name), operands=_PAIR)
for _name in ("det", "slogdet", "svdvals", "multi_dot", "eig", "eigvals"):
    forward(_name, getattr(linalg, _name))

forward("matmul", paddle.matmul, "transpose_x transpose_y", _PAIR)
forward("addmm", paddle.addmm, "beta alpha", _TRIPLE)
forward("baddbmm", paddle.baddbmm, "beta alpha", _TRIPLE)
forward("cross", paddle.cross, "axis", _PAIR)
forward("einsum", lambda parts, equation: paddle.einsum(equation, *parts), "equation")
forward("inverse", linalg.inv)
forward("solve", linalg.solve, operands=_PAIR)
forward("cholesky", linalg.cholesky, "upper")
forward("cholesky_solve", linalg.cholesky_solve, "upper", _PAIR)
forward("triangular_solve", linalg.triangular_solve, "upper transpose unitriangular", _PAIR)
forward("matrix_power", linalg.matrix_power, "n")
forward("eigh", linalg.eigh, "UPLO")
forward("eigvalsh", linalg.eigvalsh, "uplo")
forward("svd", linalg.svd, "full_matrices")
forward("lu", lambda x, pivot: linalg.lu(x, pivot, True), "pivot")
forward("lu_unpack", linalg.lu_unpack, "unpack_ludata unpack_pivots", _PAIR)
forward("lu_solve", linalg.lu_solve, "trans", _TRIPLE)
forward("lstsq", linalg.lstsq, "driver", "Tensor Tensor Number")
forward("matrix_rank_tol", linalg.matrix_rank, "hermitian", _PAIR)
forward("frame", signal.frame, "frame_length hop_length axis")
forward("overlap_add", signal.overlap_add, "hop_length axis")


@operation("matrix_rank")
def _rank(x: Tensor, *, tol: float, use_default_tol: bool, hermitian: bool) -> Tensor:
    return linalg.matrix_rank(x, None if use_default_tol else tol, hermitian)


@operation("matrix_rank_atol_rtol")
def _rank_within(x: Tensor, atol: Tensor, rtol: Tensor | None, *, hermitian: bool) -> Tensor:
    return linalg.matrix_rank(x, None, hermitian, atol, rtol)


@operation("stft")
def _stft(
    x: Tensor, window: Tensor, *, n_fft: int, hop_length: int, normalized: bool, onesided: bool
) -> Tensor:
    return signal.stft(x, n_fft, hop_length, None, window, False, "reflect", normalized, onesided)


@operation("qr")
def _qr(x: Tensor, *, mode: str) -> tuple[Tensor, ...]:
    return tuple(linalg.qr(x, "reduced" if mode == "r" else mode))


@operation("fft_c2c")
def _complex_fft(x: Tensor, *, axes: list[int], normalization: str, forward: bool) -> Tensor:
    return (fft.fftn if forward else fft.ifftn)(x, None, axes, normalization)


@operation("fft_r2c")
def _real_fft(x: Tensor, *, axes: Any, normalization: str, forward: bool, onesided: bool) -> Tensor:
    if onesided:
        return (fft.rfftn if forward else fft.ihfftn)(x, None, axes, normalization)
    return _complex_fft(x, axes=axes, normalization=normalization, forward=forward)


@operation("fft_c2r")
def _fft_to_real(
    x: Tensor, *, axes: list[int], normalization: str, forward: bool, last_dim_size: int = 0
) -> Tensor:
    if len(axes) > 1:
        x = _complex_fft(x, axes=axes[:-1], normalization=normalization, forward=forward)
    return (fft.hfft if forward else fft.irfft)(x, last_dim_size or None, axes[-1], normalization)

"""The product of float8 matrices."""

from __future__ import annotations

import math
from collections.abc import Callable

from oarlock.core import dtypes
from oarlock.core.errors import ArgumentError
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, elementary, maps, views
from paddle._arguments import DTypeLike, as_operand
from paddle._operator import export, operator
from paddle.tensor.linalg.products import matmul

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "identity": lambda x: x,
    "relu": arithmetic.relu,
    "gelu": lambda x: x * 0.5 * (1 + elementary.erf(x * math.sqrt(0.5))),
}


@fused
def _finish(product: Tensor, scale: Tensor, bias: Tensor, act: str, dtype: dtypes.DType) -> Tensor:
    return maps.cast(_ACTIVATIONS[act](product * scale + bias), dtype)


@operator(method=False)
def fp8_fp8_half_gemm_fused(
    x: Tensor,
    y: Tensor,
    transpose_x: bool = False,
    transpose_y: bool = False,
    bias: Tensor | None = None,
    scale: float = 1.0,
    output_dtype: DTypeLike = "float16",
    act: str = "identity",
    name: str | None = None,
) -> Tensor:
    """`act(scale * matmul(x, y) + bias)` for float8 operands, computed in float32.

    `act` is "identity", "relu" or "gelu", and `output_dtype` is float16 or bfloat16.
    """
    if not {x.dtype, y.dtype} <= {dtypes.float8_e4m3fn, dtypes.float8_e5m2}:
        raise ArgumentError(f"needs float8 tensors, got {x.dtype.label} and {y.dtype.label}")
    if (dtype := dtypes.convert(output_dtype)) not in (dtypes.float16, dtypes.bfloat16):
        raise ValueError(f"output_dtype must be float16 or bfloat16, got {dtype.label}")
    if act not in _ACTIVATIONS:
        raise ValueError(f"act must be one of {[*_ACTIVATIONS]}, got {act!r}")
    a, b, factor, added = (
        as_operand(value, dtypes.float32) for value in (x, y, scale, 0 if bias is None else bias)
    )
    product = matmul(a, b, transpose_x, transpose_y)
    return _finish(product, factor, views.broadcast_to(added, product._shape), act, dtype)


export(globals())

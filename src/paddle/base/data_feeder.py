"""Checks of arguments for functions that build Programs. As in Paddle, eager mode skips them."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from oarlock.core import dtypes
from oarlock.core.state import quiet
from oarlock.core.tensor import Tensor
from paddle._arguments import DTypeLike
from paddle.framework.framework import in_dynamic_mode


def convert_dtype(dtype: DTypeLike) -> str:
    """A dtype's name in NumPy, where "uint16" stands for bfloat16."""
    found = dtypes.convert(dtype)
    return "uint16" if found is dtypes.bfloat16 else found.label


def convert_float_to_uint16(data: np.ndarray, data_format: str = "NCHW") -> np.ndarray:
    """The bfloat16 bits of the values, cut short rather than rounded. The layout plays no part."""
    bits = quiet().run(np.array, data, np.float32).view(np.uint32)
    return np.asarray(bits >> 16, np.uint16)


def convert_uint16_to_float(data: np.ndarray) -> np.ndarray:
    """The float32 values that these bfloat16 bits stand for."""
    return np.asarray(np.asarray(data, np.uint32) << 16).view(np.float32)


def check_type(
    input: Any, input_name: str, expected_type: Any, op_name: str, extra_message: str = ""
) -> None:
    if not in_dynamic_mode() and not isinstance(input, expected_type):
        problem = f"{input_name} must be {expected_type}, got {type(input).__name__}"
        raise TypeError(f"{op_name}: {problem}. {extra_message}".rstrip(". "))


def check_dtype(
    input_dtype: DTypeLike,
    input_name: str,
    expected_dtype: Collection[str],
    op_name: str,
    extra_message: str = "",
) -> None:
    if not in_dynamic_mode() and (label := convert_dtype(input_dtype)) not in expected_dtype:
        problem = f"the dtype of {input_name} must be one of {expected_dtype}, got {label}"
        raise TypeError(f"{op_name}: {problem}. {extra_message}".rstrip(". "))


def check_variable_and_dtype(
    input: Any,
    input_name: str,
    expected_dtype: Collection[str],
    op_name: str,
    extra_message: str = "",
) -> None:
    if not in_dynamic_mode():
        check_type(input, input_name, Tensor, op_name, extra_message)
        check_dtype(input.dtype, input_name, expected_dtype, op_name, extra_message)


def check_shape(
    shape: Any,
    op_name: str,
    expected_shape_type: Any = (list, tuple, Tensor),
    expected_element_type: Any = (int, Tensor),
    expected_tensor_dtype: Collection[str] = ("int32", "int64"),
) -> None:
    """Check that `shape` is an integer tensor, or a sequence of integers and such tensors."""
    if in_dynamic_mode():
        return
    check_type(shape, "shape", expected_shape_type, op_name)
    for size in [shape] if isinstance(shape, Tensor) else shape:
        if size is not shape and expected_element_type is not None:
            check_type(size, "a size", expected_element_type, op_name)
        if isinstance(size, Tensor) and expected_tensor_dtype is not None:
            check_dtype(size.dtype, "shape", expected_tensor_dtype, op_name)

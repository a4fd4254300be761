"""NumPy arrays as test cases hold them, where uint16 stands for bfloat16."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Arrays = dict[str, np.ndarray]


def convert_float_to_uint16(float_list: ArrayLike, data_format: str = "NCHW") -> np.ndarray:
    """The bfloat16 bits of the values, cut short rather than rounded, as Paddle's tests expect.

    The conversion is elementwise, so both layouts give the same result.
    """
    if data_format not in ("NCHW", "NHWC"):
        raise ValueError(f"convert_float_to_uint16: unknown data_format {data_format!r}")
    words = np.array(float_list, np.float32).view(np.uint32)
    words >>= 16
    return words.astype(np.uint16)


def convert_uint16_to_float(in_list: ArrayLike) -> np.ndarray:
    """The float32 values that these bfloat16 bits stand for."""
    words = np.array(in_list, np.uint32)
    words <<= 16
    return words.view(np.float32)


def is_differentiable(array: np.ndarray) -> bool:
    return array.dtype == np.uint16 or np.issubdtype(array.dtype, np.inexact)


def to_double(array: np.ndarray) -> np.ndarray:
    """A copy in 64-bit precision; integers and booleans come back as they are."""
    if not is_differentiable(array):
        return array
    numbers = convert_uint16_to_float(array) if array.dtype == np.uint16 else array
    return numbers.astype(np.result_type(numbers, np.float64))


def to_dtype(values: ArrayLike, dtype: np.dtype) -> np.ndarray:
    numbers = to_double(np.asarray(values))
    return convert_float_to_uint16(numbers) if dtype == np.uint16 else numbers.astype(dtype)


def entries(slot: str, content: Any) -> Arrays:
    """The named arrays in one slot of a case's `inputs` or `outputs`."""
    if content is None:
        return {}
    if is_list_slot(content):
        return {name: np.asarray(array) for name, array in content}
    if isinstance(content, tuple) and len(content) == 2 and isinstance(content[1], list):
        raise NotImplementedError(f"op_test: {slot} is a LoD tensor, which is not supported")
    return {slot: np.asarray(content)}


def is_list_slot(content: Any) -> bool:
    """Whether a slot holds (name, array) pairs instead of one array."""
    return isinstance(content, list) and all(
        isinstance(item, (tuple, list)) and len(item) == 2 and isinstance(item[0], str)
        for item in content
    )


def named_arrays(slots: Mapping[str, Any]) -> Arrays:
    return {name: a for slot, held in slots.items() for name, a in entries(slot, held).items()}

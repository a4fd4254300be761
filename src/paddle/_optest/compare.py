"""How close a result has to be to its reference."""

from collections.abc import Collection

import numpy as np

from .arrays import is_differentiable, to_double

# By the result's dtype; uint16 is bfloat16.
_OUTPUT_TOLERANCE = {"uint16": 1e-2, "float16": 1e-3, "float32": 1e-5, "complex64": 1e-5}
_GRADIENT_TOLERANCE = {"uint16": 4e-2, "float16": 1e-2, "float32": 5e-3, "complex64": 5e-3}
_DOUBLE_OUTPUT_TOLERANCE = 1e-9
_DOUBLE_GRADIENT_TOLERANCE = 1e-6
_GRADIENT_NOISE = 1e-7


def assert_dtype(
    label: str, actual: np.ndarray, expected: np.ndarray, input_dtypes: Collection[np.dtype]
) -> None:
    """The dtypes agree, or the reference was worked out more precisely than the inputs' type."""
    if actual.dtype == expected.dtype or expected.size == 0:  # NumPy's empty default is float64
        return
    is_wider = to_double(actual).dtype.kind == expected.dtype.kind and (
        expected.itemsize > actual.itemsize
    )
    if not (is_wider and actual.dtype in input_dtypes):
        raise AssertionError(f"{label} has dtype {actual.dtype}, expected {expected.dtype}")


def assert_output(
    label: str,
    actual: np.ndarray,
    expected: np.ndarray,
    atol: float | None,
    rtol: float | None,
    equal_nan: bool,
) -> None:
    _assert_shape(label, actual, expected)
    if not is_differentiable(actual) and not atol and not rtol:
        np.testing.assert_array_equal(actual, expected, err_msg=label)
        return
    usual = _OUTPUT_TOLERANCE.get(actual.dtype.name, _DOUBLE_OUTPUT_TOLERANCE)
    np.testing.assert_allclose(
        to_double(actual),
        to_double(expected),
        rtol=usual if rtol is None else rtol,
        atol=usual if atol is None else atol,
        equal_nan=equal_nan,
        err_msg=label,
    )


def assert_gradient(
    label: str,
    actual: np.ndarray,
    expected: np.ndarray,
    max_relative_error: float | None,
    atol: float | None,
) -> None:
    """An error is relative to its element, or to the mean magnitude where that is larger."""
    _assert_shape(label, actual, expected)
    if max_relative_error is None:
        max_relative_error = _GRADIENT_TOLERANCE.get(actual.dtype.name, _DOUBLE_GRADIENT_TOLERANCE)
    got, want = to_double(actual).ravel(), to_double(expected).ravel()
    finite = np.isfinite(want)
    sizes = np.where(finite, np.abs(want), 0)
    allowed = max_relative_error * np.maximum(sizes, sizes.sum() / max(sizes.size, 1))
    allowed += _GRADIENT_NOISE if atol is None else atol
    with np.errstate(invalid="ignore"):
        wrong = np.flatnonzero(~((got == want) | (np.abs(got - want) <= allowed)))
    if wrong.size:
        first = wrong[0]
        index = [int(i) for i in np.unravel_index(first, actual.shape)]
        raise AssertionError(
            f"{label} is wrong in {wrong.size} of {got.size} elements: at {index} it is "
            f"{got[first]}, expected {want[first]} (max_relative_error={max_relative_error})"
        )


def _assert_shape(label: str, actual: np.ndarray, expected: np.ndarray) -> None:
    if actual.shape != expected.shape:
        raise AssertionError(f"{label} has shape {actual.shape}, expected {expected.shape}")

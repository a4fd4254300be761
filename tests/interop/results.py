"""Results as plain data, and how two of them differ."""

from numbers import Number

import numpy as np

import paddle

# PaddlePaddle keeps many an operator's numbers in 32 bits, even for operands of 64.
TOLERANCE = {"float16": 4e-3, "bfloat16": 3e-2, "float64": 1e-6, "complex128": 1e-6}


def plain(value):
    """Nested results, with a dict of the dtype and the elements in place of each tensor."""
    if isinstance(value, paddle.Tensor):
        dtype = str(value.dtype).removeprefix("paddle.")
        array = np.array(value.numpy())
        if dtype == "bfloat16":
            array = (array.astype("uint32") << 16).view("float32")
        return {"dtype": dtype, "shape": str(list(value.shape)), "elements": array}
    if isinstance(value, paddle.dtype):
        return str(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value


def brief(array):
    return np.array2string(array.ravel(), precision=7, threshold=10, max_line_width=200)


def array_difference(ours, theirs, tolerance):
    if ours.shape != theirs.shape:
        return f"shape {list(ours.shape)}, PaddlePaddle {list(theirs.shape)}"
    if ours.dtype.kind in "fc":
        with np.errstate(all="ignore"):
            scale = np.abs(ours[np.isfinite(ours)]).max(initial=0.01)
            same = np.isclose(ours, theirs, tolerance, tolerance * scale, equal_nan=True)
    else:
        same = np.asarray(ours == theirs)
    if same.all():
        return None
    return (
        f"{np.sum(~same)} of {same.size} differ, from {np.argwhere(~same)[0].tolist()}: "
        f"{brief(ours[~same])}, PaddlePaddle {brief(theirs[~same])}"
    )


def differences(ours, theirs, factor=1, where="result", dtype="float32"):
    """A line for each place where two plain results differ, with `factor` on the tolerance."""
    if isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys():
        for key in ours:
            inner = where if key == "elements" else f"{where}.{key}"
            label = str(ours.get("dtype", dtype))
            yield from differences(ours[key], theirs[key], factor, inner, label)
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs)):
            yield from differences(*pair, factor, f"{where}[{index}]")
    elif all(isinstance(x, (np.ndarray, np.generic, Number)) for x in (ours, theirs)):
        tolerance = TOLERANCE.get(dtype, 3e-5) * factor
        if found := array_difference(np.asarray(ours), np.asarray(theirs), tolerance):
            yield f"{where}: {found}"
    elif type(ours) is not type(theirs) or isinstance(ours, (list, dict)) or ours != theirs:
        yield f"{where}: {ours!r:.200}, PaddlePaddle {theirs!r:.200}"

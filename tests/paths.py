"""Ways to run one function: on NumPy or compiled, eagerly or as a Program."""

import sys
from contextlib import contextmanager

import numpy as np

import paddle
from oarlock.core.state import settings


@contextmanager
def path(compiled):
    """Send everything, whatever its size, to compiled kernels or to NumPy."""
    before = settings.compile_primitive, settings.compile_graph
    settings.compile_primitive = settings.compile_graph = 0 if compiled else sys.maxsize
    try:
        yield
    finally:
        settings.compile_primitive, settings.compile_graph = before


@contextmanager
def program():
    """Static mode, with a fresh Program."""
    made = paddle.static.Program()
    paddle.enable_static()
    try:
        with paddle.static.program_guard(made):
            yield made
    finally:
        paddle.disable_static()


def values(x):
    """A tensor's or fetched array's elements, with bfloat16 as float32."""
    array = x if isinstance(x, np.ndarray) else x.numpy()
    return (array.astype("uint32") << 16).view("float32") if array.dtype == np.uint16 else array

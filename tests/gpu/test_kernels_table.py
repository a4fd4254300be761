"""The operator table on the emitted CUDA kernels, which must also compile for real cards."""

import random

import pytest

import paddle
from gpu.kernels import compile_calls, on_numpy, own_kernels
from operators.table import LARGE
from operators.test_table import (
    assert_close,
    check_against_reference,
    draw,
    dtypes_of,
    eager,
    results_and_gradients,
    rows,
    usual_dtype,
)
from paths import program


@rows(one_in=90)
def test_values_and_gradients(row):
    dtype = usual_dtype(row)
    with on_numpy():
        feeds = [[x.numpy() for x in draw(row, case, dtype, LARGE)] for case in row.cases]
        wanted = [eager(row, case, LARGE) for case in row.cases]
    with own_kernels() as calls, program() as main:
        feed, fetched = {}, []
        for number, (case, arrays) in enumerate(zip(row.cases, feeds)):
            own = {f"x{number}_{index}": array for index, array in enumerate(arrays)}
            inputs = [paddle.static.data(name, a.shape, a.dtype) for name, a in own.items()]
            fetched.append(results_and_gradients(row, case, inputs, paddle.static.gradients))
            feed |= own
        found = iter(paddle.static.Executor().run(main, feed, [x for xs in fetched for x in xs]))
    for number, results in enumerate(wanted):
        for want in results:
            assert_close(next(found), want, row, dtype, f"case {number}")
    compile_calls(calls)


@pytest.mark.slow
@rows(lambda row: len(dtypes_of(row)) > 1)
def test_eager_values_in_another_dtype(row):
    """Half types come up most, since a GPU uses them most."""
    others = [dtype for dtype in dtypes_of(row) if dtype != usual_dtype(row)]
    weights = [4 if "float16" in dtype else 0.01 if "complex" in dtype else 1 for dtype in others]
    (dtype,) = random.Random(row.name).choices(others, weights)
    with own_kernels() as calls:
        check_against_reference(row, dtype, LARGE)
    compile_calls(calls)

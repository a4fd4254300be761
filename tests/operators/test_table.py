"""The checks that every row of the operator table goes through; with ROWS=FAMILY, those alone."""

import dataclasses
import importlib
import os
import zlib
from pathlib import Path

import numpy as np
import pytest

import paddle
from operators.table import DTYPES, EMPTY, LARGE, SMALL, Case, Dice
from paths import path, program, values

ROWS = [
    row
    for file in sorted(Path(__file__).parent.glob(f"rows_{os.environ.get('ROWS', '*')}.py"))
    for row in importlib.import_module(f"operators.{file.stem}").ROWS
]
TOLERANCE = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 1e-5, "complex64": 1e-5}


def rows(condition=lambda row: True, one_in=1):
    """With `one_in`, all but that share of them are slow."""
    chosen = [
        pytest.param(
            row,
            id=row.name,
            marks=[pytest.mark.slow] * (zlib.crc32(row.name.encode()) % one_in > 0),
        )
        for row in ROWS
        if condition(row)
    ]
    return pytest.mark.parametrize("row", chosen)


def dtypes_of(row):
    return [dtype for kind in row.kinds for dtype in DTYPES[kind]]


def usual_dtype(row):
    return "float32" if "f" in row.kinds else dtypes_of(row)[-1]


def label(tensor):
    return str(tensor.dtype).removeprefix("paddle.")


def draw(row, case, dtype, sizes):
    rng = np.random.default_rng(zlib.crc32(row.name.encode()))
    return [spec.draw(rng, dtype, sizes) for spec in case.specs]


def wide(tensor):
    array = values(tensor)
    return array.astype({"f": "float64", "c": "complex128"}.get(array.dtype.kind, array.dtype))


def expected_dtype(row, dtype, want):
    if dtype in row.dtypes:
        return row.dtypes[dtype]
    exact, double = "int" in dtype or dtype == "bool", dtype in ("float64", "complex128")
    if want.dtype.kind == "f":
        return "float32" if exact or dtype == "complex64" else "float64" if double else dtype
    if want.dtype.kind == "c":
        return "complex128" if double else "complex64"
    return "bool" if want.dtype == bool else want.dtype.name


def assert_close(got, want, row, dtype, where):
    tolerance = TOLERANCE.get(dtype, 1e-5 if "int" in dtype or dtype == "bool" else 1e-11)
    tolerance *= row.tolerance
    got, want = values(got), values(want)
    assert got.shape == want.shape, where
    scale = np.abs(want[np.isfinite(want)].astype("complex128")).max(initial=0)
    if got.dtype.kind in "fc":
        np.testing.assert_allclose(got, want, tolerance, tolerance * scale, err_msg=where)
    else:
        np.testing.assert_array_equal(got, want, err_msg=where)


def check_against_reference(row, dtype, sizes, arrange=lambda tensor: tensor):
    for number, case in enumerate(row.cases):
        tensors = [arrange(tensor) for tensor in draw(row, case, dtype, sizes)]
        before = [wide(tensor) for tensor in tensors]
        with np.errstate(all="ignore"):
            wanted = case.call(row.reference, [array.copy() for array in before])
        results = case.call(row.function, tensors)
        where = f"case {number} in {dtype}"
        for got, want in zip(results, map(np.asarray, wanted), strict=True):
            assert label(got) == expected_dtype(row, dtype, want), where
            assert_close(got, want, row, dtype, where)
        for tensor, array in zip(tensors, before):
            np.testing.assert_array_equal(wide(tensor), array, err_msg=f"{where}: operand changed")


def scattered(tensor):
    """The same elements, neither contiguous nor in order in memory."""
    return paddle.stack([tensor.T, tensor.T], -1)[..., 1].T


@rows()
def test_values_in_every_dtype(row):
    for dtype in dtypes_of(row):
        check_against_reference(row, dtype, SMALL)


@rows(lambda row: row.vary)
def test_values_with_random_arguments(row):
    dice = Dice(row.name)
    varied = dataclasses.replace(row, cases=[row.vary(dice) for _ in range(12)])
    check_against_reference(varied, usual_dtype(row), SMALL)


@rows()
def test_values_of_non_contiguous_operands(row):
    check_against_reference(row, usual_dtype(row), SMALL, scattered)


@rows(lambda row: row.empty)
@pytest.mark.filterwarnings("ignore::RuntimeWarning:numpy", "ignore::RuntimeWarning:operators")
def test_values_of_zero_size_operands(row):
    check_against_reference(row, usual_dtype(row), EMPTY)


@rows(one_in=3)
def test_compiled_values(row):
    with path(compiled=True):
        check_against_reference(row, usual_dtype(row), LARGE)


@pytest.mark.slow
@rows()
def test_compiled_values_in_every_dtype_and_layout(row):
    with path(compiled=True):
        for dtype in dtypes_of(row):
            check_against_reference(row, dtype, LARGE)
        check_against_reference(row, usual_dtype(row), LARGE, scattered)


def like(rng, shape, dtype):
    parts = rng.uniform(0.5, 1.5, (2, *shape))
    return paddle.to_tensor(parts[0] + 1j * parts[1] if "complex" in dtype else parts[0], dtype)


def inexact(tensors):
    return [tensor for tensor in tensors if tensor.is_floating_point() or tensor.is_complex()]


def inner(tensors, weights):
    """A real number that depends on every element."""
    return sum((tensor * weight.conj()).real().sum() for tensor, weight in zip(tensors, weights))


def gradients(outputs, inputs, weights=None):
    found = paddle.grad(outputs, inputs, weights, create_graph=True, allow_unused=True)
    return [paddle.zeros_like(x) if g is None else g for g, x in zip(found, inputs)]


def leaves(case, tensors):
    """The operands that are under test, made to carry gradients."""
    chosen = [tensor for spec, tensor in zip(case.specs, tensors) if spec.dtype is None]
    for tensor in chosen:
        tensor.stop_gradient = False
    return chosen


def check_derivatives(row, case, dtype, where, step=1e-6):
    """First and second derivatives along a random direction, against central differences."""
    rng = np.random.default_rng(0)
    point = draw(row, case, dtype, SMALL)
    directions = [like(rng, x.shape, dtype) for x in leaves(case, point)]
    weights = [like(rng, y.shape, label(y)) for y in inexact(case.call(row.function, point))]
    probes = [like(rng, x.shape, dtype) for x in directions]

    def evaluate(distance):
        moves = iter(directions)
        moved = [
            x.detach() + distance * next(moves) if spec.dtype is None else x
            for spec, x in zip(case.specs, point)
        ]
        inputs = leaves(case, moved)
        outputs = inexact(case.call(row.function, moved))
        # The weights depend on the outputs, so that each rule is differentiated in its `g` too.
        loss = inner([y + 0.25 * y * y for y in outputs], weights)
        return inputs, loss, inner(gradients(loss, inputs), probes)

    inputs, *scalars = evaluate(0)
    for order, (here, ahead, behind) in enumerate(
        zip(scalars, evaluate(step)[1:], evaluate(-step)[1:]), 1
    ):
        slope = float(inner(gradients(here, inputs), directions))
        estimate = float(ahead - behind) / (2 * step)
        close = pytest.approx(estimate, rel=1e-5 * row.tolerance, abs=1e-6 * row.tolerance)
        assert slope == close, f"{where}, order {order}"


@rows(lambda row: row.differentiable)
def test_derivatives_to_second_order(row):
    for dtype in {"float64", "complex128"}.intersection(dtypes_of(row)):
        for number, case in enumerate(row.cases):
            check_derivatives(row, case, dtype, f"case {number} in {dtype}")


def results_and_gradients(row, case, tensors, differentiate):
    inputs = leaves(case, tensors) if row.differentiable else []
    results = case.call(row.function, tensors)
    if inputs:
        loss = sum((y * y).real().sum() for y in inexact(results))
        found = differentiate(loss, inputs)
        results += [paddle.zeros_like(x) if g is None else g for g, x in zip(found, inputs)]
    return results


def eager(row, case, sizes):
    tensors = draw(row, case, usual_dtype(row), sizes)
    with path(compiled=False):
        return results_and_gradients(row, case, tensors, gradients)


def check_program(row, all_sizes):
    dtype = usual_dtype(row)
    for number, case in enumerate(row.cases):
        examples = draw(row, case, dtype, all_sizes[0])
        with program() as main:
            inputs = []
            for index, (spec, x) in enumerate(zip(case.specs, examples)):
                shape = [-1 if s == "m" and row.unknown else n for s, n in zip(spec.shape, x.shape)]
                inputs.append(paddle.static.data(f"x{index}", shape, x.dtype))
            fetched = results_and_gradients(row, case, inputs, paddle.static.gradients)
        for sizes in all_sizes if row.unknown else all_sizes[:1]:
            feed = {f"x{i}": x.numpy() for i, x in enumerate(draw(row, case, dtype, sizes))}
            results = paddle.static.Executor().run(main, feed, fetched)
            for value, got, want in zip(fetched, results, eager(row, case, sizes), strict=True):
                assert value.dtype == want.dtype
                assert all(a in (-1, b) for a, b in zip(value.shape, want.shape, strict=True))
                assert_close(got, want, row, dtype, f"case {number} with {sizes}")


@rows()
def test_program_equals_eager(row):
    check_program(row, [SMALL, SMALL | {"m": 1}, *[EMPTY] * row.empty])


@pytest.mark.slow
@rows()
def test_traced_function_equals_eager(row):
    """The second call makes "m" symbolic, and the third reuses that trace for a size of 1."""
    for number, case in enumerate(row.cases):

        def function(*tensors, case=case):
            return case.call(row.function, tensors)

        compiled = paddle.jit.to_static(function)
        traced = dataclasses.replace(row, call=lambda *tensors, f=compiled: f(*tensors))
        for sizes in (SMALL, SMALL | {"m": 2}, SMALL | {"m": 1})[: 1 + 2 * row.unknown]:
            tensors = draw(row, case, usual_dtype(row), sizes)
            results = results_and_gradients(traced, Case(*case.specs), tensors, gradients)
            for got, want in zip(results, eager(row, case, sizes), strict=True):
                assert got.dtype == want.dtype
                assert_close(got, want, row, usual_dtype(row), f"case {number} with {sizes}")


@rows(one_in=5)
def test_compiled_program_equals_eager(row):
    with path(compiled=True):
        check_program(row, [LARGE])


@pytest.mark.slow
@rows(lambda row: row.differentiable)
def test_compiled_eager_gradients(row):
    def first_order(loss, inputs):
        return paddle.grad(loss, inputs, allow_unused=True)

    for number, case in enumerate(row.cases):
        with path(compiled=True):
            tensors = draw(row, case, usual_dtype(row), LARGE)
            results = results_and_gradients(row, case, tensors, first_order)
        for got, want in zip(results, eager(row, case, LARGE), strict=True):
            assert_close(got, want, row, usual_dtype(row), f"case {number}")


@pytest.mark.slow
@rows(lambda row: row.unknown)
def test_replayed_plans(row):
    """The second size is recorded, and the third replays that record."""
    with path(compiled=True):
        check_program(row, [LARGE | {"m": m} for m in (19, 17, 18)])


@rows(lambda row: "f" in row.kinds)
def test_aliasing(row):
    for case in row.cases:
        tensors = draw(row, case, "float32", SMALL)
        results = case.call(row.function, tensors)
        before = [result.numpy() for result in results]
        for tensor in tensors:
            tensor[...] = 1 if tensor.dtype == paddle.bool else 77
        for result, array in zip(results, before):
            assert np.array_equal(result.numpy(), array, equal_nan=True) != row.aliases


@rows(lambda row: row.errors)
def test_errors_name_the_operator(row):
    for case, error in row.errors:
        tensors = draw(row, case, "float32", SMALL)
        name = row.name.rpartition(".")[2].partition("[")[0]
        with pytest.raises(error, match=f"^{name}: "):
            case.call(row.function, tensors)
        with pytest.raises(error), program() as main:
            inputs = [paddle.static.data(f"x{i}", x.shape, x.dtype) for i, x in enumerate(tensors)]
            feed = {f"x{i}": x for i, x in enumerate(tensors)}
            paddle.static.Executor().run(main, feed, case.call(row.function, inputs))

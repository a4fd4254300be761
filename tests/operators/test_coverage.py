"""Every operator is tested, and every in-place twin agrees with its operator."""

import re
from pathlib import Path

import numpy as np

import paddle
from operators.table import SMALL
from operators.test_table import ROWS, assert_close, draw, leaves, rows, usual_dtype


def test_every_operator_has_a_row_or_is_called_by_another_test():
    tests = "".join(file.read_text() for file in Path(__file__).parents[1].rglob("test_*.py"))
    tested = {row.name.rpartition(".")[2].partition("[")[0] for row in ROWS}
    tested.update(re.findall(r"\.(\w+)\b", tests))
    functions = (getattr(paddle.tensor, name) for name in paddle.tensor.__all__)
    names = {f.__name__ for f in functions if hasattr(f, "operator_renames")}
    assert {name for name in names - tested if name.removesuffix("_") not in tested} == set()


# `where_` writes into its second operand, and takes no numbers.
@rows(lambda row: not row.call and row.name != "where" and hasattr(paddle.Tensor, f"{row.name}_"))
def test_in_place_twin(row):
    def run(case, function):
        tensors = draw(row, case, dtype, SMALL)
        inputs = leaves(case, tensors) if row.differentiable else []
        operands = [tensor.clone() for tensor in tensors]
        target = operands[0]
        (result,) = case.call(function, operands)
        found = paddle.grad((result * result).real(), inputs, allow_unused=True) if inputs else []
        return target, result, [g for g in found if g is not None]

    dtype = usual_dtype(row)
    for number, case in enumerate(row.cases):
        before, want, want_gradients = run(case, row.function)
        if not (row.aliases or np.array_equal(before.shape, want.shape)):
            continue  # the result does not fit the first operand
        target, got, got_gradients = run(case, getattr(paddle.Tensor, f"{row.name}_"))
        assert got is target
        for a, b in zip([got, *got_gradients], [want, *want_gradients], strict=True):
            assert_close(a, b, row, dtype, f"case {number}")

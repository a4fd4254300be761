"""The operator test harness passes what is right, fails what is wrong, and counts truly."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest

import paddle
from paddle import _optest as op_test

X = np.random.default_rng(0).uniform(0.5, 2, (3, 4))
Y = np.random.default_rng(1).uniform(0.5, 2, (3, 4))


def case(python_api, inputs, outputs, **fields):
    made = op_test.OpTest()
    vars(made).update(python_api=python_api, inputs=inputs, outputs=outputs, **fields)
    return made


def unary(function, expected, x=X, **fields):
    return case(function, {"X": x}, {"Out": expected}, **fields)


def square_with_half_the_gradient(x):
    constant = x * 1
    constant.stop_gradient = True
    return x * constant


def only_in_static_mode(wrong, right):
    return lambda x: right(x) if paddle.in_dynamic_mode() else wrong(x)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_a_right_operator_passes(dtype):
    x, y = ((a + 1j * b if "complex" in dtype else a).astype(dtype) for a, b in [(X, Y), (Y, X)])
    product = case(paddle.multiply, {"X": x, "Y": y}, {"Out": x * y})
    product.check_output(check_pir=True, check_prim_pir=True)
    product.check_grad(["X", "Y"], "Out", check_prim_pir=True)
    with pytest.raises(AssertionError):
        case(paddle.multiply, {"X": x, "Y": y}, {"Out": x + y}).check_output()


@pytest.mark.parametrize(
    "expected, complaint",
    [
        (np.exp(X) * (1 + 1e-7), "eager output Out"),
        (np.exp(X)[None], "has shape"),
        (np.exp(X).astype("float32"), "has dtype"),
        (np.where(X > 1, np.nan, np.exp(X)), "eager output Out"),
    ],
)
def test_a_wrong_output_is_caught(expected, complaint):
    with pytest.raises(AssertionError, match=complaint):
        unary(paddle.exp, expected).check_output()


def test_a_wrong_gradient_is_caught():
    square = unary(square_with_half_the_gradient, X * X)
    square.check_output()
    with pytest.raises(AssertionError, match="eager gradient of X is wrong in 12 of 12"):
        square.check_grad(["X"], "Out")
    square.check_grad(["X"], "Out", max_relative_error=0.6)


def test_a_misplaced_gradient_is_caught():
    def flip_with_the_gradient_unflipped(x):
        return (paddle.flip(x, [0]) - x).detach() + x

    with pytest.raises(AssertionError, match="gradient of X"):
        unary(flip_with_the_gradient_unflipped, X[::-1]).check_grad(["X"], "Out")


def test_faults_of_static_mode_alone_are_caught():
    with pytest.raises(AssertionError, match="static output Out"):
        unary(only_in_static_mode(paddle.sin, paddle.exp), np.exp(X)).check_output()
    square = unary(only_in_static_mode(square_with_half_the_gradient, paddle.square), X * X)
    with pytest.raises(AssertionError, match="static gradient of X"):
        square.check_grad(["X"], "Out")
    assert paddle.in_dynamic_mode()


def test_a_wrong_decomposition_is_caught(monkeypatch):
    monkeypatch.setattr(paddle.decomposition, "decompose", lambda _, values: [values[0] * 2])
    exp = unary(paddle.exp, np.exp(X))
    exp.check_output()
    with pytest.raises(AssertionError, match="decomposed output Out"):
        exp.check_output(check_prim_pir=True)
    with pytest.raises(AssertionError, match="decomposed gradient of X"):
        exp.check_grad(["X"], "Out", check_prim_pir=True)


@pytest.mark.parametrize(
    "expected, option",
    [
        (X + 1e-3, {"atol": 2e-3}),
        (X * 1.001, {"rtol": 2e-3}),
        (X + 1, {"no_check_set": ["Out"]}),
    ],
)
def test_output_options_loosen_the_check(expected, option):
    identity = unary(lambda x: x * 1, expected)
    identity.check_output(**option)
    with pytest.raises(AssertionError):
        identity.check_output()


def test_nan_matches_only_on_request():
    nan = unary(paddle.exp, X * np.nan, X * np.nan)
    nan.check_output(equal_nan=True)
    with pytest.raises(AssertionError):
        nan.check_output()


def test_large_integers_are_compared_exactly():
    big = np.array([2**60], "int64")
    with pytest.raises(AssertionError):
        unary(lambda x: x + x, 2 * big + 1, big).check_output()


def test_user_defined_gradients():
    square = unary(paddle.square, X * X)
    square.check_grad(["X"], "Out", user_defined_grads=[2 * X / X.size])
    square.check_grad(["X"], "Out", user_defined_grads=[2 * X * Y], user_defined_grad_outputs=[Y])
    square.check_grad(["X"], "Out", user_defined_grad_outputs=[Y])
    with pytest.raises(AssertionError, match="gradient of X"):
        square.check_grad(["X"], "Out", user_defined_grads=[2 * X], user_defined_grad_outputs=[Y])


def test_numeric_grad_delta_is_the_step():
    with pytest.raises(AssertionError, match="gradient of X"):
        unary(paddle.exp, np.exp(X)).check_grad(["X"], "Out", numeric_grad_delta=0.5)


def test_no_grad_set_stops_gradients():
    seen = set()

    def multiply(x, y):
        seen.add((x.stop_gradient, y.stop_gradient))
        return x * y

    product = case(multiply, {"X": X, "Y": Y}, {"Out": X * Y})
    product.check_grad(["X"], "Out", no_grad_set={"Y"})
    assert seen == {(True, True), (False, True)}
    with pytest.raises(ValueError, match="'Y' is not an input that takes a gradient"):
        product.check_grad(["Y"], "Out", no_grad_set={"Y"})


@pytest.mark.parametrize(
    "function, inputs, attrs, expected",
    [
        (paddle.sum, {"X": X}, {"keep_dim": True, "dim": [1]}, X.sum(1, keepdims=True)),
        (paddle.sum, {"X": X}, {"dim": [0], "reduce_all": True}, X.sum()),
        (paddle.subtract, {"Y": Y, "X": X}, {"axis": -1, "use_onednn": False}, X - Y),
        (paddle.transpose, {"X": X}, {"axis": [1, 0]}, X.T),
        (paddle.concat, {"X": [("a", X), ("b", Y)]}, {"axis": 1}, np.hstack([X, Y])),
        (lambda first, power: first**power, {"X": X}, {"factor": 3.0}, X**3),
        (lambda x: x * 3, {"X": X}, {"held_by_the_wrapper": 3}, X * 3),
        (
            paddle.reshape,
            {"X": X, "ShapeTensor": np.array([2, 6], "int32")},
            {"shape": [12]},
            X.reshape(2, 6),
        ),
    ],
)
def test_kernel_names_find_their_parameters(function, inputs, attrs, expected):
    case(function, inputs, {"Out": expected, "XShape": X}, attrs=attrs).check_output()
    with pytest.raises(AssertionError, match="output Out"):
        case(function, inputs, {"Out": expected + 1}, attrs=attrs).check_output()


def test_op_type_serves_where_python_api_is_missing_or_partial():
    case(None, {"X": X, "Y": Y}, {"Out": X + Y}, op_type="elementwise_add").check_output()
    axes = [X[0], X[1], X[:, 0].copy()]
    grids = np.meshgrid(*axes, indexing="ij")
    mesh = case(
        lambda x: paddle.meshgrid(x[0], x[1]),
        {"X": list(zip("abc", axes))},
        {"Out": list(zip("pqr", grids))},
        op_type="meshgrid",
        python_out_sig=["p", "q"],
    )
    mesh.check_output()
    mesh.check_grad(["X"], ["Out"])
    mesh.outputs["Out"][2] = ("r", grids[0])
    with pytest.raises(AssertionError, match="output r"):
        mesh.check_output()


def test_python_out_sig_orders_the_results():
    def both(x):
        return x * 2, x * 3

    outputs = {"Triple": X * 3, "Double": X * 2}
    case(both, {"X": X}, outputs, python_out_sig=["Double", "Triple"]).check_output()
    with pytest.raises(AssertionError, match="output Triple"):
        case(both, {"X": X}, outputs).check_output()


def test_a_customized_checker_sees_each_mode():
    results = []
    unary(paddle.exp, X).check_output_customized(results.extend)
    np.testing.assert_allclose(results, [np.exp(X)] * 2)


def test_what_cannot_be_honoured_is_refused():
    with pytest.raises(TypeError, match="unknown options"):
        unary(paddle.exp, np.exp(X)).check_output(check_everything=True)
    with pytest.raises(TypeError, match=r"no parameter for \['base'\]"):
        unary(paddle.exp, np.exp(X), attrs={"base": 2}).check_output()
    with pytest.raises(AssertionError, match="gives 1 results"):
        case(paddle.exp, {"X": X}, {"Out": np.exp(X), "Extra": X}).check_output()
    with pytest.raises(ValueError, match="name some of"):
        unary(paddle.exp, np.exp(X)).check_grad(["X"], "Result")
    with pytest.raises(NotImplementedError, match="LoD"):
        unary(paddle.exp, np.exp(X), (X, [[1, 2]])).check_output()


def test_bfloat16_travels_as_uint16():
    bits = op_test.convert_float_to_uint16([1.0, -2.5, np.inf])
    np.testing.assert_array_equal(bits, np.array([0x3F80, 0xC020, 0x7F80], "uint16"), strict=True)
    np.testing.assert_array_equal(op_test.convert_uint16_to_float(bits), [1.0, -2.5, np.inf])
    x = op_test.convert_float_to_uint16(X)
    flat = unary(lambda t: t.reshape([-1]), x.ravel(), x)
    flat.check_output()
    flat.check_grad(["X"], "Out")


def optest(folder, **sources):
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(source))
    command = [sys.executable, "-m", "oarlock", "optest", *(f"{name}.py" for name in sources)]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    return result.returncode, result.stdout.splitlines()


def test_command_prefers_our_op_test_and_keeps_files_apart(tmp_path):
    (tmp_path / "op_test.py").write_text("raise SystemExit('the wrong op_test')")
    (tmp_path / "beside.py").write_text("FACTOR = 2")
    source = """
        import unittest
        import numpy as np
        import paddle
        from beside import FACTOR
        from op_test import OpTest, skip_check_grad_ci

        assert paddle.in_dynamic_mode()

        @skip_check_grad_ci(reason="only the output matters here")
        class TestDouble(OpTest):
            python_api = lambda x: x * FACTOR

            def test_output(self):
                self.inputs, self.outputs = {"X": np.ones(3)}, {"Out": np.full(3, 2.0)}
                self.check_output()

        if __name__ == "__main__":
            paddle.enable_static()
            unittest.main()
    """
    status, lines = optest(tmp_path, first=source, second=source)
    assert (status, lines[-1]) == (0, "2 passed, 0 failed, 0 skipped")


def test_command_counts_every_kind_of_failure(tmp_path):
    mixed = """
        import unittest

        class TestMixed(unittest.TestCase):
            def test_passes(self):
                print("99 passed", file=__import__("sys").stderr)

            def test_skips(self):
                self.skipTest("not here")

            def test_fails_twice(self):
                for number in (1, 2):
                    with self.subTest(number):
                        self.fail()

        class TestBrokenFixture(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                raise RuntimeError

            def test_never_runs(self):
                pass
    """
    status, lines = optest(tmp_path, mixed=mixed, dies="import os; os._exit(3)", empty="")
    assert status == 1
    assert lines == [
        "mixed.py: 1 passed, 2 failed, 1 skipped",
        "dies.py: 0 passed, 1 failed, 0 skipped (exit status 3)",
        "empty.py: 0 passed, 1 failed, 0 skipped (no tests)",
        "1 passed, 4 failed, 1 skipped",
    ]

import inspect
import re

import numpy as np
import pytest

import paddle
from paddle.static import Executor, data, gradients
from paths import program

A = np.arange(6, dtype="float32").reshape(2, 3)


def test_sizes_from_tensors_and_from_values():
    with program() as main:
        x, shape = data("x", [-1, 3]), data("shape", [2], "int64")
        fetched = [x.reshape(shape), paddle.ones(paddle.shape(x)), paddle.shape(x[x > 3])]
    a, b, c = Executor().run(main, {"x": A, "shape": np.array([3, -1])}, fetched)
    assert (a.shape, b.shape, c.tolist()) == ((3, 2), (2, 3), [2])


def test_second_gradients_printed_and_decomposed():
    weight = paddle.ones([3])
    with program() as main:
        x = data("x", [-1, 3])
        x.stop_gradient = False
        (first,) = gradients((x * weight).var() + (x[: paddle.shape(x)[0]] ** 3).sum(), x)
        fetched = gradients(first, x)
    for decomposed in (False, True):
        if decomposed:
            paddle.decomposition.decompose(main, fetched)
            names = {op.name() for op in main.global_block().ops}
            assert "pd_op.multiply" in names and "pd_op.var" not in names
        defined = set()
        for line in str(main).splitlines()[1:-1]:
            made, used = (set(re.findall(r"%\w+", side)) for side in line.split(" = ", 1))
            assert used <= defined, line
            defined |= made
        np.testing.assert_allclose(Executor().run(main, {"x": A}, fetched)[0], 6 * A, atol=1e-5)


def test_errors_at_build_time_and_in_feeds():
    with program() as main:
        x = data("x", [-1, 3])
        with pytest.raises(ValueError, match="do not broadcast"):
            x + data("y", [2])
        with pytest.raises(TypeError, match="no elements"):
            x.numpy()
        y = x + 1
    for feed in ({}, {"x": A.T}, {"x": A[0]}, {"x": A.astype("int32")}):
        with pytest.raises(ValueError, match="'x'"):
            Executor().run(main, feed, [y])


def test_writes_and_fetches_leave_the_feed_alone():
    with program() as main:
        x = data("x", [2, 3])
        y = x.clone()
        y[0] = 9
        fetched = [x, x.T, x[0], y.scale_(2)]
    results = Executor().run(main, {"x": A}, fetched)
    assert results[-1].tolist() == [[18] * 3, [6, 8, 10]]
    assert not any(np.shares_memory(result, A) for result in results)


def test_operations_and_values():
    with program() as main:
        x = data("x", [-1, 3])
        total = paddle.sum(x, axis=1) + 1
        y = paddle.static.nn.cond(total[0] > 0, lambda: x.tanh(), lambda: x.exp())
    block, op = main.global_block(), x.all_used_ops()[0]
    assert (main.num_blocks, main.blocks, total.block) == (1, [block], block)
    assert (block.ops[0].name(), block.ops[0].attrs()["shape"]) == ("pd_op.data", [-1, 3])
    assert (op.name(), op.attrs()["axis"], op.num_results()) == ("pd_op.sum", 1, 1)
    assert op.operand(0).source().is_same(x) and not x.is_same(y) and y.use_empty()
    assert total.get_defining_op().name() == "pd_op.add"
    assert total.get_defining_op().operand_source(0).get_defining_op() == op
    assert y.get_defining_op().result(y.index()) is y
    inner = [[op.name() for op in block.ops] for block in y.get_defining_op().blocks()]
    assert (y.get_defining_op().name(), inner) == ("pd_op.if", [["pd_op.tanh"], ["pd_op.exp"]])
    assert re.search(r"block\(.*\n.*paddle.exp.*\n.*yield", str(main))


def test_errors_in_a_run_show_the_line_that_built_the_operator():
    with program() as main:
        x, index = data("x", [-1, 3]), data("index", [1], "int64")
        line = inspect.currentframe().f_lineno + 1
        fetched = [paddle.index_select(x, index), x + data("y", [-1, 3])]
    for y in fetched:
        with pytest.raises((ValueError, IndexError)) as caught:
            Executor().run(main, {"x": A, "index": np.array([9]), "y": np.ones((5, 3), "f")}, y)
        assert f'test_static.py", line {line}' in caught.value.__notes__[0]


def test_input_specs_places_and_setitem():
    spec = paddle.static.InputSpec.from_numpy(A, "a")
    assert spec.unbatch().batch([5]) == paddle.static.InputSpec([5, 3], name="a")
    assert paddle.static.InputSpec.from_tensor(paddle.ones([2], "int32")).dtype == paddle.int32
    assert paddle.static.cpu_places(2) == [paddle.CPUPlace()] * 2
    for places in (paddle.static.cuda_places, paddle.static.xpu_places):
        with pytest.raises(AssertionError, match=places.__name__):
            places()
    with program() as main, paddle.static.name_scope("a"), paddle.static.device_guard("cpu"):
        x = data("x", [2, 3])
        y = paddle.static.setitem(x, (0, slice(1, None)), 9)
    old, new = Executor().run(main, {"x": A}, [x, y])
    assert (old[0].tolist(), new[0].tolist()) == ([0, 1, 2], [0, 9, 9])

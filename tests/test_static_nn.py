import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle
import paddle.nn.functional as F
from paddle import static
from paddle.nn.initializer import Assign, Constant, Normal
from paddle.static import Executor, data, nn
from paddle.tensor.array import (
    array_length,
    array_read,
    array_write,
    create_array,
    tensor_array_to_tensor,
)
from programs import building, held

run = Executor().run
RANDOM = {"param_attr": Normal(), "bias_attr": Normal()}
IMAGE, VOLUME = (2, 4, 5, 5), (2, 4, 3, 3, 3)


def spectral(x, u, v):
    return x / float(np.linalg.norm(x.numpy(), 2))


def deformed(x):
    offset = paddle.zeros([2, 18, 3, 3])
    return nn.deform_conv2d(x, offset, None, 3, 3, bias_attr=Normal())


LAYERS = {
    "fc": (
        IMAGE,
        lambda x: nn.fc(x, 3, 2, None, Normal(), "tanh"),
        lambda x, w, b: (x.flatten(2) @ w + b).tanh(),
    ),
    "fc of two": ((2, 3), lambda x: nn.fc([x, -x], 3), lambda x, v, w, b: x @ (v - w) + b),
    "conv2d": (
        IMAGE,
        lambda x: nn.conv2d(x, 2, 3, 2, 1, groups=2, act="relu", **RANDOM),
        lambda *xs: F.relu(F.conv2d(*xs, 2, 1, groups=2)),
    ),
    "conv3d": (VOLUME, lambda x: nn.conv3d(x, 2, 2, **RANDOM), F.conv3d),
    "conv2d_transpose": (
        IMAGE,
        lambda x: nn.conv2d_transpose(x, 2, 9, padding=1, stride=2, **RANDOM),
        lambda *xs: F.conv2d_transpose(*xs, 2, 1, output_size=9),
    ),
    "conv3d_transpose": (
        VOLUME,
        lambda x: nn.conv3d_transpose(x, 2, filter_size=2, **RANDOM),
        F.conv3d_transpose,
    ),
    "deform_conv2d": (IMAGE, deformed, F.conv2d),
    "batch_norm": (
        IMAGE,
        lambda x: nn.batch_norm(x, **RANDOM),
        lambda x, w, b, m, v: F.batch_norm(x, m, v, w, b, True),
    ),
    "layer_norm": (
        IMAGE,
        lambda x: nn.layer_norm(x, begin_norm_axis=2, **RANDOM),
        lambda x, w, b: F.layer_norm(x, [5, 5], w, b),
    ),
    "group_norm": (
        IMAGE,
        lambda x: nn.group_norm(x, 2, **RANDOM),
        lambda x, w, b: F.group_norm(x, 2, 1e-5, w, b),
    ),
    "instance_norm": (
        IMAGE,
        lambda x: nn.instance_norm(x, **RANDOM),
        lambda x, w, b: F.group_norm(x, 4, 1e-5, w, b),
    ),
    "spectral_norm": ((2, 3), lambda x: nn.spectral_norm(x.reshape([2, 3]), 1, 50), spectral),
    "embedding": (
        (2, 3),
        lambda x: nn.embedding((x > 0).astype("int64"), [2, 3], padding_idx=0),
        lambda x, w: (x > 0).astype("float32")[..., None] * w[1],
    ),
    "prelu": (
        IMAGE,
        lambda x: nn.prelu(x, "channel", Normal()),
        lambda x, w: paddle.where(x > 0, x, x * w),
    ),
    "bilinear": (
        (2, 3),
        lambda x: nn.bilinear_tensor_product(x, x * 2, 4, **RANDOM),
        lambda x, w, b: ((x @ w) * x * 2).sum(2).t() + b,
    ),
    "row_conv": (
        (2, 4, 3),
        lambda x: nn.row_conv(x, 1),
        lambda x, w: x * w[0] + paddle.concat([x[:, 1:], x[:, :1] * 0], 1) * w[1],
    ),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layers(name):
    shape, layer, reference = LAYERS[name]
    x = np.random.default_rng(0).normal(size=shape).astype("float32")
    with building() as (main, startup):
        y = layer(data("x", [None, *shape[1:]]))
        run(startup)
        parameters = [held(p.name) for p in main.all_parameters()]
        (found,) = run(main, {"x": x}, y)
    wanted = reference(*map(paddle.to_tensor, [x, *parameters])).numpy()
    assert_allclose(found, wanted, 1e-4, 1e-5, strict=True)


def test_nce():
    with building() as (main, _):
        x, label = data("x", [None, 3]), data("label", [None, 1], "int64")
        bias = Assign(np.float32([[0], [1], [2]]))
        noise = {"sampler": "custom_dist", "custom_dist": [0.5, 0, 0.5]}
        costs = [
            nn.nce(x, label, 5, None, Constant(0.1), Constant(0.2), 3),
            nn.nce(x, label, 3, None, Constant(0), bias, 4000, **noise),
        ]
        uniform, custom = run(
            main, {"x": np.ones((2, 3), "f"), "label": np.array([[0], [2]])}, costs
        )
    score = 1 / (1 + np.exp(-0.5))
    assert_allclose(uniform, [[(np.log1p(0.6 / score) + 3 * np.log1p(score / 0.6)) / 4]] * 2, 1e-5)
    scores = 1 / (1 + np.exp(-np.array([[0], [2]])))
    assert_allclose(custom, (np.log1p(2000 / scores) + 2 * scores.mean()) / 4001, 0.01)


def test_metrics_add_up_over_runs():
    chance = np.float32([[0.1], [0.4], [0.35], [0.8]])
    with building() as (main, _):
        p, label = data("p", [None, 1]), data("label", [None, 1], "int64")
        both = paddle.concat([1 - p, p], 1)
        overall, recent, counters = static.auc(both, label, num_thresholds=4, slide_steps=2)
        fetched = [static.accuracy(both, label), overall, recent, counters[2]]
        sums = static.ctr_metric_bundle(p, label)
        for labels in ([0, 0, 1, 1], [1, 0, 0, 0], [0, 1, 1, 1]):
            found = run(main, {"p": chance, "label": np.array(labels)[:, None]}, [fetched, sums])
    assert [x.tolist() for x in found[:4]] == [0.5, 0.625, 0.5, [[1, 3, 0, 2, 0]]]
    wanted = [0, 0, 4.95, 3 * (1 / (1 + np.exp(-chance))).sum(), 6, 12]
    errors = chance.T - np.array([[0, 0, 1, 1], [1, 0, 0, 0], [0, 1, 1, 1]])
    wanted[:2] = (errors**2).sum(), abs(errors).sum()
    assert_allclose([x.item() for x in found[4:]], wanted, 1e-5)


def test_py_func_and_static_pylayer():
    seen = []
    with building() as (main, _):
        x = data("x", [None])
        x.stop_gradient = False
        y = main.current_block().create_var(name="y", shape=[-1], dtype="float32")
        static.py_func(np.tanh, x, y, lambda y, dy: dy * (1 - y * y), skip_vars_in_backward_input=x)
        nn.py_func(seen.append, x, None)
        z = nn.static_pylayer(paddle.round, [x], lambda g: g * 7)
        assert nn.static_pylayer(paddle.exp, [x]).stop_gradient
        fetched = [y, z, static.gradients(y, x), static.gradients(z, x)]
        found = run(main, {"x": np.float32([0.25, 2])}, fetched)
    tanh = np.tanh([0.25, 2])
    assert_allclose(found, [tanh, [0, 2], 1 - tanh**2, [7, 7]], 1e-5)
    assert_allclose(seen, [[0.25, 2]])


def test_py_func_checks_its_results():
    with building() as (main, _):
        y = static.py_func(
            lambda: np.ones(3), None, static.Variable(main.global_block(), shape=[2])
        )
        with pytest.raises(ValueError, match=r"py_func: .*\[3\], not float32\[2\]"):
            run(main, {}, y)


def test_print_and_assert_run_though_nothing_needs_them(capsys):
    with building() as (main, _):
        x = data("x", [2])
        x.stop_gradient = False
        gradient = static.gradients(static.Print(x, 1, "once", summarize=1) * 3, x)
        nn.cond(x[0] > 1, lambda: static.Print(x, message="large").stop_gradient or None)
        nn.control_flow.Assert(x[0] > 0, [x])
        run(main, {"x": np.float32([1, 5])}, gradient)
        first = capsys.readouterr().out
        assert "[1.000000]" in first and "[3.000000]" in first and "large" not in first
        run(main, {"x": np.float32([2, 5])})
        second = capsys.readouterr().out
        assert "large" in second and "once" not in second
        with pytest.raises(ValueError, match=r"x = \[-1.0+ 5.0+\]"):
            run(main, {"x": np.float32([-1, 5])})


def powers(x, count, carry):
    start = paddle.zeros([1], "int64")
    array = create_array("float32")

    def body(i, value, *carried):
        array_write(value, i, carried[0] if carry else array)
        return [i + 1, value * x, *carried]

    nn.while_loop(lambda i, *_: i < count, body, [start, x, *[array] * carry])
    nn.cond(
        count > 2, lambda: array_write(array_read(array, count - 1), start, array), lambda: array
    )
    joined, widths = tensor_array_to_tensor(array, 0)
    return joined, widths, paddle.to_tensor(array_length(array)).reshape([])


@pytest.mark.parametrize("carry", [False, True])
def test_arrays_in_loops_and_branches(carry):
    with building() as (main, _):
        x = data("x", [None])
        x.stop_gradient = False
        fetched = powers(x, data("count", [1], "int64"), carry)
        fetched += tuple(static.gradients(fetched[0], x))
    for count, wanted, slopes in [(2, [2, 3, 4, 9], [5, 7]), (3, [8, 27, 4, 9, 8, 27], [28, 60])]:
        found = run(main, {"x": np.float32([2, 3]), "count": np.array([count])}, fetched)
        assert [x.tolist() for x in found] == [wanted, [2] * count, count, slopes]
        eager = powers(paddle.to_tensor([2.0, 3]), paddle.to_tensor([count]), carry)
        assert [x.tolist() for x in eager] == [wanted, [2] * count, count]


def test_arrays_of_known_length_may_be_ragged_and_indices_are_checked():
    with building() as (main, _):
        ragged = create_array("float32", [paddle.ones([1, 2]), paddle.zeros([1, 1])])
        found = run(main, {}, tensor_array_to_tensor(ragged))
        assert [x.tolist() for x in found] == [[[1, 1, 0]], [2, 1]]
        i, x = data("i", [1], "int64"), paddle.ones([2])
        read = array_read(create_array("float32", [x]), i)
        written = array_length(array_write(x, i))
        for fetched in (read, written):
            with pytest.raises(ValueError, match="at 1 in an array of"):
                run(main, {"i": np.array([1])}, fetched)


def test_branches_may_mix_lists_and_tuples_and_loops_may_carry_none():
    with building() as (main, _):
        x = data("x", [1])
        a, b = nn.cond(x > 0, lambda: [x, -x], lambda: (x, x))
        c, none = nn.while_loop(lambda c, _: c < 3, lambda c, _: (c * 2, None), [a, None])
    assert none is None
    assert [y.item() for y in run(main, {"x": np.float32([1])}, [b, c])] == [-1, 4]

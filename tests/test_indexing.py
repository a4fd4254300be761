"""`x[key]` and `x[key] = value` with random keys of every kind, against NumPy."""

import tracemalloc

import numpy as np
import pytest

import paddle
from operators.rows_indexing import random_slice
from operators.table import Dice
from paddle.tensor._indexing import assigned
from paths import path, program


def random_key(dice, shape):
    """Entries for NumPy. Index arrays broadcast with each other, and at most one is a mask."""
    rng, key, axis = np.random.default_rng(dice.integer(0, 9999)), [], 0
    picked, masked = dice.shape(1, 2, (1, 3)), dice.flag()
    while axis < len(shape) and dice.integer(0, 6):
        size = shape[axis]
        kind = dice.pick("integer", "slice", "slice", "array", "array", "new", "rest")
        if kind == "new":
            key.append(None)
            continue
        if kind == "rest" and not any(entry is ... for entry in key):
            key.append(...)
            axis = dice.integer(axis + 1, len(shape))
            key += [random_slice(dice, size) for size in shape[axis:]]
            break
        if kind == "array" and masked:
            key.append(rng.random(shape[axis : axis + dice.integer(1, 2)]) < 0.6)
            axis, picked, masked = axis + key[-1].ndim - 1, [1], False
            if any(isinstance(entry, np.ndarray) for entry in key[:-1]):
                break
        elif kind == "array":
            key.append(rng.integers(-size, size, dice.broadcastable(picked) or [1]))
        else:
            key.append(dice.axis(size) if kind == "integer" else random_slice(dice, size))
        axis += 1
    return key


def places(shape, key):
    """The flat position of each element that `key` names. As in Paddle, integers go first."""
    first = []
    for entry in key:
        masked = isinstance(entry, np.ndarray) and entry.dtype == bool
        kept = entry is None or entry is ... or isinstance(entry, int)
        first += [entry] if kept else [slice(None)] * (entry.ndim if masked else 1)
    rest = [slice(None) if e is None else e for e in key if not isinstance(e, int)]
    return np.asarray(np.arange(np.prod(shape, dtype=int)).reshape(shape)[*first])[*rest]


def spelled(dice, key, tensor):
    """The key with some of its integers and arrays as tensors, and some arrays as lists."""

    def spell(entry):
        if isinstance(entry, slice):
            return slice(*map(spell, (entry.start, entry.stop, entry.step)))
        if entry is None or entry is ...:
            return entry
        form = dice.pick(tensor, tensor, np.ndarray.tolist, np.array)
        return form(np.array(entry)) if np.ndim(entry) or form is tensor else entry

    return tuple(map(spell, key))


def example(seed):
    """An array, a key, a value, what both calls give, and the gradients of `read_and_write`."""
    dice, rng = Dice(seed), np.random.default_rng(seed)
    x = rng.normal(size=dice.shape())
    key = random_key(dice, x.shape)
    at = np.asarray(places(x.shape, key))
    value = rng.normal(size=dice.broadcastable(at.shape))
    written, source = x.flatten(), np.full(x.size, -1)
    source[at.ravel()] = np.broadcast_to(
        np.arange(value.size).reshape(value.shape), at.shape
    ).ravel()
    replaced = source >= 0
    written[replaced] = value.ravel()[source[replaced]]
    x_gradient = np.bincount(at.ravel(), minlength=x.size) + 2 * written * ~replaced
    value_gradient = np.bincount(source[replaced], 2 * written[replaced], value.size) * 1.0
    wanted = [
        written.reshape(x.shape),
        x_gradient.reshape(x.shape),
        value_gradient.reshape(value.shape),
    ]
    return dice, x, key, value, [x.ravel()[at], *wanted]


def read_and_write(x, key, value, differentiate=paddle.grad):
    x.stop_gradient = value.stop_gradient = False
    read, written = x[key], x.clone()
    written[key] = value
    return [read, written, *differentiate(read.sum() + (written * written).sum(), [x, value])]


def assert_all_close(results, wanted, key):
    for got, want in zip(results, wanted, strict=True):
        np.testing.assert_allclose(np.array(got), want, atol=1e-12, strict=True, err_msg=str(key))


@pytest.mark.parametrize(("seeds", "compiled"), [(range(400), False), (range(400, 415), True)])
def test_random_keys_eagerly(seeds, compiled):
    for seed in seeds:
        dice, x, key, value, wanted = example(seed)
        key = spelled(dice, key, paddle.to_tensor)
        with path(compiled):
            results = read_and_write(paddle.to_tensor(x), key, paddle.to_tensor(value))
        assert_all_close(results, wanted, key)


def test_random_keys_on_a_view_without_gradients():
    for seed in range(500, 800):
        dice, x, key, value, wanted = example(seed)
        base = paddle.to_tensor(np.stack([x.T] * 2))
        base[1].T[spelled(dice, key, paddle.to_tensor)] = value
        assert_all_close([base[0].T, base[1].T], [x, wanted[1]], key)


def test_random_keys_in_a_program_of_unknown_sizes():
    for seed in range(1000, 1150):
        dice, x, key, value, wanted = example(seed)
        feed = {}

        def fed(array, feed=feed):
            feed[name := f"x{len(feed)}"] = array
            return paddle.static.data(name, [-1] * array.ndim, array.dtype)

        with program() as main:
            arguments = fed(x), spelled(dice, key, fed), fed(value)
            fetched = read_and_write(*arguments, paddle.static.gradients)
        assert_all_close(paddle.static.Executor().run(main, feed, fetched), wanted, key)


def test_random_keys_in_a_traced_function():
    for seed in range(2000, 2060):
        dice, x, key, value, wanted = example(seed)

        key = spelled(dice, key, paddle.to_tensor)

        def assign(x, value, key=key):
            read = x[key].clone()
            x[key] = value
            return read

        x = paddle.to_tensor(x)
        read = paddle.jit.to_static(assign, full_graph=True)(x, paddle.to_tensor(value))
        assert_all_close([read, x], wanted[:2], key)


def test_a_mask_of_unknown_size_is_checked_when_the_program_runs():
    with program() as main:
        result = paddle.static.data("x", [-1, -1])[paddle.static.data("mask", [-1, -1], "bool")]
    feed = {"x": np.zeros((2, 3), "float32"), "mask": np.ones((3, 2), bool)}
    with pytest.raises(IndexError, match="does not fit"):
        paddle.static.Executor().run(main, feed, [result])


@pytest.mark.parametrize("value", [None, "1", 1j])
def test_values_that_cannot_be_assigned(value):
    with pytest.raises(TypeError, match=r"^setitem: cannot assign"):
        paddle.zeros([2])[0] = value


ROWS, ROW = paddle.to_tensor([7, -1, 7]), paddle.arange(100.0) / 7
UPDATES, SPOTS = ROW * paddle.to_tensor([[1.0], [2.0], [3.0]]), paddle.to_tensor([[7, 0], [7, -1]])
SMALL_WRITES = {
    "integer": lambda x: x.__setitem__(7, ROW),
    "array": lambda x: x.__setitem__(ROWS, UPDATES),
    "arrays": lambda x: x.__setitem__((ROWS, ROWS), ROW[1:4]),
    "arrays in a view": lambda x: x.T.__setitem__((slice(2, 5), ROWS), ROW[1:4]),
    "arrays apart": lambda x: x.view([20, 100, 100]).__setitem__((ROWS, slice(None), ROWS), ROW),
    "mask of rows": lambda x: x.__setitem__(paddle.arange(2000) == 7, 3),
    "index_put_": lambda x: x.index_put_([ROWS, ROWS], ROW[1:4], accumulate=True),
    "scatter_": lambda x: x.scatter_(ROWS, UPDATES),
    "scatter_ sums": lambda x: x.scatter_(ROWS, UPDATES, overwrite=False),
    "scatter_ elements": lambda x: x.scatter_(0, SPOTS, UPDATES, reduce="multiply"),
    "scatter_add_": lambda x: x.scatter_add_(0, SPOTS, UPDATES),
    "index_add_": lambda x: x.index_add_(ROWS, 0, UPDATES, 2),
    "index_add_ columns": lambda x: x.T.index_add_(1, ROWS, UPDATES.T),
    "index_fill_": lambda x: x.index_fill_(ROWS, 0, 3),
    "put_along_axis_": lambda x: x.put_along_axis_(ROWS[:, None], UPDATES, 0, "mean", False),
    "fill_diagonal_": lambda x: x.fill_diagonal_(3),
    "fill_diagonal_tensor_": lambda x: x.fill_diagonal_tensor_(ROW, -2),
}


@pytest.mark.parametrize("write", SMALL_WRITES.values(), ids=SMALL_WRITES)
def test_a_small_write_copies_nothing(write, monkeypatch):
    array = np.random.default_rng(0).normal(size=(2000, 100)).astype("float32")
    recorded, x = paddle.to_tensor(array, stop_gradient=False).clone(), paddle.to_tensor(array)
    write(recorded)
    monkeypatch.setattr("oarlock.core.memory._SMALLEST", 1 << 40)  # NumPy's memory is traced
    tracemalloc.start()
    try:
        write(x)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < array.nbytes / 4
    assert not np.array_equal(x.numpy(), array)
    np.testing.assert_allclose(x.numpy(), recorded.numpy(), rtol=1e-6)


def test_a_small_write_with_a_bad_index_changes_nothing():
    x = paddle.zeros([1000])
    with pytest.raises(IndexError, match="1000"):
        x.index_add_(paddle.to_tensor([0, 1000]), 0, paddle.ones([2]))
    assert not x.any()


def test_backward_refuses_what_a_small_write_has_changed():
    x, w = paddle.ones([1000]), paddle.ones([1000], requires_grad=True)
    y = x * w
    x[[3]] = 2
    with pytest.raises(RuntimeError, match="overwritten"):
        y.backward()


def test_assignment_into_a_copy():
    x = paddle.zeros([2])
    assert (assigned(x, 1, 5).tolist(), x.tolist()) == ([0, 5], [0, 0])

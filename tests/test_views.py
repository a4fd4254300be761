import numpy as np
import pytest

import paddle
from paths import path


def random_view(rng, shape):
    """A function that takes the same view of a tensor and of an array."""
    choice = rng.integers(4)
    if choice == 0:
        return lambda x: x.T
    if choice == 1 or not shape:
        return lambda x: x[None]
    key = (
        slice(None, None, int(rng.choice([-1, 2]))) if choice == 2 else int(rng.integers(shape[0]))
    )
    return lambda x: x[key, ...]


def random_program(seed, x):
    """The aliases of a copy of `x`, after random writes through them."""
    rng, aliases = np.random.default_rng(seed), [(x * 1).T * 1]
    aliases.append(aliases[0].reshape([4, 6]) if paddle.is_tensor(x) else None)
    if aliases[1] is None:
        aliases[0] = aliases[0].copy()
        aliases[1] = aliases[0].reshape(4, 6)
    for _ in range(12):
        target, other = (aliases[i] for i in rng.integers(len(aliases), size=2))
        action = rng.integers(4)
        if action < 2:
            aliases.append(random_view(rng, target.shape)(target))
        elif action == 2:
            target[...] = other.mean() + target * 0.5
        elif paddle.is_tensor(x):
            target.scale_(-1.5)
        else:
            target *= -1.5
    return aliases


@pytest.mark.parametrize("seed", range(40))
def test_random_views_and_writes(seed):
    array, direction = np.random.default_rng(seed).normal(size=(2, 2, 3, 4))
    x = paddle.to_tensor(array, stop_gradient=False)
    results = random_program(seed, x)
    for got, want in zip(results, random_program(seed, array), strict=True):
        np.testing.assert_allclose(got.numpy(), want, atol=1e-12)
    sum(y.sum() for y in results).backward()
    ahead, behind = (
        sum(y.sum() for y in random_program(seed, array + h * direction)) for h in (1e-6, -1e-6)
    )
    assert (x.grad.numpy() * direction).sum() == pytest.approx((ahead - behind) / 2e-6, abs=1e-5)


def test_write_to_lazily_broadcast_memory():
    x = paddle.zeros([100, 100])
    flat = x.reshape([-1])
    x[1, 2] = 3
    assert (float(x.sum()), float(flat[102])) == (3, 3)


def test_detached_view_aliases_its_base():
    x = paddle.zeros([2, 2])
    x.T.detach()[0, 1] = 9
    x.data[0, 0] = 1
    assert x.tolist() == [[1, 0], [9, 0]]


def test_augmented_assignment_rebinds_and_out_writes():
    x = y = paddle.ones([2])
    x += 1
    assert y.tolist() == [1, 1]
    view = y[:1]
    assert paddle.add(x, x, out=y) is y and view.tolist() == [4]
    assert paddle.sum(x, out=y).shape == [] and view.tolist() == [4]


def test_writes_and_autograd():
    x = paddle.ones([2], requires_grad=True)
    with pytest.raises(ValueError, match="leaf"):
        x[0] = 2
    x.copy_(paddle.zeros([2]))
    y = x.exp()
    y[:1].scale_(2)
    with pytest.raises(RuntimeError, match="overwritten"):
        y.backward()
    (x * 2).zero_().backward()
    assert x.grad.tolist() == [0, 0]


def either_way(compiled, function, *tensors):
    """Eagerly, or as one traced graph on compiled kernels."""
    with path(compiled):
        return (paddle.jit.to_static(function, full_graph=True) if compiled else function)(*tensors)


@pytest.mark.parametrize("traced", [False, True])
def test_a_write_through_overlapping_windows(traced):
    def write(x, value):
        y = x * 1
        windows = y.unfold(0, 3, 1)
        windows[0, 1] = value
        y.as_strided([2, 2], [1, 1], 12).scale_(2)
        return y, windows[1]

    x, value = (paddle.to_tensor(v, stop_gradient=False) for v in ([1.0, 2, 3, 4, 5, 6], 9.0))
    y, window = either_way(traced, write, x, value)
    assert (y.tolist(), window.tolist()) == ([1, 9, 3, 8, 10, 12], [9, 3, 8])
    (y.sum() + window.sum()).backward()
    assert (x.grad.tolist(), value.grad.item()) == ([1, 0, 2, 4, 2, 2], 2)


@pytest.mark.parametrize("traced", [False, True])
def test_a_write_through_another_dtype(traced):
    def write(x):
        y = x * 1
        z = y.as_complex()
        z[0] = z[1] * 1j
        return y, z.as_real()

    x = paddle.to_tensor([[1.0, 2], [3, 4]], stop_gradient=False)
    y, again = either_way(traced, write, x)
    assert y.tolist() == again.tolist() == [[-4, 3], [3, 4]]
    y.sum().backward()
    assert x.grad.tolist() == [[0, 0], [2, 0]]


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int32", "int64", "complex64"])
def test_views_in_other_dtypes_show_and_change_the_bytes(dtype, traced):
    def clear(x):
        seen = x[1:, :4].view(dtype)
        seen[0, 0] = 0
        return seen

    array = np.arange(1, 19, dtype="float32").reshape(3, 6)
    x = paddle.to_tensor(array.T.copy()).T * 1
    seen = either_way(traced, clear, x)
    np.testing.assert_array_equal(seen.numpy(), clear(array), strict=True)
    np.testing.assert_array_equal(x.numpy(), array)
    assert seen.strides == [step // seen.element_size() for step in array.view(dtype).strides]


def test_views_that_strides_cannot_express():
    x = paddle.ones([2, 3])
    for bad, target in [
        (x.T, [6]),
        (x.T, "uint8"),
        (x, "int64"),
        (x[:, :2], "int64"),
        (x[0, 0], "int8"),
    ]:
        with pytest.raises(ValueError, match=r"^view: "):
            bad.view(target)
    x[:1, :2].view("int64").zero_()
    assert x.tolist() == [[0, 0, 1], [1, 1, 1]]
    assert x[:, :2].as_complex().tolist() == [0, 1 + 1j]
    for bad in (x, paddle.ones([2], "float16"), x[0, 0]):
        with pytest.raises(ValueError, match=r"^as_complex: "):
            bad.as_complex()


def test_bits_carry_no_gradient():
    assert paddle.ones([2], requires_grad=True).view("float64").stop_gradient


def test_as_strided_counts_from_the_start_of_the_memory():
    base = paddle.arange(6.0)
    x = base[2:5]
    x.stop_gradient = False
    y = x.as_strided([2, 3], [-1, 1], 8)
    assert y.tolist() == [[2, 3, 4], [1, 2, 3]]
    y.sum().backward()
    assert x.grad.tolist() == [2, 2, 1]
    halves = paddle.arange(5, dtype="uint8")[:4].view("int16")
    assert halves.as_strided([2], [-1], 2).tolist() == [0x302, 0x100]


def test_resize():
    base = paddle.arange(6.0)
    x = base[1:]
    assert x.resize_([2, 2]) is x and x.tolist() == [[1, 2], [3, 4]]
    x[0, 0] = 9
    assert base[1] == 9
    assert x.resize_([5], fill_zero=True).tolist() == [9, 2, 3, 4, 0]
    with pytest.raises(ValueError, match=r"^resize_: "):
        x.resize_([-1])


def test_set():
    x, source = paddle.ones([2]), paddle.arange(6.0).reshape([2, 3])
    source.stop_gradient = False
    assert x.set_(source.T) is x and x.tolist() == source.T.tolist() and x.stop_gradient
    assert x.set_(source, [2, 2]).tolist() == [[0, 1], [2, 3]]
    assert x.set_(x, [2], [2], 4).tolist() == [1, 3]
    x[1] = 9
    assert source[1, 0] == 9
    assert x.set_().shape == [0]
    for arguments in [(source, [7]), ([1.0],), (paddle.arange(2),)]:
        with pytest.raises(ValueError, match=r"^set_: "):
            x.set_(*arguments)

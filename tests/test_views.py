import numpy as np
import pytest

import paddle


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

"""The discrete distributions, under a fixed seed."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import paddle
from paths import path, program

DRAWS = 20_000
SAMPLERS = {
    "bernoulli": lambda x: paddle.bernoulli(x),
    "multinomial": lambda x: paddle.multinomial(x, 5),
    "multinomial with replacement": lambda x: paddle.multinomial(x, 20, True),
    "randperm": lambda x: paddle.randperm(30),
}


@pytest.fixture(autouse=True)
def seeded():
    paddle.seed(1)


def assert_follows(outcomes, chances):
    counts = Counter(outcomes)
    possible = [outcome for outcome, chance in chances.items() if chance]
    assert set(counts) <= set(possible)
    expected = [chances[outcome] * counts.total() for outcome in possible]
    assert stats.chisquare([counts[outcome] for outcome in possible], expected).pvalue > 1e-3


def test_multinomial_with_replacement_follows_each_row():
    weights = np.array([[0, 1, 0, 3, 4, 0], [5, 0, 1, 1, 0, 1]]) * 3e307
    drawn = paddle.multinomial(paddle.to_tensor(weights), DRAWS, replacement=True)
    assert (drawn.dtype, drawn.shape) == (paddle.int64, [2, DRAWS])
    for row, outcomes in zip(weights / 3e307, drawn.tolist()):
        assert_follows(outcomes, dict(enumerate(row / 8)))


def test_multinomial_without_replacement_draws_in_turn():
    p = [0.1, 0.0, 0.2, 0.3, 0.4]
    drawn = paddle.multinomial(paddle.to_tensor(p).expand([DRAWS, 5]), 2)
    chances = {(i, j): p[i] * p[j] / (1 - p[i]) for i, j in itertools.permutations(range(5), 2)}
    assert_follows(map(tuple, drawn.tolist()), chances)


def test_multinomial_prefers_the_tiniest_weight_to_none():
    weights = paddle.to_tensor([0, 5e-324, 0, 1e300], "float64")
    assert weights.multinomial(2).tolist() == [3, 1]
    assert paddle.multinomial(paddle.ones([0, 3]), 2).shape == [0, 2]
    assert paddle.multinomial(paddle.ones([0, 3]), 2, True).shape == [0, 2]


@pytest.mark.parametrize(
    ("weights", "count"),
    [([1, -1], 1), ([1, np.nan], 1), ([1, np.inf], 1), ([0, 0], 1), ([1], 0), ([], 1), (1, 1)],
)
@pytest.mark.parametrize("replacement", [False, True])
def test_multinomial_refuses(weights, count, replacement):
    with pytest.raises(ValueError, match=r"^multinomial: "):
        paddle.multinomial(paddle.to_tensor(weights, "float32"), count, replacement)


def test_multinomial_needs_enough_positive_weights_when_a_program_runs():
    with program() as main:
        drawn = paddle.multinomial(paddle.static.data("x", [-1]), 2)
        with pytest.raises(ValueError, match="2 or more positive weights"):
            paddle.static.Executor().run(main, {"x": np.float32([1, 0, 0])}, [drawn])


def test_randperm_gives_every_order_equally():
    drawn = [tuple(paddle.randperm(3).tolist()) for _ in range(600)]
    assert_follows(drawn, dict.fromkeys(itertools.permutations(range(3)), 1 / 6))


def test_randperm_dtypes_and_limits():
    assert paddle.randperm(0).shape == [0]
    for dtype, most in [("int8", 128), ("uint8", 256), ("float16", 2049), ("bfloat16", 257)]:
        drawn = paddle.randperm(most, dtype)
        assert drawn.dtype == getattr(paddle, dtype)
        assert sorted(drawn.astype("int64").tolist()) == list(range(most))
        for n in (-1, most + 1):
            with pytest.raises(ValueError, match=r"^randperm: "):
                paddle.randperm(n, dtype)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_bernoulli_follows_each_element(dtype):
    drawn = paddle.bernoulli(paddle.to_tensor([0, 0.25, 1], dtype).expand([DRAWS, 3]))
    assert drawn.dtype == getattr(paddle, dtype)
    never, sometimes, always = drawn.astype("int64").T.tolist()
    assert (set(never), set(always)) == ({0}, {1})
    assert_follows(sometimes, {0: 0.75, 1: 0.25})


def test_bernoulli_with_one_chance_and_in_place():
    x = paddle.full([DRAWS], 7.0)
    assert_follows(paddle.bernoulli(x, 0.1).tolist(), {0: 0.9, 1: 0.1})
    assert x.bernoulli_() is x
    assert_follows(x.tolist(), {0: 0.5, 1: 0.5})
    assert paddle.ones([2, 2]).bernoulli_(paddle.to_tensor([0.0, 1.0])).tolist() == [[0, 1]] * 2
    with pytest.raises(ValueError, match=r"^bernoulli_: "):
        paddle.ones([2]).bernoulli_(paddle.ones([3, 2]))


@pytest.mark.parametrize("p", [-0.1, 1.5, np.nan])
def test_bernoulli_refuses_what_is_no_probability(p):
    for arguments in [(paddle.to_tensor(p),), (paddle.zeros([2]), p)]:
        with pytest.raises(IndexError, match=r"^bernoulli: "):
            paddle.bernoulli(*arguments)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("name", SAMPLERS)
def test_a_program_draws_what_eager_calls_do(name, compiled):
    array = np.full((3, 20), 0.5, "float32")
    wanted = [SAMPLERS[name](paddle.to_tensor(array)).tolist() for _ in range(2)]
    assert wanted[0] != wanted[1]
    paddle.seed(1)
    with path(compiled), program() as main:
        drawn = SAMPLERS[name](paddle.static.data("x", [-1, -1]))
        run = paddle.static.Executor().run
        assert [run(main, {"x": array}, [drawn])[0].tolist() for _ in range(2)] == wanted

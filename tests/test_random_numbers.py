import pickle

import numpy as np
import pytest

import paddle
from oarlock.primitives.random import philox
from paths import path, program


def test_philox_known_answers():
    """The vectors published with Random123, for Philox 2x32-10."""
    counters = np.array([0, 2**64 - 1, 0x85A308D3_243F6A88], "uint64").view("int64")
    keys = [0, 0xFFFFFFFF, 0x13198A2E]
    bits = philox(paddle.to_tensor(counters), paddle.to_tensor(keys)).numpy().view("uint64")
    assert bits.tolist() == [0x6CD10DF2_FF1DAE59, 0xAB4FD7AD_2C3F628B, 0xF62A4C12_DD7CE038]


def test_seed_restarts_the_numbers():
    first = paddle.rand([4]).tolist()
    assert paddle.rand([4]).tolist() != first
    paddle.seed(0)
    assert paddle.rand([4]).tolist() == first


def draw_all(x):
    return [
        paddle.rand_like(x),
        paddle.normal(x, x),
        paddle.log_normal(x, 0.5),
        paddle.randint_like(x, 1000),
        paddle.randint_like(x, 2**50, dtype="int64"),
        paddle.poisson(x),
        paddle.binomial(x * 9, x / 4),
        paddle.standard_gamma(x),
        (x * 1).exponential_(),
        (x * 1).cauchy_(),
        (x * 1).geometric_(0.1),
        (x * 1).random_(),
        paddle.nn.functional.dropout(x),
    ]


@pytest.mark.parametrize("compiled", [False, True])
def test_a_pickled_state_repeats_the_numbers_in_both_modes(compiled):
    array = np.linspace(0.5, 3, 40).reshape(2, 20)
    paddle.rand([3])
    saved = pickle.dumps(paddle.get_rng_state())
    wanted, later = ([y.numpy() for y in draw_all(paddle.to_tensor(array))] for _ in range(2))
    assert not any(map(np.array_equal, wanted, later))
    paddle.manual_seed(99)
    with path(compiled), program() as main:
        drawn = draw_all(paddle.static.data("x", [-1, 20], "float64"))
        paddle.set_rng_state(pickle.loads(saved))
        for expected in (wanted, later):
            for got, want in zip(paddle.static.Executor().run(main, {"x": array}, drawn), expected):
                np.testing.assert_allclose(got, want, 1e-9)


def test_a_state_saved_by_the_first_release_opens():
    saved = b"cpaddle.tensor.random_state\nGeneratorState\n)\x81(dV_seed\nI7\nsV_drawn\nI2\nsb."
    paddle.seed(7)
    third = paddle.rand([3]).tolist()[2:]
    paddle.set_rng_state([pickle.loads(saved)], "cpu")
    assert paddle.rand([1]).tolist() == third


def test_the_generator():
    generator = paddle.Generator("cpu")
    assert generator is paddle.seed(5) is generator.manual_seed(6)
    state = generator.get_state()
    assert generator.initial_seed() == state.current_seed() == 6
    first, second = generator.random(), generator.random()
    assert generator.seed() == generator.initial_seed() != 6
    generator.set_state(state)
    assert generator.random() == first != second
    before = generator.get_state_index()
    assert generator.register_state_index(state) == generator.get_state_index() != before
    assert generator.random() == first
    generator.set_state_index(before)
    assert generator.random() == second


def test_bad_states_and_devices():
    assert paddle.get_cuda_rng_state() == []
    paddle.set_cuda_rng_state([])
    before = paddle.get_rng_state()
    for error, function, argument in [
        (ValueError, paddle.set_cuda_rng_state, before),
        (ValueError, paddle.set_rng_state, []),
        (TypeError, paddle.set_rng_state, [1]),
        (TypeError, paddle.seed, -1),
        (ValueError, paddle.get_rng_state, "gpu"),
        (ValueError, paddle.Generator().set_state_index, -1),
    ]:
        with pytest.raises(error):
            function(argument)
    assert paddle.get_rng_state() == before


def test_an_own_seed_leaves_the_generator_alone():
    before = paddle.get_rng_state()
    first = paddle.tensor.random.gaussian([4], seed=3).tolist()
    assert paddle.tensor.random.gaussian_(paddle.zeros([4]), seed=3).tolist() == first
    assert paddle.get_rng_state() == before


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (100, 101), (-3, 0)])
def test_upper_end_is_open(dtype, low, high):
    sample = paddle.uniform([20_000], dtype, low, high)
    assert low <= float(sample.min()) < float(sample.max()) < high

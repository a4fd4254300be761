"""Attention in tiles, dropout, embeddings, and the layers that are made of them."""

import math
import weakref

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from oarlock.core import memory
from oarlock.primitives import attention
from operators import rows_attention, rows_nn
from paddle import nn
from paths import path, program

sdpa = F.scaled_dot_product_attention
both_paths = pytest.mark.parametrize("compiled", [False, True], ids=["numpy", "compiled"])


def leaf(*shape, dtype="float64"):
    x = paddle.randn(shape, dtype)
    x.stop_gradient = False
    return x


def assert_all_close(got, want, tolerance=1e-9):
    for a, b in zip(got, want, strict=True):
        np.testing.assert_allclose(np.array(a), np.array(b), tolerance, tolerance, equal_nan=False)


def assert_chance(events, chance):
    """Within five standard deviations."""
    assert abs(events.mean() - chance) <= 5 * math.sqrt(chance * (1 - chance) / events.size)


@pytest.fixture(autouse=True)
def seeded():
    paddle.seed(0)


# Attention


def derivatives(function, inputs, orders):
    """The result, and gradients of each order."""
    paddle.seed(1)
    found = latest = [function(*inputs)]
    for order in range(1, orders + 1):
        loss = sum(paddle.sin(y).sum() for y in latest)
        latest = paddle.grad(loss, inputs, create_graph=order < orders)
        found = found + latest
    return found


@both_paths
@pytest.mark.parametrize("tile", [1, 180], ids=["rows", "heads"])
@pytest.mark.parametrize(
    ("mask", "causal", "rate"),
    [(None, True, 0), ((3, 1, 1, 7), False, 0.3), ((4, 10, 7), True, 0.3), ("bool", False, 0)],
)
def test_tiles_equal_the_whole(monkeypatch, compiled, tile, mask, causal, rate):
    inputs = [leaf(3, 10, 4, 3), leaf(3, 7, 2, 3), leaf(3, 7, 2, 5)]
    inputs += [leaf(*mask)] if type(mask) is tuple else []
    seen = paddle.rand([3, 1, 10, 7]) < 0.2 if mask == "bool" else None

    def function(q, k, v, mask=seen):
        return sdpa(q, k, v, mask, rate, causal)

    with path(compiled=False):
        want = [derivatives(function, inputs, orders) for orders in (1, 3)]
    for name, value in {"WHOLE_UP_TO": 0, "TILE": tile, "TILE_ROWS": 4}.items():
        monkeypatch.setattr(attention, name, value)
    with path(compiled):
        assert_all_close(derivatives(function, inputs, 1), want[0])
        if not compiled:
            assert_all_close(derivatives(function, inputs, 3), want[1], 1e-7)


def test_second_derivatives_of_tiles_when_compiled_and_in_a_program(monkeypatch):
    x = leaf(2, 9, 2, 3)

    def function(x):
        return sdpa(x, x, x, dropout_p=0.2, is_causal=True)

    want = derivatives(function, [x], 2)
    with program() as main:
        data = paddle.static.data("x", [-1, -1, 2, 3], "float64")
        data.stop_gradient = False
        fetched = [function(data)]
        for _ in range(2):
            fetched += paddle.static.gradients(paddle.sin(fetched[-1]).sum(), [data])
    paddle.seed(1)
    assert_all_close(paddle.static.Executor().run(main, {"x": x.numpy()}, fetched), want)
    monkeypatch.setattr(attention, "WHOLE_UP_TO", 0)
    with path(compiled=True):
        assert_all_close(derivatives(function, [x], 2), want)


def test_memory_is_linear_in_the_length(monkeypatch):
    live, empty = {}, memory.empty

    def counted(*arguments):
        array = empty(*arguments)
        live[id(array)] = array.nbytes
        weakref.finalize(array, live.pop, id(array))
        levels.append(sum(live.values()))
        return array

    def peak(length):
        levels.clear()
        q, k, v = (leaf(1, length, 1, 8, dtype="float32") for _ in range(3))
        sdpa(q, k, v, paddle.ones([length], "bool"), 0.1).sum().backward()
        return max(levels)

    levels = []
    monkeypatch.setattr(memory, "empty", counted)
    short, long = peak(4096), peak(8192)
    assert attention.TILE * 4 < long <= 2.1 * short
    assert long < 8192**2  # a byte for each score


@both_paths
@pytest.mark.parametrize("hidden", [False, -math.inf])
def test_a_query_that_sees_nothing_gives_zeros(compiled, hidden):
    q, k, v = (leaf(1, 2, 1, 3) for _ in range(3))
    mask = paddle.to_tensor([[hidden], [type(hidden)(1)]])
    with path(compiled):
        found = derivatives(lambda *qkv: sdpa(*qkv, mask), [q, k, v], 2)
    assert all(np.isfinite(y.numpy()).all() for y in found)
    assert not found[0][0, 0].any()
    assert not found[1][0, 0].any()


def test_attention_drops_weights_independently():
    zeros, values = paddle.zeros([2, 101, 3, 101]), paddle.eye(101).reshape([1, 101, 1, 101])
    weights = sdpa(zeros, zeros[:, :, :1], values, dropout_p=0.25).numpy() * 101
    dropped = weights == 0
    np.testing.assert_allclose(weights[~dropped], 1 / 0.75, 1e-5)
    assert_chance(dropped, 0.25)
    for axis in range(4):
        moved = np.moveaxis(dropped, axis, 0)
        assert_chance(moved[:-1:2] & moved[1::2], 0.25**2)


# Dropout


@pytest.mark.parametrize("p", [1e-4, 0.1, 0.5, 0.999])
def test_dropout_statistics(p):
    x = paddle.ones([attention.SHARING, 1 << 18])  # the elements of a column share their bits
    result = F.dropout(x, p).numpy()
    dropped = result == 0
    np.testing.assert_allclose(result[~dropped], 1 / (1 - p), 1e-6)
    for index, row in enumerate(dropped):
        assert_chance(row, p)
        assert_chance(row[::2] & row[1::2], p * p)
        for other in dropped[:index]:
            assert_chance(row & other, p * p)
    assert_chance(dropped & (F.dropout(x, p).numpy() == 0), p * p)


@both_paths
@pytest.mark.parametrize(("mode", "kept"), [("upscale_in_train", 4), ("downscale_in_infer", 1)])
def test_dropout_uses_one_mask_whatever_the_path(compiled, mode, kept):
    def function(x):
        return F.dropout(x, 0.75, mode=mode)

    paddle.seed(1)
    factors = function(paddle.ones([7, 11], "float64"))
    assert set(factors.numpy().flat) == {0, kept}
    x = leaf(7, 11)
    with path(compiled):
        want = derivatives(lambda x: x * factors, [x], 2)
        for twin in (
            function,
            lambda x: F.dropout(x, paddle.to_tensor([0.75]), mode=mode),
            lambda x: F.dropout(x.clone(), 0.75, inplace=True, mode=mode),
        ):
            assert_all_close(derivatives(twin, [x], 2), want)


def test_dropout_along_axes_and_in_place():
    x = paddle.full([20, 3, 20], math.inf)
    assert nn.Dropout(0.5, True, [0, 2])(x) is x
    result = x.numpy()
    assert set(result.flat) == {0, math.inf}
    assert (result == result[:, :1]).all()
    assert (result != result[:1]).any()
    assert (result != result[..., :1]).any()


# Embedding


@both_paths
@pytest.mark.parametrize("by_frequency", [False, True])
def test_gradient_of_many_rows(compiled, by_frequency):
    layer = nn.Embedding(50, 40, -2, scale_grad_by_freq=by_frequency, dtype="float64")
    ids, seed = paddle.randint(3, 50, [20, 30]), paddle.randn([20, 30, 40], "float64")
    assert not layer.weight[48].any()
    with path(compiled):
        layer(ids).backward(seed)
    uses = (ids.numpy().reshape(-1) == np.arange(50)[:, None]) * (np.arange(50) != 48)[:, None]
    shares = uses / np.maximum(uses.sum(1, keepdims=True), 1) if by_frequency else uses
    assert_all_close([layer.weight.grad], [shares @ seed.numpy().reshape(-1, 40)])


@pytest.mark.parametrize("wrap", [lambda layer: layer, paddle.jit.to_static])
def test_max_norm_shrinks_the_rows_that_are_used(wrap):
    table = paddle.to_tensor([[3.0, -1], [0.25, 0.5], [6, 8]])
    layer = nn.Embedding(3, 2, max_norm=2, norm_type=1, _weight=table)
    result = wrap(layer)(paddle.to_tensor([0, 1, 0]))
    result.sum().backward()
    assert result.tolist() == [[1.5, -0.5], [0.25, 0.5], [1.5, -0.5]]
    assert layer.weight.tolist() == [[1.5, -0.5], [0.25, 0.5], [6, 8]]
    assert layer.weight.grad.tolist() == [[2, 2], [1, 1], [0, 0]]


# Layers


def linear(layer, x):
    return x @ layer.weight.numpy() + layer.bias.numpy()


def multi_head(layer, q, k, v, mask):
    q, k, v = (
        linear(projection, x).reshape(*x.shape[:2], layer.num_heads, -1)
        for projection, x in [(layer.q_proj, q), (layer.k_proj, k), (layer.v_proj, v)]
    )
    return linear(layer.out_proj, rows_attention.attention(q, k, v, mask).reshape(*q.shape[:2], -1))


@pytest.mark.parametrize("dtype", ["bool", "int32", "float32"])
def test_multi_head_attention(dtype):
    layer = nn.MultiHeadAttention(6, 2, 0.5, 4, 5, need_weights=True).eval()
    q, k, v = paddle.randn([2, 3, 6]), paddle.randn([2, 4, 4]), paddle.randn([2, 4, 5])
    seen = np.tri(3, 4, 1, bool)
    mask = paddle.to_tensor(np.where(seen, 0, -np.inf) if dtype == "float32" else seen, dtype)
    want = multi_head(layer, q.numpy(), k.numpy(), v.numpy(), seen)
    result, weights = layer(q, k, v, mask)
    assert_all_close([result, weights.sum(-1)], [want, np.ones([2, 2, 3])], 1e-5)
    assert ((weights.numpy() > 0) == seen).all()
    cache = layer.gen_cache(k, v, layer.StaticCache)
    result, _, same = layer(q, attn_mask=mask, cache=cache)
    assert same is cache
    assert_all_close([result], [want], 1e-5)


@pytest.mark.parametrize("before", [False, True])
def test_encoder_layer(before):
    layer = nn.TransformerEncoderLayer(6, 3, 8, activation="gelu", normalize_before=before).eval()

    def block(function, x):
        if before:
            return x + function(rows_nn.layer_norm(x, 6))
        return rows_nn.layer_norm(x + function(x), 6)

    x = paddle.randn([2, 5, 6])
    want = block(lambda x: multi_head(layer.self_attn, x, x, x, None), x.numpy())
    want = block(lambda x: linear(layer.linear2, rows_nn.gelu(linear(layer.linear1, x))), want)
    assert_all_close([layer(x)], [want], 1e-5)


def test_decoding_with_caches_equals_a_causal_mask():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(6, 2, 8), 2, nn.LayerNorm(6)).eval()
    x = paddle.randn([2, 4, 6])
    want, cache = encoder(x, paddle.to_tensor(np.tri(4, dtype=bool))), encoder.gen_cache(x)
    for step in range(4):
        result, cache = encoder(x[:, step : step + 1], cache=cache)
        assert_all_close([result[:, 0]], [want[:, step]], 1e-5)
    assert cache[1].k.shape == [2, 2, 4, 3]
    assert (encoder.layers[0].linear1.weight != encoder.layers[1].linear1.weight).all()


@pytest.mark.parametrize("spec", [None, [paddle.static.InputSpec([None, None], "int64")]])
def test_to_static_equals_eager_with_dropout(spec):
    model = nn.Sequential(nn.Embedding(9, 16, 0), nn.TransformerEncoderLayer(16, 2, 32, 0.3))

    def step(function):
        paddle.seed(1)
        results = [function(ids), function(ids)]
        return results + paddle.grad(paddle.sin(results[1]).sum(), model.parameters())

    ids = paddle.randint(0, 9, [5, 27])
    want = step(model)
    assert (want[0] != want[1]).any()
    assert_all_close(step(paddle.jit.to_static(model, spec)), want, 1e-4)


def test_reprs():
    assert (
        repr(nn.Dropout(0.1)) == "Dropout(p=0.1, axis=None, mode=upscale_in_train, inplace=False)"
    )
    assert repr(nn.Embedding(4, 3, -1, name="a")) == (
        "Embedding(4, 3, padding_idx=-1, sparse=False, scale_grad_by_freq=False, name=a)"
    )


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: nn.Embedding(0, 2), ValueError),
        (lambda: nn.Embedding(2, 2, 2), ValueError),
        (lambda: nn.Embedding(2, 2, _weight=paddle.ones([2, 3])), AssertionError),
        (lambda: nn.MultiHeadAttention(5, 2), AssertionError),
        (lambda: nn.MultiHeadAttention(4, 0), AssertionError),
        (lambda: nn.MultiHeadAttention(4, 2)(paddle.ones([3, 4])), ValueError),
        (lambda: nn.MultiHeadAttention(4, 2)(paddle.ones([1, 3, 4]), cache=()), TypeError),
        (lambda: nn.TransformerEncoderLayer(4, 2, 0), AssertionError),
        (lambda: nn.TransformerEncoderLayer(4, 2, 2, bias_attr=[False]), AssertionError),
    ],
)
def test_bad_arguments(call, error):
    with pytest.raises(error):
        call()

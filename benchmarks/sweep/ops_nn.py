"""Activations, norms, losses, attention, convolutions and pools."""

from typing import Any

from benchmarks.sweep.table import Op

_LIKE_TORCH = [
    "relu",
    "relu6",
    "leaky_relu",
    "elu",
    "gelu",
    "silu",
    "softplus",
    "hardswish",
    "hardsigmoid",
]
_SPACES = {1: [3136], 2: [56, 56], 3: [4, 28, 28]}


def _function(p: Any, name: str) -> Any:
    return getattr(p.nn.functional, name)


def _op(name: str, call: Any, torch: Any = True, **options: Any) -> Op:
    return Op(f"nn.functional.{name}", call, torch, **options)


def _activation(name: str, *args: Any) -> Op:
    return _op(name, lambda p, x: _function(p, name)(x, *args))


def _pool(kind: str, rank: int, *args: Any) -> Op:
    name, shape = f"{kind}_pool{rank}d", [-1, 32, *_SPACES[rank]]
    return _op(name, lambda p, images: _function(p, name)(images.reshape(shape), *args))


def _conv(rank: int, transposed: bool) -> Op:
    def spelled(name: str) -> Any:
        def call(p: Any, images: Any, flat: Any) -> Any:
            weight = flat[: 32 * 32 * 3**rank].reshape([32, 32, *[3] * rank])
            return _function(p, name)(images.reshape([-1, 32, *_SPACES[rank]]), weight, padding=1)

        return call

    name = f"conv{rank}d{'_transpose' * transposed}"
    return _op(name, spelled(name), spelled(f"conv{'_transpose' * transposed}{rank}d"))


def _batch_norm(p: Any, images: Any, positive: Any, training: bool) -> Any:
    mean, variance, weight, bias = (positive[row, :32].clone() for row in range(4))
    return p.nn.functional.batch_norm(images, mean, variance, weight, bias, training)


def _heads(cube: Any) -> Any:
    """Batch, length, heads and head size."""
    return cube.reshape([-1, 100, 2, 50])


OPS = [
    *map(_activation, _LIKE_TORCH),
    _op("swish", lambda p, x: p.nn.functional.swish(x), lambda p, x: p.nn.functional.silu(x)),
    _activation("softmax", -1),
    _activation("log_softmax", -1),
    _op(
        "linear",
        lambda p, x, w, vector: p.nn.functional.linear(x, w, vector),
        lambda p, x, w, vector: p.nn.functional.linear(x, w.T, vector),
        growth=1.5,
    ),
    _op(
        "layer_norm",
        lambda p, n, x, vector, vector2: p.nn.functional.layer_norm(x, [n], vector, vector2),
    ),
    _op("batch_norm", lambda p, images, positive: _batch_norm(p, images, positive, False)),
    _op("batch_norm[training]", lambda p, images, positive: _batch_norm(p, images, positive, True)),
    _op("cross_entropy", lambda p, x, rows: p.nn.functional.cross_entropy(x, rows)),
    _op(
        "cross_entropy[soft]",
        lambda p, x, share: p.nn.functional.cross_entropy(x, share, soft_label=True),
        lambda p, x, share: p.nn.functional.cross_entropy(x, share),
    ),
    _op("mse_loss", lambda p, x, y: p.nn.functional.mse_loss(x, y)),
    _op("one_hot", lambda p, n, rows: p.nn.functional.one_hot(rows, n)),
    _op("dropout", lambda p, x: p.nn.functional.dropout(x, 0.3), tolerance=None),
    _op("embedding", lambda p, rows, x: p.nn.functional.embedding(rows, x)),
    _op(
        "scaled_dot_product_attention",
        lambda p, cube: p.nn.functional.scaled_dot_product_attention(*[_heads(cube)] * 3),
        lambda p, cube: p.nn.functional.scaled_dot_product_attention(
            *[_heads(cube).transpose(1, 2)] * 3
        ).transpose(1, 2),
    ),
    *(_conv(rank, transposed) for transposed in (False, True) for rank in _SPACES),
    *(_pool("max", rank, 3, 2, 1) for rank in _SPACES),
    *(_pool("avg", rank, 2) for rank in _SPACES),
    *(_pool(f"adaptive_{kind}", rank, 3) for kind in ("avg", "max") for rank in _SPACES),
]

"""The rarer activations, distances and kinds of dropout."""

from typing import Any

from benchmarks.sweep.ops_nn import _activation, _op
from benchmarks.sweep.table import Op

_LIKE_TORCH = "celu selu mish logsigmoid softsign tanhshrink hardtanh hardshrink softshrink glu"


def _random(name: str, shape: list[int], **options: Any) -> Op:
    def call(p: Any, images: Any) -> Any:
        return getattr(p.nn.functional, name)(images.reshape(shape), training=True, **options)

    return _op(name, call, tolerance=None)


OPS = [
    *map(_activation, _LIKE_TORCH.split()),
    _op(
        "log_sigmoid",
        lambda p, x: p.nn.functional.log_sigmoid(x),
        lambda p, x: p.nn.functional.logsigmoid(x),
    ),
    _op(
        "thresholded_relu",
        lambda p, x: p.nn.functional.thresholded_relu(x),
        lambda p, x: p.nn.functional.threshold(x, 1, 0),
    ),
    _op("prelu", lambda p, images, vector: p.nn.functional.prelu(images, vector[:32])),
    _op(
        "swiglu",
        lambda p, x, y: p.nn.functional.swiglu(x, y),
        lambda p, x, y: p.nn.functional.silu(x) * y,
    ),
    _op(
        "maxout",
        lambda p, images: p.nn.functional.maxout(images, 2),
        lambda p, images: images.unflatten(1, [16, 2]).amax(2),
    ),
    _op("gumbel_softmax", lambda p, x: p.nn.functional.gumbel_softmax(x), tolerance=None),
    Op("softmax", lambda p, x: p.softmax(x, 0)),
    _op("normalize", lambda p, x: p.nn.functional.normalize(x)),
    _op("cosine_similarity", lambda p, x, y: p.nn.functional.cosine_similarity(x, y)),
    _op("pairwise_distance", lambda p, x, y: p.nn.functional.pairwise_distance(x, y)),
    _op(
        "bilinear",
        lambda p, x, cube: p.nn.functional.bilinear(x[:100, :100], x[:100, 100:200], cube),
    ),
    _op(
        "label_smooth",
        lambda p, n, share: p.nn.functional.label_smooth(share),
        lambda p, n, share: share * 0.9 + 0.1 / n,
    ),
    _op(
        "class_center_sample",
        lambda p, n, rows: p.nn.functional.class_center_sample(rows, n * n, 10 * n),
        False,
        tolerance=None,
    ),
    _random("rrelu", [-1]),
    _random("alpha_dropout", [-1], p=0.3),
    _random("feature_alpha_dropout", [-1, 32, 3136], p=0.3),
    _random("dropout1d", [-1, 32, 3136]),
    _random("dropout2d", [-1, 32, 56, 56]),
    _random("dropout3d", [-1, 32, 4, 28, 28]),
]

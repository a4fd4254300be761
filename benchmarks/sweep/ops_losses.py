"""The losses."""

from benchmarks.sweep.table import Op


def _f(p, name):
    return getattr(p.nn.functional, name)


def _pair(name, **options):
    return Op(name, lambda p, x, y: _f(p, name)(x, y), **options)


def _shares(name, **options):
    return Op(name, lambda p, share, share2: _f(p, name)(share, share2), **options)


def _classes(name):
    return Op(name, lambda p, x, rows: _f(p, name)(x, rows))


def _triplets(name):
    return Op(name, lambda p, x, y, w: _f(p, name)(x, y, w))


def _sequences(p, small, batch, width, steps):
    """Labels, and the lengths of inputs and labels."""
    return small[:batch, :width], p.full([batch], steps, dtype=p.int64), small[:batch, 0] // 2 + 1


def _ctc(p, cube, small, torch=False):
    logits = cube.reshape([100, -1, 100])
    labels, *lengths = _sequences(p, small, logits.shape[1], 25, 100)
    if torch:
        return _f(p, "ctc_loss")(logits.log_softmax(2), labels, *lengths)
    return _f(p, "ctc_loss")(logits, labels.astype("int32"), *lengths)


def _rnnt(p, cube, small):
    logs = cube.reshape([-1, 40, 20, 50])
    batch, steps, states, _ = logs.shape
    operands = _sequences(p, small, batch, states - 1, steps)
    return _f(p, "rnnt_loss")(logs, *[x.astype("int32") for x in operands])


def _arcface(p, share, rows):
    """In PyTorch, which has no such operator, while PaddlePaddle has none for the CPU."""
    turned = (share.gather(1, rows[:, None]).acos() + 0.5).cos()
    return _f(p, "cross_entropy")(share.scatter(1, rows[:, None], turned) * 64, rows)


def _adaptive(p, n, x, y, rows):
    half = n // 2
    tails = [[y[:, :64] / n, y[:64, : n - half]]]
    return _f(p, "adaptive_log_softmax_with_loss")(x, rows, y[:, : half + 1] / n, tails, [half, n])[
        1
    ]


OPS = [
    *map(_pair, ("l1_loss", "smooth_l1_loss", "poisson_nll_loss")),
    *map(_shares, ("binary_cross_entropy", "binary_cross_entropy_with_logits")),
    *map(_classes, ("nll_loss", "multi_margin_loss")),
    *map(_triplets, ("triplet_margin_loss", "triplet_margin_with_distance_loss")),
    _triplets("margin_ranking_loss"),
    _pair("soft_margin_loss"),
    _pair("square_error_cost", torch=lambda p, x, y: _f(p, "mse_loss")(x, y, reduction="none")),
    _shares("sigmoid_focal_loss", torch=False),
    _shares(
        "multi_label_soft_margin_loss",
        torch=lambda p, share, share2: _f(p, "multilabel_soft_margin_loss")(share, share2),
    ),
    Op("kl_div", lambda p, x, share: _f(p, "kl_div")(x, share, reduction="batchmean")),
    Op("gaussian_nll_loss", lambda p, x, y, positive: _f(p, "gaussian_nll_loss")(x, y, positive)),
    Op("hinge_embedding_loss", lambda p, x, y: _f(p, "hinge_embedding_loss")(x, y.sign())),
    Op(
        "cosine_embedding_loss",
        lambda p, x, y, vector: _f(p, "cosine_embedding_loss")(x, y, vector.sign()),
    ),
    Op(
        "multi_label_margin_loss",
        lambda p, x, small: _f(p, "multi_label_margin_loss")(
            x.reshape([-1, 20]), small.reshape([-1, 20]) - 2
        ),
        lambda p, x, small: _f(p, "multilabel_margin_loss")(
            x.reshape([-1, 20]), small.reshape([-1, 20]) - 2
        ),
    ),
    Op(
        "log_loss",
        lambda p, share, share2: _f(p, "log_loss")(share.reshape([-1, 1]), share2.reshape([-1, 1])),
        False,
    ),
    Op(
        "softmax_with_cross_entropy",
        lambda p, x, rows: _f(p, "softmax_with_cross_entropy")(x, rows[:, None]),
        lambda p, x, rows: _f(p, "cross_entropy")(x, rows, reduction="none")[:, None],
    ),
    Op(
        "margin_cross_entropy",
        lambda p, share, rows: _f(p, "margin_cross_entropy")(share, rows),
        _arcface,
    ),
    Op("dice_loss", lambda p, share, rows: _f(p, "dice_loss")(share, rows[:, None]), False),
    Op("npair_loss", lambda p, x, y, rows: _f(p, "npair_loss")(x / 99, y, rows), False, growth=1.5),
    Op(
        "hsigmoid_loss",
        lambda p, n, x, y, rows: _f(p, "hsigmoid_loss")(x / n, rows[:, None], n, y[1:]),
        False,
    ),
    Op("adaptive_log_softmax_with_loss", _adaptive, False, growth=1.5),
    Op(
        "ctc_loss",
        lambda p, cube, small: _ctc(p, cube, small),
        lambda p, cube, small: _ctc(p, cube, small, True),
    ),
    Op("rnnt_loss", _rnnt, False),
]

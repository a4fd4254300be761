"""paddle.vision.ops, against references that take one box or one pixel at a time."""

import itertools
import math

import numpy as np
from scipy.special import expit

import paddle
from operators.table import Case, Fault, Row, T


def corners(array):
    """Boxes on a grid of quarters, which every float type holds, from points and sides."""
    near = np.round(array[..., :2] * 4) / 4
    return np.concatenate([near, near + np.round(abs(array[..., 2:]) * 4 + 1) / 4], -1)


def boxes(*shape, dtype=None):
    return T(*shape, 4, low=-2, high=6, dtype=dtype, prepare=corners)


def iou(a, b, offset=0):
    def area(c):
        return (c[2] - c[0] + offset) * (c[3] - c[1] + offset) * (c[2] >= c[0] and c[3] >= c[1])

    shared = area([*np.maximum(a[:2], b[:2]), *np.minimum(a[2:], b[2:])])
    return shared and shared / (area(a) + area(b) - shared)


def descending(scores, count=-1):
    return sorted(range(len(scores)), key=lambda i: -scores[i])[: None if count < 0 else count]


def nms(found, iou_threshold=0.3, scores=None, kinds=None, categories=(0,), top_k=None):
    kinds, kept = np.zeros(len(found)) if kinds is None else kinds, []
    for i in range(len(found)) if scores is None else descending(scores):
        rivals = [iou(found[i], found[j]) for j in kept if kinds[i] == kinds[j]]
        kept += [i] * bool(kinds[i] in categories and max(rivals, default=0) <= iou_threshold)
    return np.array(kept[:top_k], "int64")


def matrix_nms(found, scores, least, final, before, after, gaussian, sigma, background, normalized):
    rows, counts = [], []
    for image, table in enumerate(scores):
        own = []
        for label, column in enumerate(table):
            order = [i for i in descending(column, before) if column[i] > least]
            worst = []
            for rank, i in enumerate(order if label != background else []):
                shared = [iou(*found[image, [i, j]], not normalized) for j in order[:rank]]
                decays = [
                    math.exp((w * w - s * s) * sigma) if gaussian else (1 - s) / (1 - w)
                    for s, w in zip(shared, worst)
                ]
                worst.append(max(shared, default=0))
                if (score := column[i] * min([1, *decays])) > final:
                    own.append([label, score, *found[image, i], image * len(column) + i])
        rows += [own[i] for i in descending([row[1] for row in own], after)]
        counts.append(len(rows) - sum(counts))
    rows = np.reshape(rows, (-1, 7))
    return rows[:, :6], np.array(counts, "int32"), rows[:, 6:].astype("int32")


def proposals(scores, deltas, limits, anchors, variances, before, after, most, side, eta, offset):
    rows, counts = [], []
    for image, limit in enumerate(limits[:, ::-1]):
        chances, kept, threshold = scores[image].transpose(1, 2, 0).ravel(), [], most
        steps = deltas[image].transpose(1, 2, 0).reshape(-1, 4) * variances.reshape(-1, 4)
        for i in descending(chances, before):
            near, far = anchors.reshape(-1, 2, 2)[i]
            middle = near + (far - near + offset) * (0.5 + steps[i, :2])
            half = (far - near + offset) * np.exp(steps[i, 2:]) / 2
            box = np.clip([middle - half, middle + half - offset], 0, limit - offset).ravel()
            clear = all(iou(box, other[:4], offset) <= threshold for other in kept)
            if clear and min(box[2:] - box[:2] + offset) >= max(side, 1):
                kept.append([*box, chances[i]])
                threshold *= eta if threshold > 0.5 else 1
        rows += kept[:after] or [[0] * 5]
        counts.append(len(rows) - sum(counts))
    rows = np.reshape(rows, (-1, 5)).astype(float)
    return rows[:, :4], rows[:, 4:], np.array(counts, "int32")


def proposing(kinds, *options):
    grid = 3, 2, kinds
    limits, variances = T("m", 2, low=6, high=9), T(*grid, 4, low=0.1, high=0.5)
    maps = T("m", kinds, 3, 2), T("m", 4 * kinds, 3, 2)
    return Case(*maps, limits, boxes(*grid), variances, *options)


def levels(found, counts, low, high, middle, scale, offset):
    sides = np.sqrt(np.prod(found[..., 2:] - found[..., :2] + offset, -1))
    level = np.floor(np.log2(sides / scale + 1e-6) + middle).clip(low, high)
    rows = np.argsort(np.argsort(level.ravel(), kind="stable")).astype("int32")[:, None]
    masks = [level == number for number in range(low, high + 1)]
    return *[found[mask] for mask in masks], rows, *[m.sum(1, "int32") for m in masks]


def call_levels(found, counts, *options):
    each, rows, numbers = paddle.vision.ops.distribute_fpn_proposals(
        found.flatten(0, 1), *options, counts
    )
    return *each, rows, *numbers


def bilinear(planes, y, x):
    """With zeros around the planes."""
    rows, columns = (
        np.maximum(1 - abs(np.arange(n) - p), 0) for n, p in zip(planes.shape[1:], (y, x))
    )
    return rows @ planes @ columns


def by_bins(pool):
    """`pool` gives one bin of one box, which it gets as [near or far, y or x]."""

    def reference(x, found, counts, size, *options):
        size = np.broadcast_to(size, 2)
        channels = x.shape[1] // (size.prod() if pool is sensitive_mean else 1)
        result = np.zeros((len(x), found.shape[1], channels, *size))
        for n, r, i, j in np.ndindex(*found.shape[:2], *size):
            box = found[n, r].reshape(2, 2)[:, ::-1]
            result[n, r, :, i, j] = pool(x[n], box, np.array([i, j]), size, *options)
        return result.reshape(-1, channels, *size)

    return reference


def aligned_mean(image, box, cell, size, scale=1.0, samples=-1, aligned=True):
    near, far = box * scale - 0.5 * aligned
    side, limit = np.maximum(far - near, 0 if aligned else 1) / size, np.array(image.shape[1:])
    counts = [samples] * 2 if samples > 0 else np.ceil(side).astype(int)
    points = [near + side * (cell + (np.array(k) + 0.5) / counts) for k in np.ndindex(*counts)]
    inside = [p.clip(0, limit - 1) for p in points if (p >= -1).all() and (p <= limit).all()]
    return sum(bilinear(image, *point) for point in inside) / len(points)


def whole(values):
    return np.sign(values) * np.floor(abs(values) + 0.5)


def touched(image, near, side, cell):
    low, high = np.floor(near + cell * side), np.ceil(near + (cell + 1) * side)
    (top, left), (bottom, right) = np.maximum([low, high], 0).astype(int)
    return image[:, top:bottom, left:right]


def largest(image, box, cell, size, scale=1.0):
    near, far = whole(box * scale)
    part = touched(image, near, (far - near + 1) / size, cell)
    return part.max((1, 2)) if part.size else 0


def sensitive_mean(image, box, cell, size, scale=1.0):
    near, far = (whole(box) + np.array([[0], [1]])) * scale
    own = image.reshape(-1, *size, *image.shape[1:])[:, cell[0], cell[1]]
    part = touched(own, near, (far - near) / size, cell)
    return part.mean((1, 2)) if part.size else 0


PAIRS = T("m", low=2, high=3, dtype="int32")


def regions(channels, *options, counts=PAIRS):
    return Case(T("m", channels, 6, 7), boxes("m", 2, dtype="float32"), counts, *options)


def region_row(name, pool, cases, vary, **more):
    def call(x, found, *rest):
        return getattr(paddle.vision.ops, name)(x, found.flatten(0, 1).astype(x.dtype), *rest)

    errors = [
        (regions(8, 2, counts=T("m", low=1, high=2, dtype="int32")), ValueError),
        (regions(8, 2, counts=T(1, low=6, high=7, dtype="int32")), ValueError),
        (regions(8, 0), IndexError),
        (regions(8, 2, 0.0), IndexError),
    ]
    return Row(
        f"vision.ops.{name}", by_bins(pool), cases, "f", call, errors=errors, vary=vary, **more
    )


def has_a_thin_box(x, found, counts, size, scale=1.0, samples=-1, aligned=True):
    return aligned and ((found[..., 2:] - found[..., :2]) * scale < 1).any()


def varied_sensitive(dice):
    size = dice.pick(1, 2, 4), dice.pick(1, 2)
    return regions(dice.integer(2, 3) * math.prod(size), size, dice.pick(0.5, 1.0))


def deformed(
    x, offset, weight, bias=None, stride=1, padding=0, dilation=1, parts=1, groups=1, mask=None
):
    kernel, cells = weight.shape[2:], offset.shape[2:]
    offset = offset.reshape(len(x), parts, *kernel, 2, *cells)
    mask = np.ones_like(offset[:, :, :, :, 0]) if mask is None else mask
    mask = mask.reshape(len(x), parts, *kernel, *cells)
    seen = np.zeros((len(x), parts, x.shape[1] // parts, *kernel, *cells))
    for n, part, a, b, i, j in np.ndindex(mask.shape):
        point = np.multiply([i, j], stride) - padding + np.multiply([a, b], dilation)
        value = bilinear(np.split(x[n], parts)[part], *point + offset[n, part, a, b, :, i, j])
        seen[n, part, :, a, b, i, j] = value * mask[n, part, a, b, i, j]
    seen = seen.reshape(len(x), groups, *weight.shape[1:], *cells)
    result = np.einsum("ngcabij,gocab->ngoij", seen, np.stack(np.split(weight, groups)))
    return result.reshape(len(x), len(weight), *cells) + (
        0 if bias is None else bias[:, None, None]
    )


def deforming(kernel, stride, padding, dilation, parts, groups, masked):
    axes = zip((4, 5), kernel, stride, padding, dilation)
    cells = [(n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, s, p, d in axes]
    taps = parts * math.prod(kernel)
    operands = T("m", 4, 4, 5), T("m", 2 * taps, *cells), T(2, 4 // groups, *kernel), T(2)
    mask = T("m", taps, *cells) if masked else None
    return Case(*operands, stride, padding, dilation, parts, groups, mask)


def varied_deforming(dice):
    window = [[dice.integer(low, 2) for _ in range(2)] for low in (1, 1, 0, 1)]
    return deforming(*window, dice.pick(1, 2, 4), dice.pick(1, 2), dice.flag())


def box_coder(priors, spread, targets, code_type="encode", normalized=True, axis=0):
    offset, spread = not normalized, np.broadcast_to(1 if spread is None else spread, priors.shape)
    if axis:
        priors, spread = priors[:, None], spread[:, None]
    sides = priors[..., 2:] - priors[..., :2] + offset
    middles = priors[..., :2] + sides / 2
    if code_type.startswith("encode"):
        near, far = targets[:, None, :2], targets[:, None, 2:]
        steps = ((near + far) / 2 - middles) / sides, np.log((far - near + offset) / sides)
        return np.concatenate(steps, -1) / spread
    steps = targets * spread
    middles, halves = middles + steps[..., :2] * sides, np.exp(steps[..., 2:]) * sides / 2
    return np.concatenate([middles - halves, middles + halves - offset], -1)


def varied_coding(dice):
    spread = dice.pick([0.125, 0.25, 0.5, 1.0], T("n", 4, low=0.5, high=1))
    code, axis, targets = dice.pick(
        ("encode", 0, boxes("m")), ("decode", 0, T("m", "n", 4)), ("decode", 1, T("n", "m", 4))
    )
    return Case(boxes("n"), spread, targets, f"{code}_center_size", dice.flag(), axis)


def prior_box(x, image, lows, highs, ratios, variance, flip, clip, steps, offset, squares_first):
    ratios = [r for ratio in ratios if ratio != 1 for r in [ratio, 1 / ratio][: 1 + flip]]
    sides = []
    for low, high in itertools.zip_longest(lows, highs or []):
        others = [(low * r**0.5, low / r**0.5) for r in ratios]
        square = [((low * high) ** 0.5,) * 2] if high else []
        sides += [(low, low), *(square + others if squares_first else others + square)]
    size = np.array(image.shape[:1:-1])
    steps = steps if all(steps) else size / x.shape[:1:-1]
    middles = (np.moveaxis(np.indices(x.shape[2:])[::-1], 0, -1)[:, :, None] + offset) * steps
    found = np.concatenate([(middles + np.multiply(sides, s)) / size for s in (-0.5, 0.5)], -1)
    return found.clip(0, 1) if clip else found, np.broadcast_to(variance, found.shape)


def priors(highs, ratios, *options):
    return Case(
        T(1, 1, "m", 2), T(1, 1, 12, 10), [2.0, 4.0], highs, ratios, [0.1, 0.2, 0.3, 0.4], *options
    )


def predictions(x, anchors, ratio, stretch):
    """The channels as [N, anchors, H, W, -1], and their boxes as shares of the image."""
    cells = np.moveaxis(
        x.reshape(len(x), len(anchors), x.shape[1] // len(anchors), *x.shape[2:]), 2, 4
    )
    grid, size = np.moveaxis(np.indices(x.shape[2:])[::-1], 0, -1), x.shape[:1:-1]
    middles = grid + expit(cells[..., :2]) * stretch - (stretch - 1) / 2
    halves = np.exp(cells[..., 2:4]) * anchors[:, None, None] / ratio / 2
    return cells, np.concatenate([(middles - halves) / size, (middles + halves) / size], -1)


def yolo_box(x, limits, anchors, classes, least, ratio, clip, name, stretch, aware, share):
    anchors = np.reshape(anchors, (-1, 2))
    cells, found = predictions(x[:, len(anchors) * aware :], anchors, ratio, stretch)
    confidence = expit(cells[..., 4:5])
    if aware:
        confidence = confidence ** (1 - share) * expit(x[:, : len(anchors), :, :, None]) ** share
    limits = limits[:, None, None, None, ::-1]
    near, far = found[..., :2] * limits, found[..., 2:] * limits
    found = np.concatenate([near.clip(0), far.clip(None, limits - 1)] if clip else [near, far], -1)
    results = (
        found * (confidence >= least),
        expit(cells[..., 5:]) * confidence * (confidence >= least),
    )
    return [r.reshape(len(x), math.prod(r.shape[1:4]), r.shape[4]) for r in results]


ANCHORS = [4, 6, 10, 7, 12, 16]


def detecting(width, clip, stretch, aware, channels=21):
    operands = T("m", channels + 3 * aware, 2, width), T("m", 2, low=20, high=40, dtype="int32")
    return Case(*operands, ANCHORS, 2, 0.3, 8, clip, None, stretch, aware, 0.25)


def yolo_loss(x, truth, labels, weights, mask, most, smooth, stretch):
    def entropy(logits, target):
        return np.sum(np.logaddexp(logits, 0) - logits * target)

    anchors, size, losses = np.reshape(ANCHORS, (-1, 2)), np.array(x.shape[:1:-1]), np.zeros(len(x))
    for n, (cells, found) in enumerate(zip(*predictions(x, anchors[mask], 8, stretch))):
        real = [k for k, box in enumerate(truth[n]) if min(box[2:]) > 0]
        edges = [np.r_[b[:2] - b[2:] / 2, b[:2] + b[2:] / 2] for b in truth[n, real]]
        marks = {
            at: None if any(iou(found[at], edge) > most for edge in edges) else 0
            for at in np.ndindex(cells.shape[:3])
        }
        for k in real:
            middle, sides = truth[n, k, :2] * size, truth[n, k, 2:] * size * 8
            closest = np.argmax([iou(np.r_[0, 0, sides], np.r_[0, 0, a]) for a in anchors])
            if closest in mask:
                at = mask.index(closest), int(middle[1]), int(middle[0])
                said, marks[at] = cells[at], weights[n, k]
                error = abs(said[2:4] - np.log(sides / anchors[closest])).sum()
                error = (error + entropy(said[:2], middle % 1)) * (2 - truth[n, k, 2:].prod())
                target = abs((np.arange(3) == labels[n, k]) - smooth / 40)
                losses[n] += (error + entropy(said[5:], target)) * weights[n, k]
        for at, mark in marks.items():
            losses[n] += 0 if mark is None else entropy(cells[at][4], mark > 0) * (mark or 1)
    return losses


def call_yolo_loss(x, truth, labels, weights, mask, most, smooth, stretch):
    truth, weights = truth.astype(x.dtype), weights.astype(x.dtype)
    return paddle.vision.ops.yolo_loss(
        x, truth, labels, ANCHORS, mask, 3, most, 8, weights, smooth, None, stretch
    )


def training(width, mask, *options, classes=3):
    def shares(*shape, low):
        return T(
            *shape, low=low, high=15, dtype="float32", prepare=lambda a: a.round().clip(0) / 16
        )

    labels = T("m", 4, low=classes - 3, high=classes, dtype="int32")
    x = T("m", 8 * len(mask), 3, width)
    return Case(x, shares("m", 4, 4, low=-1), labels, shares("m", 4, low=0), mask, *options)


def share_a_cell(x, truth, *_):
    return any(len(np.unique(own[:, :2] * x.shape[2] // 1, axis=0)) < len(own) for own in truth)


KINDS = T("m", low=0, high=3, dtype="int64")
ROWS = [
    Row(
        "vision.ops.nms",
        nms,
        [
            Case(boxes("m")),
            Case(boxes(80), 0.21, T(80)),
            Case(boxes("m"), 0.11, T("m"), KINDS, [0, 2]),
        ],
        "f",
        differentiable=False,
        errors=[
            (Case(T(3, 3)), ValueError),
            (Case(boxes(3), 0.3, T(2)), ValueError),
            (Case(boxes(3), 0.3, T(3), KINDS), AssertionError),
        ],
        vary=lambda d: Case(
            boxes(30),
            d.real(0, 1) + 1e-4,
            T(30),
            T(30, low=0, high=3, dtype="int64"),
            [2, 0, 1],
            d.integer(1, 9),
        ),
    ),
    Row(
        "vision.ops.matrix_nms",
        matrix_nms,
        [
            Case(boxes("m", 5), T("m", 3, 5, low=0), 0.3, 0.21, -1, -1, False, 2.0, 0, True),
            Case(boxes(1, 70), T(1, 1, 70, low=0), 0.0, 0.11, -1, -1, True, 1.5, -1, False),
        ],
        "f",
        lambda *args: paddle.vision.ops.matrix_nms(*args, return_index=True),
        differentiable=False,
        errors=[(Case(boxes(1, 5), T(1, 3, 4), 0.3, 0.2, -1, -1), ValueError)],
        vary=lambda d: Case(
            boxes(2, 9),
            T(2, 3, 9),
            d.real(0, 1),
            d.real(0, 1),
            d.pick(-1, 3),
            d.pick(-1, 4),
            d.flag(),
            d.real(1, 3),
            d.integer(-1, 2),
            d.flag(),
        ),
    ),
    Row(
        "vision.ops.generate_proposals",
        proposals,
        [proposing(2, 10, 5, 0.3, 0.1, 1.0, False), proposing(3, 99, 99, 0.7, 2.1, 0.9, True)],
        "f",
        lambda *args: paddle.vision.ops.generate_proposals(*args, return_rois_num=True),
        differentiable=False,
        errors=[(Case(T(1, 2, 3, 2), T(1, 8, 3, 2), T(1, 2), boxes(5), boxes(5)), ValueError)],
        vary=lambda d: proposing(
            d.integer(1, 4),
            d.integer(1, 30),
            d.integer(1, 9),
            d.real(0.1, 0.9),
            d.real(0, 6),
            d.pick(1.0, 0.8),
            d.flag(),
        ),
    ),
    Row(
        "vision.ops.distribute_fpn_proposals",
        levels,
        [Case(boxes("m", 2), PAIRS, 2, 5, 4, 3, False)],
        "f",
        call_levels,
        differentiable=False,
        errors=[(Case(boxes("m", 2), PAIRS, 5, 2, 4, 3, False), AssertionError)],
        vary=lambda d: Case(
            boxes("m", 2), PAIRS, d.integer(1, 2), d.integer(3, 5), 3, d.integer(1, 4), d.flag()
        ),
    ),
    region_row(
        "roi_align",
        aligned_mean,
        [regions(2, 2), regions(1, (1, 2), 0.5, 2, False)],
        lambda d: regions(
            2, (d.pick(1, 2, 4), d.pick(1, 2)), d.pick(0.5, 1.0, 2.0), d.pick(-1, 1, 2), d.flag()
        ),
        faults=[
            Fault("its backward pass alone widens boxes to a pixel", has_a_thin_box, "gradients")
        ],
    ),
    region_row(
        "roi_pool",
        largest,
        [regions(2, 2), regions(1, (1, 4), 0.5)],
        lambda d: regions(2, (d.pick(1, 2, 4), d.pick(1, 2)), d.pick(0.5, 1.0, 2.0)),
    ),
    region_row(
        "psroi_pool", sensitive_mean, [regions(8, 2), regions(4, (1, 2), 0.5)], varied_sensitive
    ),
    Row(
        "vision.ops.deform_conv2d",
        deformed,
        [
            Case(T("m", 2, 3, 3), T("m", 8, 2, 2), T(3, 2, 2, 2)),
            deforming([2, 1], [2, 3], [1, 0], [2, 1], 2, 2, True),
        ],
        "f",
        errors=[
            (Case(T(1, 2, 3, 3), T(1, 8, 2, 3), T(3, 2, 2, 2)), ValueError),
            (Case(T(1, 3, 3, 3), T(1, 8, 2, 2), T(3, 2, 2, 2)), ValueError),
        ],
        vary=varied_deforming,
        faults=[
            Fault("needs outputs that divide into deformable groups", lambda *a: a[7:8] == (4,))
        ],
    ),
    Row(
        "vision.ops.box_coder",
        box_coder,
        [
            Case(boxes("n"), [0.125, 0.25, 0.5, 1.0], boxes("m")),
            Case(boxes("m"), T("m", 4), T("m", "n", 4), "decode_center_size", False, 1),
            Case(boxes("m"), None, T("n", "m", 4), "decode_center_size"),
        ],
        "f",
        errors=[
            (Case(boxes(2), [1.0], boxes(2)), AssertionError),
            (Case(boxes(2), None, T(2, 3, 4), "decode_center_size"), ValueError),
            (Case(boxes(2), None, boxes(2), "corners"), ValueError),
        ],
        vary=varied_coding,
        faults=[
            Fault("refuses the None that its help offers", lambda x, spread, *_: spread is None),
            Fault(
                "decodes with a list of variances rightly in float32 only",
                lambda x, spread, targets, *_: isinstance(spread, list) and targets.ndim == 3,
            ),
        ],
    ),
    Row(
        "vision.ops.prior_box",
        prior_box,
        [priors([3.0, 9.0], [1.0, 2.0], True, True, [3.0, 4.0], 0.5, False)],
        "f",
        differentiable=False,
        errors=[(Case(T(1, 1, 2, 2), T(1, 1, 8, 8), [2.0], [1.0]), ValueError)],
        vary=lambda d: priors(
            d.pick(None, [5.0, 6.0]),
            d.pick([1.0], [3.0, 2.0]),
            d.flag(),
            d.flag(),
            d.pick([0.0, 0.0], [2.0, 3.0]),
            d.real(0, 1),
            d.flag(),
        ),
    ),
    Row(
        "vision.ops.yolo_box",
        yolo_box,
        [detecting(2, True, 1.0, False), detecting(3, False, 1.25, True)],
        "f",
        errors=[(detecting(2, True, 1.0, False, 20), ValueError)],
        vary=lambda d: detecting(d.integer(1, 3), d.flag(), d.pick(1.0, 1.5), d.flag()),
    ),
    Row(
        "vision.ops.yolo_loss",
        yolo_loss,
        [training(3, [0, 1, 2], 0.31, True, 1.0), training(2, [2, 1], 0.21, False, 1.25)],
        "f",
        call_yolo_loss,
        errors=[
            (training(3, [3], 0.3, True, 1.0), ValueError),
            (training(3, [0, 1, 2], 0.3, True, 1.0, classes=9), IndexError),
        ],
        vary=lambda d: training(
            3, d.pick([0], [1, 2], [2, 0]), d.real(0.1, 0.7), d.flag(), d.pick(1.0, 1.5)
        ),
        faults=[
            Fault("takes the height for the width", lambda x, *_: x.shape[2] != x.shape[3]),
            Fault(
                "of two boxes in a cell, the last one's gradient counts", share_a_cell, "gradients"
            ),
        ],
    ),
]

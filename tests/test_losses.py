"""What the rows of the losses cannot say: extreme inputs, odd alignments, and the layers."""

import itertools
import math

import numpy as np
import pytest
from scipy import special

import paddle
from paddle import nn
from paddle.nn import functional as F
from paths import path, program

tensor = paddle.to_tensor


@pytest.fixture(params=[False, True], ids=["numpy", "compiled"])
def both_paths(request):
    with path(compiled=request.param):
        yield


def with_gradient(function, x):
    x = tensor(x, stop_gradient=False)
    result = function(x)
    return result.numpy(), paddle.grad(result.sum(), x)[0].numpy()


def test_losses_of_huge_logits(both_paths):
    x, y = [1e30, -1e30, 200.0, math.inf, -math.inf, 30.0], tensor([0.0, 1, 0, 1, 0, 1])
    for function in (
        lambda x: F.binary_cross_entropy_with_logits(x, y, reduction="none"),
        lambda x: F.soft_margin_loss(x, 2 * y - 1, "none"),
        lambda x: 2 * F.sigmoid_focal_loss(x, y, None, 0.5, 0, "none"),
    ):
        losses, slopes = with_gradient(function, x)
        np.testing.assert_allclose(losses, [1e30, 1e30, 200, 0, 0, math.exp(-30)], 1e-5)
        np.testing.assert_allclose(slopes, [1, -1, 1, 0, 0, -math.exp(-30)], 1e-5)
    _, slopes = with_gradient(lambda x: F.sigmoid_focal_loss(x, y[1::2], gamma=0.1), [100.0, 0, 95])
    assert np.isfinite(slopes).all()


def test_logistic_loss_has_its_curvature_at_zero():
    x = tensor([0.0], stop_gradient=False)
    (slope,) = paddle.grad(F.binary_cross_entropy_with_logits(x, tensor([1])), x, create_graph=True)
    assert (float(slope), float(paddle.grad(slope, x)[0])) == (-0.5, 0.25)


def test_saturated_probabilities(both_paths):
    y = tensor([1.0, 0, 0, 1])
    losses, slopes = with_gradient(
        lambda x: F.binary_cross_entropy(x, y, None, "none"), [0.0, 1] * 2
    )
    assert losses.tolist() == [100, 100, 0, 0]
    np.testing.assert_allclose(slopes, [-1e12, 1e12, 1, -1], 1e-6)
    with pytest.raises(ValueError, match="between 0 and 1, got nan"):
        F.binary_cross_entropy(y * math.nan, y)


def test_what_does_not_count_may_be_infinite(both_paths):
    x = [[-math.inf, -1.0], [math.nan, math.nan]]
    for function, gradient in (
        (lambda x: F.nll_loss(x, tensor([1, -100])), [[0, -1], [0, 0]]),
        (lambda x: F.kl_div(x, tensor([[0.0, 1], [0, 0]]), "sum"), [[0, -1], [0, 0]]),
    ):
        loss, slopes = with_gradient(function, x)
        assert (loss, slopes.tolist()) == (1, gradient)


def test_edges_of_other_losses():
    x, y = tensor([0.0, 2]), tensor([0.0, -1])
    assert F.smooth_l1_loss(x, y, "none", 0, False).tolist() == [0, 3]
    assert F.nll_loss(paddle.arange(8.0).reshape([1, 2, 2, 2]), tensor([[[0, 1], [-100, 1]]])) == -4
    assert F.square_error_cost(tensor([3]), tensor([1])).dtype == paddle.int64
    assert F.binary_cross_entropy_with_logits(x, tensor([-100.0, -100])) == 0
    assert F.l1_loss(x.astype("float16"), y).dtype == paddle.float32
    _, slope = with_gradient(lambda v: F.gaussian_nll_loss(x, x, v, epsilon=0.5), [0.0, 0.25])
    assert slope.tolist() == [0.5, 0.5]
    loss, slopes = with_gradient(lambda c: F.margin_cross_entropy(c, tensor([0])), [[1.0001, 0.9]])
    assert loss == pytest.approx(np.logaddexp(0, 64 * (0.9 - math.cos(0.5))), 1e-4)
    assert np.isfinite(slopes).all()


def every_alignment(logits, label):
    """Minus the log of the total probability of the paths that collapse to the label."""
    p, total = special.softmax(logits, -1), 0.0
    for steps in itertools.product(range(p.shape[1]), repeat=len(p)):
        if [c for c, _ in itertools.groupby(steps) if c] == label:
            total += p[range(len(p)), steps].prod()
    return -math.log(total) if total else 0


LABELS = [[], [1], [1, 1], [1, 2, 1], [2, 2, 2], [1, 1, 2], [2, 2, 2], [1], []]
STEPS = [5, 5, 3, 5, 5, 4, 4, 0, 0]


def ctc_operands():
    padded = [[*label, *[-7] * (3 - len(label))] for label in LABELS]
    return tensor(padded, "int32"), tensor(STEPS), tensor(list(map(len, LABELS)))


@pytest.mark.parametrize("batch_first", [False, True])
def test_ctc_against_every_alignment(both_paths, batch_first):
    logits = np.random.default_rng(0).normal(0, 3, (5, len(STEPS), 3))
    expected = [every_alignment(logits[:n, i], LABELS[i]) for i, n in enumerate(STEPS)]
    logits[np.arange(5)[:, None] >= STEPS] = np.nan
    axes = (1, 0, 2) if batch_first else (0, 1, 2)

    def loss(**options):
        return with_gradient(
            lambda x: F.ctc_loss(x.transpose(axes), *ctc_operands(), **options),
            logits.transpose(axes).copy(),
        )

    losses, slopes = loss(reduction="none")
    np.testing.assert_allclose(losses, expected, 1e-12)
    np.testing.assert_allclose(slopes.sum(-1), 0, atol=1e-12)
    assert not slopes.transpose(axes)[:, 6:].any()
    same, scaled = loss(reduction="none", norm_by_times=True)
    assert same.tolist() == losses.tolist()
    np.testing.assert_allclose(scaled.transpose(axes) * np.c_[STEPS], slopes.transpose(axes))
    assert loss()[0] == pytest.approx(np.mean(losses / [len(label) or 1 for label in LABELS]))


def test_ctc_with_forbidden_classes():
    logits = np.float32([[[0, -np.inf, 0]] * 2] * 3)
    operands = tensor([[1], [2]]), tensor([3, 3]), tensor([1, 1])
    for zero_infinity, first in ((False, math.inf), (True, 0)):
        layer = nn.CTCLoss(0, "none", zero_infinity)
        losses, slopes = with_gradient(lambda x, layer=layer: layer(x, *operands), logits)
        np.testing.assert_allclose(losses, [first, -math.log(6 / 8)], 1e-6)
        assert np.isfinite(slopes).all()
        assert not slopes[:, 0].any()


def test_ctc_stays_accurate_over_many_steps():
    operands = tensor([[1]]), tensor([2000]), tensor([1])
    loss, slopes = with_gradient(lambda x: F.ctc_loss(x, *operands), np.zeros((2000, 1, 4), "f"))
    assert loss == pytest.approx(2000 * math.log(4) - math.log(2000 * 2001 / 2), 1e-6)
    assert slopes[0, 0, 1] == pytest.approx(0.25 - 2 / 2001, 1e-5)


@pytest.mark.parametrize("name", ["ctc_loss", "rnnt_loss"])
def test_alignments_with_every_size_unknown(name):
    shape = (5, len(STEPS), 3) if name == "ctc_loss" else (len(STEPS), 5, 4, 3)
    labels, steps, counts = ctc_operands()
    arrays = [np.random.default_rng(0).normal(size=shape), labels, steps.clip(1), counts]
    function = getattr(F, name)
    with program() as main:
        dtypes = ["float64", "int32", "int64", "int64"]
        inputs = [
            paddle.static.data(f"x{i}", [-1] * x.ndim, dtypes[i]) for i, x in enumerate(arrays)
        ]
        inputs[0].stop_gradient = False
        loss = function(*inputs)
        fetched = [loss, *paddle.static.gradients(loss, inputs[0])]
    found = paddle.static.Executor().run(main, {f"x{i}": x for i, x in enumerate(arrays)}, fetched)
    for got, want in zip(found, with_gradient(lambda x: function(x, *arrays[1:]), arrays[0])):
        np.testing.assert_allclose(got, want, atol=1e-12)


def test_fastemit_scales_the_gradients_of_labels(both_paths):
    logs = np.random.default_rng(0).normal(size=(1, 3, 2, 2))
    operands = tensor([[1]]), tensor([3]), tensor([1])
    plain, eager = (
        with_gradient(lambda x, share=share: F.rnnt_loss(x, *operands, 0, share), logs)
        for share in (0, 0.5)
    )
    assert plain[0] == eager[0]
    np.testing.assert_allclose(eager[1], plain[1] * [1, 1.5])


RNG = np.random.default_rng(0)
X, Y, Z = (tensor(RNG.uniform(0.1, 0.9, (4, 3))) for _ in range(3))
WEIGHT, CLASSES, SIGNS = tensor([1.0, 2, 3], "float64"), tensor([0, 2, 1, 2]), (Y - 0.5).sign()
LENGTHS = tensor([[1], [2], [1]]), tensor([2, 1, 2]), tensor([1, 1, 0])
LATTICE = tensor(RNG.normal(size=(3, 2, 2, 3)))


def manhattan(x, y):
    return (x - y).abs().sum(-1)


LAYERS = [
    (nn.BCELoss, F.binary_cross_entropy, (X, Y), {"weight": WEIGHT}),
    (nn.BCEWithLogitsLoss, F.binary_cross_entropy_with_logits, (X, Y), {"pos_weight": WEIGHT}),
    (nn.CTCLoss, F.ctc_loss, (LATTICE[:, 0].transpose([1, 0, 2]), *LENGTHS), {"blank": 0}),
    (nn.CosineEmbeddingLoss, F.cosine_embedding_loss, (X, Y, SIGNS[:, 0]), {"margin": 0.2}),
    (nn.CrossEntropyLoss, F.cross_entropy, (X, CLASSES), {"label_smoothing": 0.1}),
    (nn.GaussianNLLLoss, F.gaussian_nll_loss, (X, Y, Z), {"full": True, "epsilon": 0.5}),
    (nn.HingeEmbeddingLoss, F.hinge_embedding_loss, (X, SIGNS), {"margin": 0.5}),
    (nn.KLDivLoss, F.kl_div, (X, Y), {"log_target": True}),
    (nn.L1Loss, F.l1_loss, (X, Y), {}),
    (nn.MSELoss, F.mse_loss, (X, Y), {}),
    (nn.MarginRankingLoss, F.margin_ranking_loss, (X, Z, SIGNS), {"margin": 0.2}),
    (nn.MultiLabelMarginLoss, F.multi_label_margin_loss, (X, tensor([[1, -1, 0]] * 4)), {}),
    (nn.MultiLabelSoftMarginLoss, F.multi_label_soft_margin_loss, (X, Y), {"weight": WEIGHT}),
    (nn.MultiMarginLoss, F.multi_margin_loss, (X, CLASSES), {"p": 2, "weight": WEIGHT}),
    (nn.NLLLoss, F.nll_loss, (X, CLASSES), {"weight": WEIGHT, "ignore_index": 1}),
    (nn.PoissonNLLLoss, F.poisson_nll_loss, (X, 4 * Y), {"log_input": False, "epsilon": 0.1}),
    (nn.RNNTLoss, F.rnnt_loss, (LATTICE, *LENGTHS), {"blank": 2}),
    (nn.SmoothL1Loss, F.smooth_l1_loss, (X, Y), {"delta": 0.2, "is_huber": False}),
    (nn.SoftMarginLoss, F.soft_margin_loss, (X, SIGNS), {}),
    (nn.TripletMarginLoss, F.triplet_margin_loss, (X, Y, Z), {"p": 1, "swap": True}),
    (
        nn.TripletMarginWithDistanceLoss,
        F.triplet_margin_with_distance_loss,
        (X, Y, Z),
        {"distance_function": manhattan, "margin": 2},
    ),
]


@pytest.mark.parametrize(("layer", "function", "operands", "options"), LAYERS)
def test_layer_equals_its_function(layer, function, operands, options):
    for given in ({}, options | {"reduction": "none"}):
        assert layer(**given)(*operands).tolist() == function(*operands, **given).tolist()
    with pytest.raises(ValueError, match=f"^{layer.__name__}: reduction"):
        layer(reduction="max")


def test_pytorch_spellings():
    assert nn.SmoothL1Loss()(input=X, target=Y) == F.smooth_l1_loss(X, Y)
    assert nn.CrossEntropyLoss()(X, target=CLASSES) == F.cross_entropy(X, target=CLASSES)
    assert nn.KLDivLoss("batchmean", True).log_target
    assert nn.CrossEntropyLoss(None, -100, "sum", True).soft_label
    for build, meant in (
        (lambda: nn.L1Loss(size_average=False), "sum"),
        (lambda: nn.MSELoss(True), "mean"),
        (lambda: nn.BCELoss(None, None, False), "none"),
        (lambda: nn.CrossEntropyLoss(None, True, -100, False), "none"),
        (lambda: nn.NLLLoss(reduce=True), "mean"),
    ):
        with pytest.raises(ValueError, match=f"reduction='{meant}'"):
            build()
    with pytest.raises(TypeError, match="ignore_index"):
        F.cross_entropy(X, CLASSES, None, True)


def test_hierarchical_sigmoid_is_a_distribution():
    layer = nn.HSigmoidLoss(3, 8)
    assert [p.shape for p in layer.parameters()] == [[7, 3], [7, 1]]
    assert nn.HSigmoidLoss(3, 8, bias_attr=False, is_custom=True).weight.shape == [8, 3]
    losses = layer(paddle.ones([8, 3]), paddle.arange(8))
    assert float((-losses).exp().sum()) == pytest.approx(1, 1e-5)


def test_adaptive_softmax_trains_all_its_weights():
    paddle.seed(0)
    layer = nn.AdaptiveLogSoftmaxWithLoss(16, 9, [2, 5], div_value=2, head_bias=True)
    shapes = [[16, 4], [4], [16, 8], [8, 3], [16, 4], [4, 4]]
    assert [p.shape for p in layer.state_dict().values()] == shapes
    x, labels = paddle.eye(9, 16), paddle.arange(9)
    optimizer = paddle.optimizer.Adam(0.1, parameters=layer.parameters())
    for _ in range(25):
        layer(x, labels)[1].backward()
        optimizer.step()
        optimizer.clear_grad()
    assert layer.predict(x).tolist() == labels.tolist()
    np.testing.assert_allclose(layer(x, labels)[0], layer.log_prob(x).diagonal(), atol=1e-5)
    weights = layer.head_weight, [list(pair) for pair in layer.tail_weights]
    short = F.adaptive_log_softmax_with_loss(x, labels, *weights, [2, 5], layer.head_bias)
    assert short[1] == layer(x, labels)[1]
    for cutoffs in ([], [0], [3, 3], [9], [2.5]):
        with pytest.raises(ValueError, match="cutoffs"):
            nn.AdaptiveLogSoftmaxWithLoss(16, 9, cutoffs)

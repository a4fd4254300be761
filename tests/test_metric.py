import numpy as np
import pytest
from scipy import stats

import paddle
from paddle.metric import Accuracy, Auc, Metric, Precision, Recall, accuracy
from paths import program

SCORES = np.float32([[0.1, 0.5, 0.4], [0.3, 0.3, 0.3], [0.9, 0.06, 0.04], [0.1, 0.2, 0.7]])
LABELS = np.int64([[2], [0], [0], [0]])


@pytest.mark.parametrize("labels", [LABELS, LABELS[:, 0], np.eye(3)[LABELS[:, 0]]])
def test_accuracy_accumulates_for_every_form_of_label(labels):
    metric = Accuracy((1, 2, 5))
    scores, labels = paddle.to_tensor(SCORES), paddle.to_tensor(labels)
    assert metric.update(metric.compute(scores, labels)) == [0.5, 0.75, 1]
    assert metric.update(metric.compute(scores[:1], labels[:1]).numpy()) == [0, 1, 1]
    assert metric.accumulate() == [0.4, 0.8, 1]
    assert metric.name() == ["acc_top1", "acc_top2", "acc_top5"]
    metric.reset()
    assert metric.accumulate() == [0, 0, 0]


def test_accuracy_of_sequences():
    metric, scores = Accuracy(name="hits"), paddle.to_tensor(SCORES.reshape(2, 2, 3))
    for shape in ([2, 2], [2, 2, 1]):
        assert metric.update(metric.compute(scores, paddle.to_tensor(LABELS.reshape(shape)))) == 0.5
    assert (metric.name(), metric.count) == (["hits"], [8])


def test_accuracy_function_and_its_counts():
    scores, labels = paddle.to_tensor(SCORES, "float64"), paddle.to_tensor(LABELS, "int32")
    correct, total = paddle.zeros([1], "int32"), paddle.zeros([1], "int64")
    result = accuracy(scores, labels, 2, correct, total)
    assert (result.dtype, result.shape, float(result)) == (paddle.float32, [], 0.75)
    assert (int(correct), int(total)) == (3, 4)
    assert float(accuracy(scores[:0], labels[:0])) == 0


def test_accuracy_in_a_program_with_unknown_sizes():
    with program() as main:
        x, y = paddle.static.data("x", [-1, -1]), paddle.static.data("y", [-1, 1], "int64")
        fetched = [accuracy(x, y, k=2), Accuracy((1, 5)).compute(x, y)]
    share, hits = paddle.static.Executor().run(main, {"x": SCORES, "y": LABELS}, fetched)
    assert share == 0.75
    assert hits.argmax(1).tolist() == [1, 0, 0, 2]


def test_precision_and_recall():
    preds, labels = np.array([[0.9], [0.6], [0.7], [0.2], [0.1], [0.4]]), np.array([1, 0, 1] * 2)
    for metric, name, value in ((Precision(), "precision", 2 / 3), (Recall(), "recall", 0.5)):
        metric.update(*metric.compute(preds[:2], labels[:2]))
        metric.update(paddle.to_tensor(preds[2:]), paddle.to_tensor(labels[2:]))
        assert (metric.name(), metric.accumulate()) == (name, value)
        metric.reset()
        assert metric.accumulate() == 0


def test_areas_under_both_curves():
    rng = np.random.default_rng(0)
    scores = rng.permutation(200) / 200
    labels = (rng.random(200) < scores).astype("int64")
    ranked = labels[np.argsort(-scores)]
    pairs = stats.mannwhitneyu(scores[labels == 1], scores[labels == 0]).statistic
    expected = {
        "ROC": pairs / labels.sum() / (1 - labels).sum(),
        "PR": (ranked.cumsum() / np.arange(1, 201))[ranked == 1].mean(),
    }
    for curve, area in expected.items():
        metric = Auc(curve)
        assert (metric.name(), metric.accumulate()) == ("auc", 0)
        for part in (slice(50), slice(50, None)):
            metric.update(np.stack([1 - scores, scores], 1)[part], labels[part, None])
        assert metric.accumulate() == pytest.approx(area)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (Metric, TypeError, "abstract"),
        (lambda: Accuracy((0,)), ValueError, "positive"),
        (lambda: Accuracy().compute(paddle.eye(3), paddle.ones([2, 1])), ValueError, "samples"),
        (lambda: Precision().update([1], np.ones(1)), ValueError, "preds must be a Tensor"),
        (lambda: Recall().update(np.ones(2), np.ones(1)), ValueError, "2 predictions for 1"),
        (lambda: Auc("x"), ValueError, "curve"),
        (lambda: Auc().update(np.array([[0, 1.5]]), np.ones(1)), AssertionError, "1.5"),
        (lambda: Auc().update(np.array([[0, np.nan]]), np.ones(1)), ValueError, "nan"),
        (lambda: accuracy(paddle.eye(3), paddle.ones([3], "int64")), ValueError, r"\[N, 1\]"),
        (lambda: accuracy(paddle.eye(3), paddle.ones([3, 1])), TypeError, "integers"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()

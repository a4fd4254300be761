"""The metrics. `compute` works on tensors and can be traced; `update` counts on NumPy."""

from __future__ import annotations

import abc
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import paddle
from oarlock.core import dtypes, sizes
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views, writes
from paddle._operator import operator


def _as_array(value: Any, name: str) -> np.ndarray:
    if isinstance(value, Tensor):
        return maps.widened(value).numpy()
    if not isinstance(value, np.ndarray):
        raise ArgumentError(f"{name} must be a Tensor or a NumPy array, got {type(value).__name__}")
    return value


def _paired(owner: Metric, preds: Any, labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """Two vectors of one length."""
    method = f"{type(owner).__name__}.update"
    preds, labels = _as_array(preds, f"{method}: preds"), _as_array(labels, f"{method}: labels")
    if preds.size != labels.size:
        raise ValueError(f"{method}: got {preds.size} predictions for {labels.size} labels")
    return preds.ravel(), labels.ravel()


def _ratio(part: Any, whole: Any) -> float:
    return float(part) / whole if whole else 0.0


def _hits(scores: Tensor, label: Tensor, k: Any) -> Tensor:
    """For each of the `k` best classes, whether it is the label, whose last axis has size 1."""
    best = paddle.topk(views.stop_gradient(scores), k)[1]
    return best == maps.cast(label, dtypes.int64)


class Metric(abc.ABC):
    """The interface that `Model` uses: for each batch `update(*compute(outputs, labels))`."""

    def __init__(self) -> None:  # noqa: B027
        """A metric's state belongs to its subclass."""

    @abc.abstractmethod
    def reset(self) -> None:
        """Forget the batches so far."""

    @abc.abstractmethod
    def update(self, *args: Any) -> Any:
        """Count one batch."""

    @abc.abstractmethod
    def accumulate(self) -> Any:
        """The measure over the batches so far."""

    @abc.abstractmethod
    def name(self) -> Any:
        """The measure's name, or a list of names if there are several."""

    def compute(self, *args: Any) -> Any:
        """The part of the work that is done on tensors. By default there is none."""
        return args


class Accuracy(Metric):
    """The share of samples whose label is among the k best classes, for each k in `topk`."""

    def __init__(
        self, topk: Sequence[int] = (1,), name: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        if min(topk, default=0) < 1:
            raise ValueError(f"Accuracy: topk must hold positive integers, got {topk}")
        self.topk, self.maxk = topk, max(topk)
        stem = name or "acc"
        self._name = [stem] if self.maxk == 1 else [f"{stem}_top{k}" for k in topk]
        self.reset()

    def compute(self, pred: Tensor, label: Tensor, *args: Any) -> Tensor:
        """1 where the best, second best... class is the label, which is a class or one-hot."""
        if label.ndim < pred.ndim:
            label = views.reshape(label, (*label._shape, 1))
        elif label._shape[-1] != 1:
            label = paddle.argmax(label, -1, keepdim=True)
        if sizes.shapes_differ(label._shape[:-1], pred._shape[:-1]):
            raise ValueError(
                f"Accuracy.compute: the predictions are for samples of shape {pred.shape[:-1]}, "
                f"the labels for {label.shape[:-1]}"
            )
        k = sizes.deferred(min, self.maxk, pred._shape[-1])
        return maps.cast(_hits(pred, label, k), dtypes.float32)

    def update(self, correct: Any, *args: Any) -> Any:
        """Count what `compute` gave. Returns this batch's accuracy."""
        correct = _as_array(correct, "Accuracy.update: correct")
        samples, shares = math.prod(correct.shape[:-1]), []
        for index, k in enumerate(self.topk):
            hits = float(correct[..., :k].sum(dtype=np.float64))
            self.total[index] += hits
            self.count[index] += samples
            shares.append(_ratio(hits, samples))
        return shares[0] if len(shares) == 1 else shares

    def reset(self) -> None:
        self.total, self.count = [0.0] * len(self.topk), [0] * len(self.topk)

    def accumulate(self) -> Any:
        shares = list(map(_ratio, self.total, self.count))
        return shares[0] if len(shares) == 1 else shares

    def name(self) -> list[str]:
        return self._name


class Precision(Metric):
    """Of the samples predicted positive, the share that are. A probability of 0.5 is positive."""

    def __init__(self, name: str = "precision", *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.tp, self.fp, self._name = 0, 0, name

    def update(self, preds: Any, labels: Any) -> None:
        preds, labels = _paired(self, preds, labels)
        right = labels[np.floor(preds + 0.5) == 1] == 1
        self.tp += int(right.sum())
        self.fp += int((~right).sum())

    def reset(self) -> None:
        self.tp = self.fp = 0

    def accumulate(self) -> float:
        return _ratio(self.tp, self.tp + self.fp)

    def name(self) -> str:
        return self._name


class Recall(Metric):
    """Of the positive samples, the share that are found. As in Paddle, 0.5 is negative here."""

    def __init__(self, name: str = "recall", *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.tp, self.fn, self._name = 0, 0, name

    def update(self, preds: Any, labels: Any) -> None:
        preds, labels = _paired(self, preds, labels)
        found = np.rint(preds[labels == 1]) == 1
        self.tp += int(found.sum())
        self.fn += int((~found).sum())

    def reset(self) -> None:
        self.tp = self.fn = 0

    def accumulate(self) -> float:
        return _ratio(self.tp, self.tp + self.fn)

    def name(self) -> str:
        return self._name


class Auc(Metric):
    """The area under the "ROC" or the "PR" curve, with scores cut at `num_thresholds` steps."""

    def __init__(
        self,
        curve: str = "ROC",
        num_thresholds: int = 4095,
        name: str = "auc",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        if curve not in ("ROC", "PR"):
            raise ValueError(f"Auc: curve must be 'ROC' or 'PR', got {curve!r}")
        if num_thresholds < 1:
            raise ValueError(f"Auc: num_thresholds must be positive, got {num_thresholds}")
        self._curve, self._num_thresholds, self._name = curve, num_thresholds, name
        self.reset()

    def update(self, preds: Any, labels: Any) -> None:
        """Count a batch. Column 1 of `preds` is the probability of the positive class."""
        preds = _as_array(preds, "Auc.update: preds")
        if preds.ndim != 2 or preds.shape[1] < 2:
            raise ValueError(f"Auc.update: preds must have shape [N, 2], got {list(preds.shape)}")
        scores, labels = _paired(self, preds[:, 1], labels)
        steps, count = scores * self._num_thresholds, self._num_thresholds + 1
        if (outside := scores[~((steps > -1) & (steps < count))]).size:
            raise AssertedError(f"Auc.update: preds must lie between 0 and 1, got {outside[0]}")
        buckets = steps.astype(np.int64)
        self._stat_pos += np.bincount(buckets[labels != 0], minlength=count)
        self._stat_neg += np.bincount(buckets[labels == 0], minlength=count)

    @staticmethod
    def trapezoid_area(x1: Any, x2: Any, y1: Any, y2: Any) -> Any:
        return abs(x1 - x2) * (y1 + y2) / 2.0

    def accumulate(self) -> float:
        """0 until the curve exists. Precision is a step function of recall: no interpolation."""
        positives, negatives = self._stat_pos[::-1], self._stat_neg[::-1]
        true, false = positives.cumsum(), negatives.cumsum()
        if self._curve == "PR":
            return float(_ratio(positives @ (true / np.maximum(true + false, 1)), true[-1]))
        areas = self.trapezoid_area(false, false - negatives, true, true - positives)
        return float(_ratio(areas.sum(), true[-1] * false[-1]))

    def reset(self) -> None:
        self._stat_pos = np.zeros(self._num_thresholds + 1)
        self._stat_neg = np.zeros(self._num_thresholds + 1)

    def name(self) -> str:
        return self._name


@operator(method=False)
def accuracy(
    input: Tensor,
    label: Tensor,
    k: int = 1,
    correct: Tensor | None = None,
    total: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The share of the rows of `input` whose label, of shape [N, 1], is among the `k` largest.

    `correct` and `total` receive the two counts.
    """
    if input.ndim != 2 or sizes.shapes_differ(label._shape, (input._shape[0], 1)):
        raise ValueError(
            f"input and label must have shapes [N, C] and [N, 1], got {input.shape} and "
            f"{label.shape}"
        )
    if label.dtype.kind not in "iu":
        raise ArgumentError(f"label must hold integers, got {label.dtype.label}")
    hits = _hits(input, label, k).sum()
    samples = paddle.numel(label)
    for target, count in ((correct, hits), (total, samples)):
        if isinstance(target, Tensor):
            writes.store(target, maps.cast(count, target.dtype))
        elif target is not None:
            raise ArgumentError(f"correct and total must be Tensors, got {type(target).__name__}")
    return maps.cast(hits, dtypes.float32) / maps.cast(samples.clip(min=1), dtypes.float32)

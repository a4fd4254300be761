"""Losses that own the weights of a classifier over many classes."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle._operator import export
from paddle.nn import functional
from paddle.nn.layer.container import LayerList, ParameterList
from paddle.nn.layer.layers import Layer


class HSigmoidLoss(Layer):
    """`functional.hsigmoid_loss`. With `is_custom`, `num_classes` counts the tree's inner nodes."""

    def __init__(
        self,
        feature_size: int,
        num_classes: int,
        weight_attr: Any = None,
        bias_attr: Any = None,
        is_custom: bool = False,
        is_sparse: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__()
        if num_classes < 2 and not is_custom:
            raise ValueError(f"HSigmoidLoss: num_classes must be at least 2, got {num_classes}")
        self._feature_size, self._num_classes = feature_size, num_classes
        self._is_custom, self._is_sparse, self._name = is_custom, is_sparse, name
        self._weight_attr, self._bias_attr = weight_attr, bias_attr
        nodes = num_classes if is_custom else num_classes - 1
        self.weight = self.create_parameter([nodes, feature_size], weight_attr)
        self.bias = self.create_parameter([nodes, 1], bias_attr, is_bias=True)

    def forward(
        self,
        input: Tensor,
        label: Tensor,
        path_table: Tensor | None = None,
        path_code: Tensor | None = None,
    ) -> Tensor:
        return functional.hsigmoid_loss(
            input, label, self._num_classes, self.weight, self.bias, path_table, path_code
        )


class AdaptiveLogSoftmaxWithLoss(Layer):
    """`functional.adaptive_log_softmax_with_loss`, for classes numbered from common to rare.

    Each cluster sees the input through a projection `div_value` times narrower than the last.
    """

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        weight_attr: Any = None,
        bias_attr: Any = None,
        div_value: float = 4.0,
        head_bias: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__()
        bounds = [0, *cutoffs, n_classes]
        if len(bounds) < 3 or any(a >= b or a != int(a) for a, b in itertools.pairwise(bounds)):
            raise ValueError(
                "AdaptiveLogSoftmaxWithLoss: cutoffs must be rising integers from 1 to "
                f"{n_classes - 1}, got {list(cutoffs)}"
            )
        self.in_features, self.n_classes, self.div_value = in_features, n_classes, div_value
        self._weight_attr, self._bias_attr, self.is_head_bias = weight_attr, bias_attr, head_bias
        self.cutoffs = [int(bound) for bound in bounds[1:]]
        self.shortlist_size, self.n_clusters = self.cutoffs[0], len(self.cutoffs) - 1
        self.head_size = self.shortlist_size + self.n_clusters
        self.head_weight = self.create_parameter([in_features, self.head_size], weight_attr)
        self.head_bias = self.create_parameter(
            [self.head_size], bias_attr if head_bias else False, is_bias=True
        )
        self.tail_weights: Any = LayerList()
        for cluster, (low, high) in enumerate(itertools.pairwise(self.cutoffs), 1):
            width = int(in_features // div_value**cluster)
            shapes = [in_features, width], [width, high - low]
            pair = [self.create_parameter(shape, weight_attr) for shape in shapes]
            self.tail_weights.append(ParameterList(pair))

    def forward(self, input: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        tails = [list(pair) for pair in self.tail_weights]
        return functional.adaptive_log_softmax_with_loss(
            input, label, self.head_weight, tails, self.cutoffs, self.head_bias
        )

    def log_prob(self, input: Tensor) -> Tensor:
        """The log-probabilities of all classes."""
        head = functional.log_softmax(functional.linear(input, self.head_weight, self.head_bias))
        parts = [head[..., : self.shortlist_size]]
        for entry, (projection, output) in enumerate(self.tail_weights, self.shortlist_size):
            scores = functional.linear(functional.linear(input, projection), output)
            parts.append(functional.log_softmax(scores) + head[..., entry : entry + 1])
        return views.concat(parts, input.ndim - 1)

    def predict(self, input: Tensor) -> Tensor:
        """The most likely classes."""
        return self.log_prob(input).argmax(-1)


export(globals())

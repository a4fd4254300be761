"""Layers that normalise over the batch."""

from __future__ import annotations

from typing import Any

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from paddle._arguments import DTypeLike, as_dtype
from paddle.nn import functional
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional.batch_norm import as_epsilon, channel_axis, tracking
from paddle.nn.initializer import Constant
from paddle.nn.layer._keywords import shown
from paddle.nn.layer.layers import Layer
from paddle.nn.parameter import ParamAttr

__all__ = ["BatchNorm", "BatchNorm1D", "BatchNorm2D", "BatchNorm3D", "SyncBatchNorm"]


class _Normaliser(Layer):
    """The running statistics are parameters that are not trained. None is of a half type."""

    def _create(
        self,
        channels: int,
        weight_attr: Any,
        bias_attr: Any,
        dtype: DTypeLike,
        mean_name: str | None,
        variance_name: str | None,
    ) -> None:
        dtype = dtypes.float32 if as_dtype(dtype).is_half else dtype
        self.weight = self.create_parameter([channels], weight_attr, dtype, False, Constant(1))
        self.bias = self.create_parameter([channels], bias_attr, dtype, True)
        self._mean, self._variance = (
            self.create_parameter([channels], ParamAttr(name, start, trainable=False), dtype)
            for name, start in [(mean_name, Constant(0)), (variance_name, Constant(1))]
        )

    def _normalise(self, x: Tensor, data_format: str, use_global_stats: bool | None) -> Tensor:
        tensors = x, self._mean, self._variance, self.weight, self.bias
        return functional.batch_norm(
            *tensors, self.training, self._momentum, self._epsilon, data_format, use_global_stats
        )


class BatchNorm(_Normaliser):
    """`functional.batch_norm` of 2 to 5 axes, and then the activation that `act` names.

    With `trainable_statistics`, it uses and tracks the batch's statistics in evaluation too.
    """

    def __init__(
        self,
        num_channels: int,
        act: str | None = None,
        is_test: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        param_attr: Any = None,
        bias_attr: Any = None,
        dtype: DTypeLike = "float32",
        data_layout: str = "NCHW",
        in_place: bool = False,
        moving_mean_name: str | None = None,
        moving_variance_name: str | None = None,
        do_model_average_for_mean_and_var: bool = True,
        use_global_stats: bool = False,
        trainable_statistics: bool = False,
    ) -> None:
        super().__init__()
        activations = *vars(functional.activation)["__all__"], "sigmoid", "tanh"
        if act is not None and act not in activations:
            raise ValueError(f"BatchNorm: act must name an activation, got {act!r}")
        self._create(
            num_channels, param_attr, bias_attr, dtype, moving_mean_name, moving_variance_name
        )
        self._mean.do_model_average = do_model_average_for_mean_and_var
        self._variance.do_model_average = do_model_average_for_mean_and_var
        self._act, self._is_test, self._data_layout = act, is_test, data_layout
        self._param_attr, self._bias_attr, self._in_place = param_attr, bias_attr, in_place
        self._momentum, self._epsilon = momentum, epsilon
        self._use_global_stats, self._trainable_statistics = use_global_stats, trainable_statistics

    def forward(self, input: Tensor) -> Tensor:
        tracks = self._trainable_statistics or (self.training and not self._is_test)
        result = self._normalise(input, self._data_layout, self._use_global_stats or not tracks)
        return getattr(functional, self._act)(result) if self._act else result


class _BatchNormBase(_Normaliser):
    _ranks: tuple[int, ...] = (2, 3, 4, 5)
    _formats: tuple[str, ...] = ("NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC")

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        names = name and f"{name}_mean", name and f"{name}_variance"
        self._create(num_features, weight_attr, bias_attr, None, *names)
        self._num_features, self._momentum, self._epsilon = num_features, momentum, epsilon
        self._data_format, self._use_global_stats, self._name = data_format, use_global_stats, name
        self._weight_attr, self._bias_attr = weight_attr, bias_attr

    def forward(self, input: Tensor) -> Tensor:
        if self._data_format not in self._formats or input.ndim not in self._ranks:
            raise ValueError(
                f"{type(self).__name__}: needs {' or '.join(map(str, self._ranks))} axes in one of "
                f"{self._formats}, got shape {list(input._shape)} in {self._data_format!r}"
            )
        return self._normalise(input, self._data_format, self._use_global_stats)

    def extra_repr(self) -> str:
        settings = "_num_features", "_momentum", "_epsilon"
        return shown(self, *settings, _data_format="NCHW", _name=None)


class BatchNorm1D(_BatchNormBase):
    """`functional.batch_norm` of a batch of vectors or sequences."""

    _ranks = (2, 3)
    _formats = ("NC", "NCL", "NLC", "NCHW", "NHWC")

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCL",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        attrs = weight_attr, bias_attr
        super().__init__(
            num_features, momentum, epsilon, *attrs, data_format, use_global_stats, name
        )


class BatchNorm2D(_BatchNormBase):
    """`functional.batch_norm` of a batch of images."""

    _ranks = (4,)
    _formats = ("NCHW", "NHWC")


class BatchNorm3D(_BatchNormBase):
    """`functional.batch_norm` of a batch of volumes."""

    _ranks = (5,)
    _formats = ("NCDHW", "NDHWC", "NCHW", "NHWC")

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCDHW",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        attrs = weight_attr, bias_attr
        super().__init__(
            num_features, momentum, epsilon, *attrs, data_format, use_global_stats, name
        )


class SyncBatchNorm(_BatchNormBase):
    """Batch norm whose statistics are those of all ranks' batches together, in training.

    A weight or bias whose attribute is False exists all the same, and is not trained.
    """

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        attrs = weight_attr, bias_attr
        super().__init__(num_features, momentum, epsilon, *attrs, data_format, None, name)
        for member, start in ("weight", 1), ("bias", 0):
            if getattr(self, member) is None:
                fixed = ParamAttr(initializer=Constant(start), trainable=False)
                made = self.create_parameter([num_features], fixed, self._mean.dtype, not start)
                setattr(self, member, made)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x)

    def _normalise(self, x: Tensor, data_format: str, use_global_stats: bool | None) -> Tensor:
        from paddle.distributed import _batch_norm, is_initialized

        by_running = not self.training if use_global_stats is None else use_global_stats
        if by_running or not is_initialized():
            return super()._normalise(x, data_format, use_global_stats)
        axis = channel_axis(x, data_format)
        if x._shape[axis] != self._num_features:
            shape = list(x._shape)
            raise ValueError(f"SyncBatchNorm: needs {self._num_features} channels, got {shape}")
        tensors = as_floats(x), self._mean, self._variance, self.weight, self.bias
        numbers = axis, as_epsilon(self._epsilon), float(self._momentum)
        return tracking(*tensors, *numbers, _batch_norm.sum_over_ranks)

    @classmethod
    def convert_sync_batchnorm(cls, layer: Layer) -> Layer:
        """`layer`, with one of these in place of each BatchNorm1D, 2D and 3D in it.

        The new layers take over the old ones' parameters, statistics, settings and mode.
        """
        result = layer
        if isinstance(layer, _BatchNormBase) and not isinstance(layer, cls):
            settings = layer._num_features, layer._momentum, layer._epsilon
            weight, bias = (False if part is None else None for part in (layer.weight, layer.bias))
            result = cls(*settings, weight, bias, layer._data_format)
            for name, parameter in layer._parameters.items():
                if parameter is not None:
                    setattr(result, name, parameter)
            result._weight_attr, result._bias_attr = layer._weight_attr, layer._bias_attr
            result._use_global_stats, result._name = layer._use_global_stats, layer._name
            result.training = layer.training
        for name, sublayer in list(layer._sub_layers.items()):
            if sublayer is not None:
                result.add_sublayer(name, cls.convert_sync_batchnorm(sublayer))
        return result

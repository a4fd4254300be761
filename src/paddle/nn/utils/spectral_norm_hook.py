"""A weight divided by its largest singular value."""

from __future__ import annotations

from typing import TypeVar

from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views, writes
from paddle.nn.functional.distance import normalize
from paddle.nn.layer import Conv1DTranspose, Conv2DTranspose, Conv3DTranspose, Layer, Linear
from paddle.nn.utils._derived import Derived
from paddle.tensor.random import randn

L = TypeVar("L", bound=Layer)

_OUTPUTS_SECOND = (Linear, Conv1DTranspose, Conv2DTranspose, Conv3DTranspose)


class SpectralNorm(Derived):
    def __init__(self, name: str, n_power_iterations: int, dim: int, eps: float) -> None:
        super().__init__(name, dim)
        self.n_power_iterations, self.eps = n_power_iterations, eps

    def reshape_weight_to_matrix(self, weight: Tensor) -> Tensor:
        return views.move_axes(weight, [self.dim], [0]).reshape([weight._shape[self.dim], -1])

    def unit(self, vector: Tensor) -> Tensor:
        return normalize(vector, axis=0, epsilon=self.eps)

    def compute_weight(self, layer: Layer) -> Tensor:
        weight = layer._parameters[f"{self.name}_orig"]
        matrix = self.reshape_weight_to_matrix(weight)
        left, right = layer._buffers[f"{self.name}_u"], layer._buffers[f"{self.name}_v"]
        with using(state.graph, grad=False):
            u, v = maps.copy(left), maps.copy(right)  # backward needs them after the next call too
            if layer.training:
                for _ in range(self.n_power_iterations):
                    v = self.unit(u @ matrix)
                    u = self.unit(matrix @ v)
                writes.write(left, u)
                writes.write(right, v)
        return weight / (u @ (matrix @ v))


def spectral_norm(
    layer: L,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> L:
    """Divide the parameter `name`, from now on NAME_orig, by its spectral norm on each call.

    Its rows go along `dim`, by default the axis of the outputs. Each call in training improves
    the singular vectors NAME_u and NAME_v by `n_power_iterations` steps.
    """
    weight = SpectralNorm.replaced("spectral_norm", layer, name)
    if n_power_iterations <= 0:
        given = n_power_iterations
        raise ValueError(f"spectral_norm: n_power_iterations must be positive, got {given}")
    dim = int(isinstance(layer, _OUTPUTS_SECOND)) if dim is None else dim
    if not -weight.ndim <= dim < weight.ndim:
        raise ValueError(f"spectral_norm: shape {list(weight._shape)} has no axis {dim}")
    hook = SpectralNorm(name, n_power_iterations, dim % weight.ndim, eps)
    layer.add_parameter(f"{name}_orig", weight)
    delattr(layer, name)
    with using(None, grad=True):
        hook.attach(layer, maps.copy(weight))
        for suffix, size in zip("uv", hook.reshape_weight_to_matrix(weight)._shape):
            layer.register_buffer(f"{name}_{suffix}", hook.unit(randn([size], weight.dtype)))
    return layer

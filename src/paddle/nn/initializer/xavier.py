"""Glorot and Bengio's variance, which suits both the forward and the backward pass."""

from __future__ import annotations

from paddle.nn.initializer.initializer import Scaled


class XavierInitializer(Scaled):
    """Uniform or normal, with variance 2 * gain ** 2 / (fan_in + fan_out)."""

    def __init__(
        self,
        uniform: bool = True,
        fan_in: float | None = None,
        fan_out: float | None = None,
        seed: int = 0,
        gain: float = 1.0,
    ) -> None:
        self._uniform, self._seed = uniform, seed
        self._fan_in, self._fan_out, self._gain = fan_in, fan_out, gain

    def _fan(self, fan_in: int, fan_out: int) -> float:
        inputs = fan_in if self._fan_in is None else self._fan_in
        return (inputs + (fan_out if self._fan_out is None else self._fan_out)) / 2


class _OfOneKind(XavierInitializer):
    def __init__(
        self,
        fan_in: float | None = None,
        fan_out: float | None = None,
        gain: float = 1.0,
        name: str | None = None,
    ) -> None:
        super().__init__(self._uniform, fan_in, fan_out, 0, gain)


class XavierNormal(_OfOneKind):
    """Normal with variance 2 * gain ** 2 / (fan_in + fan_out)."""

    _uniform = False


class XavierUniform(_OfOneKind):
    """Uniform with variance 2 * gain ** 2 / (fan_in + fan_out). The default for weights."""

    _uniform = True

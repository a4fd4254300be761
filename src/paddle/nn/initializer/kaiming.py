"""He's variance, which allows for the activation that follows."""

from __future__ import annotations

from paddle.nn.initializer.initializer import Scaled, calculate_gain


class MSRAInitializer(Scaled):
    """Uniform or normal, with variance gain ** 2 / fan."""

    def __init__(
        self,
        uniform: bool = True,
        fan_in: float | None = None,
        seed: int = 0,
        negative_slope: float = 0,
        nonlinearity: str = "relu",
        mode: str = "fan_in",
    ) -> None:
        name = type(self).__name__
        if mode not in ("fan_in", "fan_out"):
            raise ValueError(f"{name}: mode must be 'fan_in' or 'fan_out', got {mode!r}")
        if mode == "fan_out" and fan_in is not None:
            raise ValueError(f"{name}: fan_in ({fan_in}) has no meaning with mode='fan_out'")
        self._uniform, self._seed, self._fan_in, self._mode = uniform, seed, fan_in, mode
        self._negative_slope, self._nonlinearity = negative_slope, nonlinearity
        self._gain = calculate_gain(nonlinearity, negative_slope)

    def _fan(self, fan_in: int, fan_out: int) -> float:
        if self._fan_in is not None:
            return self._fan_in
        return fan_in if self._mode == "fan_in" else fan_out


class _OfOneKind(MSRAInitializer):
    def __init__(
        self,
        fan_in: float | None = None,
        negative_slope: float = 0.0,
        nonlinearity: str = "relu",
        mode: str = "fan_in",
    ) -> None:
        super().__init__(self._uniform, fan_in, 0, negative_slope, nonlinearity, mode)


class KaimingNormal(_OfOneKind):
    """Normal with variance gain ** 2 / fan. `negative_slope` is that of "leaky_relu"."""

    _uniform = False


class KaimingUniform(_OfOneKind):
    """Uniform with variance gain ** 2 / fan. `negative_slope` is that of "leaky_relu"."""

    _uniform = True

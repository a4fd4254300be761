"""Running averages of a Program's parameters."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from oarlock.core import dtypes
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, views, writes
from paddle.static.parameters import create_global_var
from paddle.static.program import default_main_program
from paddle.static.scope import tensor_for
from paddle.utils import unique_name


class ExponentialMovingAverage:
    """Averages the default main Program's parameters that have `do_model_average`.

    Given the tensor `thres_steps`, the decay is at most (1 + thres_steps) / (10 + thres_steps).
    """

    def __init__(
        self, decay: float = 0.999, thres_steps: Tensor | None = None, name: str | None = None
    ) -> None:
        if not 0 <= decay < 1:
            raise ValueError(f"ExponentialMovingAverage: decay must lie in [0, 1), got {decay}")
        self._decay, self._thres_steps, self._name = decay, thres_steps, name or ""
        self._averages = {
            p: self._variable(f"{p.name}_ema", p._shape, dtypes.computed_in(p.dtype))
            for p in default_main_program().all_parameters()
            if getattr(p, "do_model_average", None) is not False and p.dtype.kind == "f"
        }
        self._weight = self._variable("ema_weight", (1,), dtypes.float64)  # of all terms together
        self._replaced: list[tuple[Tensor, Tensor]] = []

    def _variable(self, key: str, shape: Any, dtype: Any) -> Tensor:
        return create_global_var(shape, 0, dtype, True, name=unique_name.generate(self._name + key))

    def update(self) -> None:
        """Add the step that moves the averages to the Program. Call it after `minimize`."""
        with default_main_program()._graph.updating(), using(state.graph, grad=False):
            decay = creation.constant(self._decay, dtypes.float64)
            if self._thres_steps is not None:
                steps = views.reshape(maps.cast(self._thres_steps, decay.dtype), ())
                decay = arithmetic.minimum(decay, (1 + steps) / (10 + steps))
            writes.write(self._weight, self._weight * decay + (1 - decay))
            for parameter, average in self._averages.items():
                kept, new = (maps.cast(x, average.dtype) for x in (decay, 1 - decay))
                writes.write(average, average * kept + maps.cast(parameter, average.dtype) * new)

    @contextmanager
    def apply(self, executor: Any, need_restore: bool = True) -> Iterator[None]:
        """The parameters in the global scope are their averages, corrected for the start at 0."""
        with using(None, grad=False):
            weight, self._replaced = float(tensor_for(self._weight)), []
            for parameter, average in self._averages.items() if weight else ():
                held = tensor_for(parameter)
                self._replaced.append((held, maps.copy(held)))
                writes.write(
                    held, maps.cast(tensor_for(average) / weight, held.dtype), consume=True
                )
        try:
            yield
        finally:
            if need_restore:
                self.restore(executor)

    def restore(self, executor: Any) -> None:
        """Give the parameters the values that they had before the last `apply`."""
        with using(None, grad=False):
            for held, old in self._replaced:
                writes.write(held, old)

"""Loops whose steps are the user's own code, and whose outputs are stacked."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from oarlock.primitives.arithmetic import where
from paddle.tensor.manipulation import stack
from paddle.utils import map_structure


def stacked_steps(step: Callable[[Any], tuple[Any, Any, Any]], carried: Any) -> tuple[Any, Any]:
    """Repeats `outputs, carried, more = step(carried)`, at least once, for as long as `more`.

    Returns the outputs stacked along a new first axis, and the last `carried`. Both may be nests.
    If `more` is a tensor of a graph, the steps after the first become a loop in that graph.
    """
    outputs, carried, more = step(carried)
    if state.graph is None or not isinstance(more, Tensor):
        rows = [outputs]
        while more:
            outputs, carried, more = step(carried)
            rows.append(outputs)
        return map_structure(lambda *column: stack(column), *rows), carried
    from paddle.static.nn import while_loop

    def extend(stacked: Any, carried: Any, _: Tensor) -> tuple[Any, Any, Tensor]:
        outputs, carried, more = step(carried)
        longer = map_structure(lambda old, new: views.concat([old, new[None]], 0), stacked, outputs)
        return longer, carried, more

    start = [map_structure(lambda output: output[None], outputs), carried, more]
    stacked, carried, _ = while_loop(lambda *values: values[2], extend, start)
    return stacked, carried


def chosen(condition: Tensor, yes: Any, no: Any) -> Any:
    """`where` for two nests, with the axes of `condition` as the first ones of each tensor."""

    def choose(x: Tensor, y: Tensor) -> Tensor:
        shape = (*condition._shape, *[1] * (x.ndim - condition.ndim))
        return where(views.reshape(condition, shape), x, y)

    return map_structure(choose, yes, no)


def swap_leading(nest: Any) -> Any:
    """Time before batch, or back."""
    return map_structure(lambda x: views.transpose(x, (1, 0, *range(2, x.ndim))), nest)

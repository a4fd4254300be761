"""Many parameters as one vector."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable

from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import views
from paddle.tensor.manipulation import concat


def parameters_to_vector(parameters: Iterable[Tensor], name: str | None = None) -> Tensor:
    """A copy of all their elements, in order. It is a new leaf: no gradient goes back to them."""
    with using(state.graph, grad=False):
        vector = concat([views.flatten(parameter) for parameter in parameters])
    vector.stop_gradient = False
    return vector


def vector_to_parameters(
    vec: Tensor, parameters: Iterable[Tensor], name: str | None = None
) -> None:
    """Overwrite the parameters with consecutive pieces of a vector."""
    parameters = list(parameters)
    ends = [0, *itertools.accumulate(math.prod(parameter._shape) for parameter in parameters)]
    if vec._shape != (ends[-1],):
        raise ValueError(f"vector_to_parameters: needs shape [{ends[-1]}], got {list(vec._shape)}")
    with using(state.graph, grad=False):
        for parameter, (start, stop) in zip(parameters, itertools.pairwise(ends)):
            parameter.copy_(views.reshape(views.narrow(vec, 0, start, stop), parameter._shape))

"""One call of an operator, as either implementation runs it."""

import functools
from dataclasses import dataclass

import numpy as np

import paddle
from interop.results import brief, plain


@dataclass(repr=False)
class Operand:
    array: np.ndarray
    dtype: str
    differentiated: bool

    def __repr__(self):
        elements = brief(self.array) if self.array.size <= 6 else ""
        return f"{self.dtype}{list(self.array.shape)}{elements and '='}{elements}"


def filled(value, make):
    if isinstance(value, list):
        return [filled(item, make) for item in value]
    if isinstance(value, dict):
        return {key: filled(item, make) for key, item in value.items()}
    return make(value) if isinstance(value, Operand) else value


def weighted_sum(results):
    """A real number that depends on every element that carries a gradient, or None."""
    total = None
    for number, y in enumerate(results):
        if not isinstance(y, paddle.Tensor) or y.stop_gradient:
            continue
        real, imaginary = np.random.default_rng(number).uniform(0.5, 1.5, (2, *y.shape))
        if y.is_complex():
            weight = paddle.to_tensor(np.asarray(real + 1j * imaginary), y.dtype)
            term = paddle.real(y * weight).astype("float64").sum()
        elif y.is_floating_point():
            term = (y.astype("float64") * paddle.to_tensor(np.asarray(real))).sum()
        else:
            continue
        total = term if total is None else total + term
    return total


def evaluate(function, args, kwargs, gradients):
    """The results of the call, or else the operands' gradients. `function` may be a name."""
    leaves = []

    def tensor(operand):
        x = paddle.to_tensor(operand.array, operand.dtype)
        if gradients and operand.differentiated:
            x.stop_gradient = False
            leaves.append(x)
            return x.clone()  # the function may write to it
        return x

    if isinstance(function, str):
        function = functools.reduce(getattr, function.split("."), paddle)
    results = function(*filled(args, tensor), **filled(kwargs, tensor))
    results = list(results) if isinstance(results, (list, tuple)) else [results]
    if not gradients:
        return plain(results)
    if (total := weighted_sum(results)) is not None:
        total.backward()
    return plain([x.grad for x in leaves])

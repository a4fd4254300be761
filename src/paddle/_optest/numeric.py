"""Gradients by central differences, the reference for `check_grad`."""

from collections.abc import Callable

import numpy as np

from .arrays import Arrays, to_double


def random_seed(output: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Uneven weights for an output, since equal ones would hide a misplaced gradient.

    They are multiples of 1/64 near 1, which every floating-point type holds exactly.
    """
    parts = rng.integers(32, 96, (2, *output.shape)) / 64
    return np.asarray(parts[0] + 1j * parts[1] if np.iscomplexobj(output) else parts[0])


def central_differences(
    function: Callable[[Arrays], list[np.ndarray]],
    arrays: Arrays,
    name: str,
    seeds: dict[int, np.ndarray],
    step: float,
) -> np.ndarray:
    """The gradient of the real part of sum(conj(seed) * output) for one input, in 64 bits."""
    arrays = {key: to_double(array) for key, array in arrays.items()}
    weights = {position: to_double(seed) for position, seed in seeds.items()}
    centre = arrays[name]

    def outputs_at(element: int, shift: complex) -> list[np.ndarray]:
        moved = centre.copy()
        moved.flat[element] += shift
        return [to_double(output) for output in function(arrays | {name: moved})]

    def slope(element: int, direction: complex) -> float:
        above, below = (outputs_at(element, sign * step * direction) for sign in (1, -1))
        # Subtracting before summing keeps the outputs that did not move out of the rounding.
        rises = (np.sum(w.conj() * (above[at] - below[at])) for at, w in weights.items())
        return sum(float(rise.real) for rise in rises) / (2 * step)

    directions = (1, 1j) if np.iscomplexobj(centre) else (1,)
    slopes = [sum(d * slope(element, d) for d in directions) for element in range(centre.size)]
    return np.array(slopes, centre.dtype).reshape(centre.shape)

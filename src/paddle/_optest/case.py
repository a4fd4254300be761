"""`OpTest`, the base class of a test that states an operator's inputs and outputs."""

import random
import unittest
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

import paddle

from . import compare
from .arrays import entries, is_differentiable, named_arrays, to_dtype
from .binding import Call, bind, function_named
from .helpers import get_places
from .numeric import central_differences, random_seed
from .runs import Backward, run_eagerly, run_program

# Options that choose among PaddlePaddle's executors and compilers. Oarlock has one of each.
_EXECUTOR_OPTIONS = {
    "check_auto_parallel",
    "check_cinn",
    "check_pir",
    "check_pir_onednn",
    "check_symbol_infer",
    "in_place",
    "inplace_atol",
}
_KERNEL_ONLY_OUTPUTS = {"XShape"}
_STEP = 1e-5


class OpTest(unittest.TestCase):
    """A subclass's `setUp` sets `python_api` or `op_type`, `inputs`, `outputs` and any `attrs`.

    `inputs` and `outputs` map a slot's name to an array, or to a list of (name, array) pairs.
    `python_out_sig` names the function's results where they are not `outputs` in order.
    """

    op_type: str
    inputs: dict[str, Any]
    outputs: dict[str, Any]
    dtype: Any = None

    @classmethod
    def setUpClass(cls) -> None:
        """Seed the generators, so that a class draws the same inputs on every run."""
        super().setUpClass()
        cls.addClassCleanup(np.random.set_state, np.random.get_state())
        cls.addClassCleanup(random.setstate, random.getstate())
        np.random.seed(0)
        random.seed(0)

    @staticmethod
    def np_dtype_to_base_dtype(input: np.ndarray) -> np.ndarray:
        """Paddle takes NumPy's arrays as they are."""
        return input

    def check_output(self, *arguments: Any, **options: Any) -> None:
        """`check_output_with_place` on every place at hand."""
        for place in get_places():
            self.check_output_with_place(place, *arguments, **options)

    def check_grad(self, *arguments: Any, **options: Any) -> None:
        """`check_grad_with_place` on every place at hand."""
        for place in get_places():
            self.check_grad_with_place(place, *arguments, **options)

    def check_output_with_place(
        self,
        place: Any,
        atol: float | None = None,
        rtol: float | None = None,
        no_check_set: Collection[str] | None = None,
        equal_nan: bool = False,
        **modes: Any,
    ) -> None:
        """Compare the shape, dtype and values of each result with `outputs`, in each mode."""
        arrays, expected = named_arrays(self.inputs), named_arrays(self.outputs)
        unchecked = _expand(no_check_set or (), self.outputs)
        input_dtypes = {array.dtype for array in arrays.values()}
        runs = _runs(**modes)
        call, names = self._resolve(place, unchecked)
        for mode, run in runs.items():
            for name, actual in zip(names, run(call, arrays, place), strict=True):
                if name in expected and name not in unchecked:
                    label = f"{mode} output {name}"
                    compare.assert_dtype(label, actual, expected[name], input_dtypes)
                    compare.assert_output(label, actual, expected[name], atol, rtol, equal_nan)

    def check_output_customized(
        self, checker: Callable[[list[np.ndarray]], object], custom_place: Any = None, **modes: Any
    ) -> None:
        """Hand each mode's results to `checker`, for operators with no single right answer."""
        for place in [*get_places(), *([] if custom_place is None else [custom_place])]:
            self.check_output_with_place_customized(checker, place, **modes)

    def check_output_with_place_customized(
        self, checker: Callable[[list[np.ndarray]], object], place: Any, **modes: Any
    ) -> None:
        call, _ = self._resolve(place)
        for run in _runs(**modes).values():
            checker(run(call, named_arrays(self.inputs), place))

    def check_grad_with_place(
        self,
        place: Any,
        inputs_to_check: str | Sequence[str],
        output_names: str | Sequence[str],
        no_grad_set: Collection[str] | None = None,
        numeric_grad_delta: float = _STEP,
        *,
        max_relative_error: float | None = None,
        user_defined_grads: Sequence[Any] | None = None,
        user_defined_grad_outputs: Any = None,
        atol: float | None = None,
        numeric_place: Any = None,
        **modes: Any,
    ) -> None:
        """Compare gradients with `user_defined_grads`, or else with central differences.

        `user_defined_grads` are those of the average of the outputs' means, unless
        `user_defined_grad_outputs` gives the outputs' gradients.
        """
        arrays = named_arrays(self.inputs)
        checked = _expand(inputs_to_check, self.inputs)
        frozen = frozenset(_expand(no_grad_set or (), self.inputs))
        for name in checked:
            if name not in arrays or name in frozen or not is_differentiable(arrays[name]):
                raise ValueError(f"check_grad: {name!r} is not an input that takes a gradient")
        wanted = _expand(output_names, self.outputs)
        runs = _runs(**modes)
        call, names = self._resolve(place, named_arrays(self.outputs).keys() - set(wanted))
        if not checked or not wanted or not set(wanted) <= set(names):
            raise ValueError(f"check_grad: name some of {list(arrays)} and some of {names}")

        outputs = run_eagerly(call, arrays, place)
        targets = {names.index(name): outputs[names.index(name)] for name in wanted}
        seeds = _seeds(targets, user_defined_grad_outputs, of_mean=user_defined_grads is not None)
        if user_defined_grads is None:
            forward = partial(run_eagerly, call, place=numeric_place or paddle.CPUPlace())
            user_defined_grads = [
                central_differences(forward, arrays, name, seeds, numeric_grad_delta)
                for name in checked
            ]
        if len(user_defined_grads) != len(checked):
            raise ValueError(f"check_grad: give one of user_defined_grads for each of {checked}")
        for mode, run in runs.items():
            gradients = run(call, arrays, place, Backward(checked, seeds, frozen))
            for name, actual, expected in zip(checked, gradients, user_defined_grads, strict=True):
                label = f"{mode} gradient of {name}"
                self.assertEqual(actual.dtype, arrays[name].dtype, label)
                compare.assert_gradient(
                    label, actual, np.asarray(expected), max_relative_error, atol
                )

    def _resolve(self, place: Any, optional: Collection[str] = ()) -> tuple[Call, list[str]]:
        """The call to make and the names of its results, which may lack the `optional` ones.

        `python_api` comes first. Where it is missing, or gives the wrong number of results
        because it passes on only some inputs, the function that `op_type` names is used.
        """
        signature = getattr(self, "python_out_sig", None) or ()
        names = _expand(signature, self.outputs)
        every = [n for n in named_arrays(self.outputs) if n not in _KERNEL_ONLY_OUTPUTS]
        # A signature may rename or reorder results, but not drop part of a list of them.
        slots = [entries(slot, content).keys() for slot, content in self.outputs.items()]
        if not names or any(slot & set(names) and slot - set(names) for slot in slots):
            names = every

        op_type = getattr(self, "op_type", "")
        problem = f"set python_api, since op_type {op_type!r} names no function"
        for function in self._functions(op_type):
            call = bind(function, self.inputs, getattr(self, "attrs", None) or {})
            count = len(run_eagerly(call, named_arrays(self.inputs), place))
            for candidates in (names, [name for name in names if name not in optional]):
                if count == len(candidates):
                    return call, candidates
            problem = f"the operator gives {count} results, expected {names}"
        raise AssertionError(f"op_test: {problem}")

    def _functions(self, op_type: str) -> Iterable[Callable[..., Any]]:
        if python_api := getattr(self, "python_api", None):
            # Set on the class, a plain function would arrive here as a method.
            yield python_api.__func__ if _is_method_of(python_api, self) else python_api
        if named := function_named(op_type):
            yield named


def _is_method_of(function: Any, case: OpTest) -> bool:
    """Whether `function` is bound to the case although it was not written to take it."""
    bound = getattr(function, "__self__", None) is case
    return bound and function.__func__.__code__.co_varnames[:1] != ("self",)


def _runs(
    check_dygraph: bool = True,
    check_prim: bool = False,
    check_prim_pir: bool = False,
    only_check_prim: bool = False,
    **others: Any,
) -> dict[str, Callable[..., list[np.ndarray]]]:
    if unknown := others.keys() - _EXECUTOR_OPTIONS:
        raise TypeError(f"op_test: unknown options {sorted(unknown)}")
    runs: dict[str, Callable[..., list[np.ndarray]]] = {}
    if check_dygraph and not only_check_prim:
        runs["eager"] = run_eagerly
    if not only_check_prim:
        runs["static"] = partial(run_program, decompose=False)
    if check_prim or check_prim_pir or only_check_prim:
        runs["decomposed"] = partial(run_program, decompose=True)
    return runs


def _expand(names: str | Iterable[str], slots: Mapping[str, Any]) -> list[str]:
    """The names, with that of a slot replaced by those of its arrays."""
    listed = [names] if isinstance(names, str) else names
    return [n for name in listed for n in (entries(name, slots[name]) if name in slots else [name])]


def _seeds(outputs: dict[int, np.ndarray], given: Any, *, of_mean: bool) -> dict[int, np.ndarray]:
    """The gradient to feed into each output, in that output's dtype."""
    if given is not None:
        seeds = list(given) if isinstance(given, (list, tuple)) else [given]
        shapes = [output.shape for output in outputs.values()]
        if [np.shape(seed) for seed in seeds] != shapes:
            raise ValueError(f"check_grad: user_defined_grad_outputs must have shapes {shapes}")
    elif of_mean:
        seeds = [np.full(a.shape, 1 / max(a.size, 1) / len(outputs)) for a in outputs.values()]
    else:
        rng = np.random.default_rng(0)
        seeds = [random_seed(output, rng) for output in outputs.values()]
    return {at: to_dtype(seed, output.dtype) for (at, output), seed in zip(outputs.items(), seeds)}

"""Branches and loops on tensors. In eager mode they are Python's own."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core.errors import ArgumentError
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, views
from paddle.static.nn.python import Assert, Print
from paddle.tensor.array import TensorArray, live_arrays
from paddle.tensor.creation import to_tensor
from paddle.utils import flatten, pack_sequence_as

__all__ = ["Assert", "Print", "case", "cond", "switch_case", "while_loop"]

Branch = Callable[[], Any] | None


def _check(name: str, what: str, value: Any, kind: Any) -> None:
    if not (callable(value) if kind is callable else isinstance(value, kind)):
        raise ArgumentError(f"{name}: {what} cannot be of type {type(value).__name__}")


def _as_tensors(values: Sequence[Any], models: Sequence[Any]) -> list[Tensor]:
    """A number takes the dtype of the tensor that stands in its place elsewhere."""
    return [
        value if isinstance(value, Tensor) else to_tensor(value, getattr(model, "dtype", None))
        for value, model in zip(values, models)
    ]


def _outline(result: Any) -> Any:
    """How it is nested, and where it has None. Lists and tuples count as the same."""
    if isinstance(result, dict):
        return {key: _outline(item) for key, item in result.items()}
    return list(map(_outline, result)) if isinstance(result, (list, tuple)) else result is None


def _changes(arrays: list[TensorArray], function: Branch) -> tuple[Any, dict[TensorArray, Any]]:
    """Call `function`, and take back what it wrote to the arrays. Returns its result, and that."""
    before = {array: array.contents for array in arrays}
    try:
        result = function and function()
        return result, {a: a.contents for a in arrays if a.contents is not before[a]}
    finally:
        for array in arrays:
            array.contents = before[array]


def _stacks(dtype: Any, versions: Sequence[Any], blocks: Sequence[Any]) -> list[Tensor]:
    """The contents that an array has in each block, as one tensor each."""
    made: dict[int, Tensor] = {}
    for number in sorted(
        range(len(blocks)), key=lambda n: type(versions[n]) is tuple and not versions[n]
    ):
        with blocks[number].recording():
            made[number] = TensorArray(dtype, versions[number]).stacked(
                next(iter(made.values()), None)
            )
    return [made[number] for number in range(len(blocks))]


def _choose(name: str, index: Tensor, branches: Sequence[Branch]) -> Any:
    from oarlock.runtime import control

    blocks, arrays, outcomes = [control.Block() for _ in branches], live_arrays(), []
    for block, branch in zip(blocks, branches):
        with block.recording():
            outcomes.append(_changes(arrays, branch))
    results, changes = zip(*outcomes)
    outlines = list(map(_outline, results))
    if any(outline != outlines[0] for outline in outlines):
        raise ValueError(f"{name}: the branches must return the same structure, with None alike")
    columns = list(zip(*map(flatten, results)))
    merged = {array: [array] * len(blocks) for changed in changes for array in changed}
    returned: dict[int, Any] = {at: None for at, column in enumerate(columns) if column[0] is None}
    for at, column in enumerate(columns):
        if all(isinstance(item, TensorArray) for item in column):
            returned[at] = column[0] if len(set(column)) == 1 else TensorArray(column[0].dtype)
            merged |= {} if len(set(column)) == 1 else {returned[at]: list(column)}
    varying = [column for at, column in enumerate(columns) if at not in returned]
    for array, sources in merged.items():
        versions = [changed.get(x, x.contents) for x, changed in zip(sources, changes)]
        varying.append(tuple(_stacks(array.dtype, versions, blocks)))
    models = [next((x for x in column if isinstance(x, Tensor)), None) for column in varying]
    tensors = []
    for number, block in enumerate(blocks):
        with block.recording():
            tensors.append(_as_tensors([column[number] for column in varying], models))
    made = iter(control.switch(index, blocks, tensors))
    flat = [returned[at] if at in returned else next(made) for at in range(len(columns))]
    for array in merged:
        array.contents = next(made)
    return pack_sequence_as(results[0], flat)


def cond(
    pred: Tensor,
    true_fn: Branch = None,
    false_fn: Branch = None,
    name: str | None = None,
    return_names: Sequence[str] | None = None,
) -> Any:
    """`true_fn()` if the one-element `pred` holds, and else `false_fn()`. Only that one runs."""
    for what, branch in (("true_fn", true_fn), ("false_fn", false_fn)):
        if branch is not None:
            _check("cond", what, branch, callable)
    if state.graph is None or not isinstance(pred, Tensor):
        chosen = true_fn if pred else false_fn
        return chosen and chosen()
    return _choose("cond", pred, [false_fn, true_fn])


def _pairs(name: str, pairs: Any, key_kind: Any) -> list[tuple[Any, Callable[[], Any]]]:
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise TypeError(f"{name}: needs tuples of two, got {pair!r}")
        _check(name, "what selects a branch", pair[0], key_kind)
        _check(name, "a branch", pair[1], callable)
    if not pairs:
        raise ValueError(f"{name}: needs at least one branch")
    return list(pairs)


def _first_that_holds(name: str, pairs: Sequence[tuple[Tensor, Any]], default: Branch) -> Any:
    if default is not None:
        _check(name, "default", default, callable)
    branches = [function for _, function in pairs] + [default] * (default is not None)
    if state.graph is None:
        return next((function for holds, function in pairs if holds), branches[-1])()
    index: Any = len(branches) - 1
    for number, (holds, _) in reversed(list(enumerate(pairs))):
        index = arithmetic.where(views.reshape(holds, ()), number, index)
    return _choose(name, index, branches)


def case(
    pred_fn_pairs: Sequence[tuple[Tensor, Callable[[], Any]]],
    default: Branch = None,
    name: str | None = None,
) -> Any:
    """The first function whose predicate holds; else `default`, or without it the last one."""
    _check("case", "pred_fn_pairs", pred_fn_pairs, (list, tuple))
    return _first_that_holds("case", _pairs("case", pred_fn_pairs, Tensor), default)


def switch_case(
    branch_index: Tensor, branch_fns: Any, default: Branch = None, name: str | None = None
) -> Any:
    """The function with that key or position; else `default`, or the one with the largest key."""
    _check("switch_case", "branch_index", branch_index, Tensor)
    _check("switch_case", "branch_fns", branch_fns, (list, tuple, dict))
    if branch_index.dtype.kind not in "iu":
        raise TypeError(
            f"switch_case: the index must be an integer, got {branch_index.dtype.label}"
        )
    if isinstance(branch_fns, dict):
        branch_fns = list(branch_fns.items())
    elif all(map(callable, branch_fns)):
        branch_fns = list(enumerate(branch_fns))
    pairs = sorted(_pairs("switch_case", branch_fns, int), key=lambda pair: pair[0])
    if any(first[0] == second[0] for first, second in itertools.pairwise(pairs)):
        raise ValueError(f"switch_case: a key occurs twice in {[key for key, _ in pairs]}")
    return _first_that_holds("switch_case", [(branch_index == k, f) for k, f in pairs], default)


def while_loop(
    cond: Callable[..., Tensor],
    body: Callable[..., Any],
    loop_vars: Sequence[Any],
    is_test: bool = False,
    name: str | None = None,
) -> list[Any]:
    """`loop_vars = body(*loop_vars)` for as long as `cond(*loop_vars)`. Their sizes may change."""
    _check("while_loop", "cond", cond, callable)
    _check("while_loop", "body", body, callable)
    _check("while_loop", "loop_vars", loop_vars, (list, tuple))
    if not loop_vars:
        raise ValueError("while_loop: loop_vars is empty")
    outline, start = list(loop_vars), flatten(loop_vars)

    def goes_on(values: list[Any]) -> Tensor:
        verdict = cond(*values)
        _check("while_loop", "the result of cond", verdict, Tensor)
        return verdict

    def step(values: list[Any]) -> list[Any]:
        result = body(*values)
        result = list(result) if isinstance(result, (list, tuple)) else [result]
        # In eager mode an array is a list, which may grow.
        if len(result) != len(outline) or (state.graph and len(flatten(result)) != len(start)):
            raise ValueError("while_loop: body must return the same structure as loop_vars")
        return result

    if state.graph is None:
        while goes_on(outline):
            outline = step(outline)
        return outline
    nested = functools.partial(pack_sequence_as, outline)
    return nested(
        _loop(lambda xs: goes_on(nested(xs)), lambda xs: flatten(step(nested(xs))), start)
    )


def _loop(
    goes_on: Callable[[list[Any]], Tensor], step: Callable[[list[Any]], list[Any]], start: list[Any]
) -> list[Any]:
    """The arrays that a step writes to go round the loop as tensors, after the other values."""
    from oarlock.runtime import control

    places = [at for at, value in enumerate(start) if not isinstance(value, TensorArray | None)]
    tensors = _as_tensors([start[at] for at in places], [None] * len(places))
    carried: list[TensorArray] = []

    def unpacked(values: list[Tensor]) -> list[Any]:
        for array, stacked in zip(carried, values[len(places) :]):
            array.contents = stacked
        given = dict(zip(places, values))
        return [given.get(at, value) for at, value in enumerate(start)]

    def packed_step(values: list[Tensor]) -> list[Tensor]:
        result = step(unpacked(values))
        for old, new in zip(start, result):
            if isinstance(old, TensorArray):
                _check("while_loop", "what body returns for an array", new, TensorArray)
                old.contents = new.contents
            elif old is None and new is not None:
                raise ValueError("while_loop: a value that starts as None must stay None")
        stepped = _as_tensors([result[at] for at in places], values)
        return [*stepped, *(array.stacked() for array in carried)]

    if arrays := live_arrays():  # a trial shows which are written to, and with what
        with (trial := control.Block()).recording():
            given = [trial.input(x._shape, x._data.dtype) for x in tensors]
            _, changed = _changes(arrays, lambda: packed_step(given))
            likes = [TensorArray(a.dtype, contents).stacked() for a, contents in changed.items()]
        carried += changed
        tensors += [array.stacked(like) for array, like in zip(carried, likes)]
    return unpacked(control.loop(lambda values: goes_on(unpacked(values)), packed_step, tensors))

"""Branches and loops on tensors. In eager mode they are Python's own."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core.errors import ArgumentError
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, views
from paddle.tensor.creation import to_tensor
from paddle.utils import flatten, map_structure, pack_sequence_as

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


def _choose(name: str, index: Tensor, branches: Sequence[Branch]) -> Any:
    from oarlock.runtime import control

    blocks, results = [control.Block() for _ in branches], []
    for block, branch in zip(blocks, branches):
        with block.recording():
            results.append(branch and branch())
    outlines = [map_structure(lambda item: item is None, result) for result in results]
    if any(outline != outlines[0] for outline in outlines):
        raise ValueError(f"{name}: the branches must return the same structure, with None alike")
    columns = list(zip(*map(flatten, results)))
    varying = [column for column in columns if column[0] is not None]
    models = [next((x for x in column if isinstance(x, Tensor)), None) for column in varying]
    tensors = []
    for number, block in enumerate(blocks):
        with block.recording():
            tensors.append(_as_tensors([column[number] for column in varying], models))
    made = iter(control.switch(index, blocks, tensors))
    return pack_sequence_as(results[0], [None if c[0] is None else next(made) for c in columns])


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
        verdict = cond(*pack_sequence_as(outline, values))
        _check("while_loop", "the result of cond", verdict, Tensor)
        return verdict

    def step(values: list[Any]) -> list[Any]:
        result = body(*pack_sequence_as(outline, values))
        result = list(result) if isinstance(result, (list, tuple)) else [result]
        if len(result) != len(outline) or len(flatten(result)) != len(start):
            raise ValueError("while_loop: body must return the same structure as loop_vars")
        return flatten(result) if state.graph is None else _as_tensors(flatten(result), values)

    if state.graph is None:
        while goes_on(start):
            start = step(start)
        return pack_sequence_as(outline, start)
    from oarlock.runtime import control

    return pack_sequence_as(
        outline, control.loop(goes_on, step, _as_tensors(start, [None] * len(start)))
    )

"""What rewritten code calls. On Python's values it does as Python does; on tensors it records."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable, Collection
from typing import Any

from oarlock.core import dtypes, sizes, symbolic
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, effects, maps, views
from oarlock.runtime import control
from paddle.jit.dy2static import builtins
from paddle.jit.dy2static.conversion import converted
from paddle.jit.dy2static.variables import UNSET, Variables, extract, fill, holes, is_unchanged
from paddle.nn import Layer

Part = Callable[..., Any]
_MOST_UNROLLED = 32  # steps of a loop that a tensor can end, or that runs over a tensor


def callee(function: Any) -> Any:
    if state.graph is None:
        return function
    if stand_in := builtins.STAND_INS.get(id(function)):
        return stand_in
    if type(call := type(function).__call__) is types.FunctionType and not isinstance(
        function, Layer
    ):
        return converted(
            function if hasattr(function, "dygraph_function") else call.__get__(function)
        )
    return converted(function)


def truth(value: Any) -> Any:
    """A bool, or a 0-d tensor of one."""
    if type(value) is symbolic.SymbolicInt:
        value = value != 0
    if not isinstance(value, Tensor) or state.graph is None:
        return bool(value)
    if any(sizes.differ(size, 1) for size in value._shape):
        raise ValueError(f"a condition must have one element, got shape {list(value._shape)}")
    return maps.cast(views.reshape(value, ()) if value.ndim else value, dtypes.bool_)


def not_(value: Any) -> Any:
    holds = truth(value)
    return arithmetic.bitwise_not(holds) if isinstance(holds, Tensor) else not holds


def and_(first: Any, second: Part) -> Any:
    return either(first, second, lambda: first)


def or_(first: Any, second: Part) -> Any:
    return either(first, lambda: first, second)


def _record(block: control.Block, part: Part) -> Exception | None:
    """What a branch raises for a reason of its own is raised if and when the branch runs."""
    with block.recording():
        try:
            part()
        except (TypeError, NameError, AttributeError, NotImplementedError, RecursionError):
            raise
        except Exception as error:
            effects.require(
                creation.constant(False, dtypes.bool_), f"{type(error).__name__}: {error}"
            )
            return error
    return None


def if_(then: Part, otherwise: Part, condition: Any, wanted: Collection[str]) -> None:
    if not isinstance(holds := truth(condition), Tensor):
        return then() if holds else otherwise()
    variables, blocks, courses, errors = Variables([then, otherwise]), [], [], []
    start = variables.read()
    for part in (otherwise, then):
        variables.write(start)
        blocks.append(control.Block())
        errors.append(_record(blocks[-1], part))
        courses.append([UNSET] * len(start) if errors[-1] else variables.read())
    if errors[0] and errors[1]:
        raise errors[1]
    if growing := variables.growing(courses):
        variables.start_again(start, growing)
        return if_(then, otherwise, holds, wanted)
    if any(errors):  # what the other branch has not changed stays as it is
        good = courses[bool(errors[0])]
        courses[not errors[0]] = [
            old if is_unchanged(old, new) else UNSET for old, new in zip(start, good)
        ]
    template, results = variables.join(courses, wanted), []
    for block, course in zip(blocks, courses):
        with block.recording():
            results.append(extract(template, course))
    variables.write(fill(template, iter(control.switch(holds, blocks, results))))


def either(condition: Any, then: Part, otherwise: Part) -> Any:
    if not isinstance(holds := truth(condition), Tensor):
        return then() if holds else otherwise()
    chosen: list[Any] = [None]

    def keep(part: Part) -> Part:
        return lambda: chosen.__setitem__(0, part())

    if_(keep(then), keep(otherwise), holds, ())
    return chosen[0]


def assert_(condition: Any, message: Part) -> None:
    if isinstance(holds := truth(condition), Tensor):
        effects.require(holds, f"AssertionError: {message() or 'an assertion has failed'}")
    elif not holds:
        raise AssertionError(*[text for text in [message()] if text is not None])


class _Wider(Exception):
    """A step has changed something that the loop did not yet carry."""


class _Restart(Exception):
    """A step has changed the length of these lists."""


def _outline(template: Any) -> list[Any]:
    """What of a template a recorded step depends on."""
    models = [hole.model for hole, _ in holes(template)]
    return [(m.dtype, len(m._shape)) if hasattr(m, "_shape") else type(m) for m in models]


def _loop(test: Part, body: Part, wanted: Collection[str]) -> None:
    """The step is recorded again for as long as that shows more variables to be carried."""
    variables = Variables([test, body])
    start = template = variables.read()

    def goes_on(values: list[Tensor]) -> Tensor:
        variables.write(fill(template, iter(values)))
        holds = truth(test())
        return holds if isinstance(holds, Tensor) else creation.constant(holds, dtypes.bool_)

    def step(values: list[Tensor]) -> list[Tensor]:
        nonlocal template
        variables.write(before := fill(template, iter(values)))
        body()
        if growing := variables.growing([start, after := variables.read()]):
            raise _Restart(growing)
        grown = variables.join([start, before, after], wanted)
        lost = [old is not UNSET and new is UNSET for old, new in zip(template, grown)]
        grown = [
            UNSET if old is UNSET is not first else new
            for old, first, new in zip(template, start, grown)
        ]
        if any(lost) or _outline(grown) != _outline(template):
            template = grown
            raise _Wider
        return extract(template, after)

    while True:
        try:
            results = control.loop(goes_on, step, extract(template, start))
        except _Restart as restart:
            variables.start_again(start, *restart.args)
            return _loop(test, body, wanted)
        except _Wider:
            variables.write(start)
        else:
            return variables.write(fill(template, iter(results)))


def while_(test: Part, body: Part, wanted: Collection[str]) -> None:
    while not isinstance(holds := truth(test()), Tensor):
        if not holds:
            return
        body()
    _loop(test, body, wanted)


def for_(test: Part, body: Part, items: Any, wanted: Collection[str]) -> None:
    """`test` says whether no `break` has been reached."""
    steps, done = builtins.steps_of(items), 0
    if steps is None or steps.is_short(_MOST_UNROLLED if isinstance(items, Tensor) else None):
        for item in items:
            if (
                isinstance(going := test(), Tensor)
                and steps
                and not steps.is_short(done + _MOST_UNROLLED)
            ):
                break
            if_(
                functools.partial(body, item) if going is True else _with(body, item),
                lambda: None,
                going,
                wanted,
            )
            done += 1
            if test() is False:
                return
        else:
            return
    index: Any = done

    def advance() -> None:
        nonlocal index
        body(steps.item(index))
        index = index + 1

    _loop(lambda: and_(test(), lambda: index < steps.length()), advance, wanted)


def _with(body: Part, item: Any) -> Part:
    return lambda: body(item)

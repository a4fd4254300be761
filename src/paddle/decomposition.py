"""Replacing a Program's operators with their definitions."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from oarlock.core.tensor import Tensor
from oarlock.graph.ir import Call, Node
from paddle.static.blocks import name_of
from paddle.static.program import Program

__all__ = ["decompose"]


def decompose(
    program: Program,
    src_vars: Sequence[Tensor],
    blacklist: Collection[str] = frozenset(),
    whitelist: Collection[str] = frozenset(),
    start_index: int = 0,
    end_index: int = -1,
) -> list[Tensor]:
    """Inline the operators of `program`, so that it holds only primitives. Returns `src_vars`.

    Names such as "pd_op.var" in `blacklist` stay; given a `whitelist`, only those in it go. So do
    only the steps from `start_index` up to `end_index`, where -1 is the end.
    """
    if not isinstance(program, Program):
        raise TypeError(f"decompose: program must be a Program, got {type(program).__name__}")
    old = program._graph.steps
    inputs = program.num_ops() - len(old)
    chosen = range(start_index - inputs, len(old) if end_index == -1 else end_index - inputs)
    steps: list[Node | Call] = []
    for index, step in enumerate(old):
        if isinstance(step, Call) and index in chosen:
            names = {f"pd_op.{step.name}", name_of(step)}
            if names.isdisjoint(blacklist) and (not whitelist or names.intersection(whitelist)):
                steps += step.body
                continue
        steps.append(step)
    program._graph.steps = steps
    return list(src_vars)

"""The steps that compute a graph for inputs of given sizes and strides."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from oarlock.core import tracked
from oarlock.core.memory import strided
from oarlock.graph.ir import Node, Var
from oarlock.kernels.expr import Buffer
from oarlock.runtime.blueprint import Blueprint, Kernels, Layout, NumPyCall
from oarlock.runtime.steps import Fault, HostStep, NativeStep, Resolve, Shortcut

Spare = Mapping[Var, int] | None
"""For some outputs, the id of an input array that the output may be written over."""

_Recorded = tuple[list[int], tracked.Record, Blueprint]
"""Which numbers were tracked, the record, and what it made."""

_RECORDS_KEPT, _FEWEST_RECORDS = 32, 4
_RECORDED_NODES = 2048  # a large graph keeps fewer: a record takes some kilobytes for each node
_FREE_RECORDS = 8  # further ones must be earned by replays


class Plan:
    """A Blueprint with a `replay` of its tracked numbers. `plain` remakes it without kernels."""

    def __init__(
        self,
        blueprint: Blueprint,
        plain: Callable[[], Blueprint],
        replay: tracked.Replay | None = None,
    ) -> None:
        resolve = replay or _same
        self._inputs, self._results, self._plain = blueprint.inputs, blueprint.results, plain
        self._views, self._overwritable = resolve(blueprint.views), blueprint.overwritable
        self._constants = blueprint.constants
        self._steps = [(self._step(step, resolve), dead) for step, dead in blueprint.steps]
        if replay:
            replay.drop()  # its values take ten times the memory of the steps

    def _step(self, step: NumPyCall | Kernels, resolve: Resolve) -> Any:
        return NativeStep(step, resolve) if isinstance(step, Kernels) else HostStep(step, resolve)

    def shortcut(self) -> Shortcut | None:
        """A quicker way to run a plan that is one step with one C-contiguous result."""
        if len(self._steps) != 1 or self._constants or self._views != (None,):
            return None
        return self._steps[0][0].shortcut(self._inputs, self._results[0])

    def run(self, inputs: Sequence[np.ndarray], spare: Spare = None) -> list[np.ndarray]:
        arrays, views = dict(zip(self._inputs, inputs)), self._views
        arrays.update(self._constants)
        if spare:
            views = list(views)
            for var, index, number in self._overwritable:
                if spare.get(var) == id(inputs[number]):
                    arrays[self._results[index]], views[index] = inputs[number], None
        try:
            for step, dead in self._steps:
                step.run(arrays)
                for buffer in dead:
                    del arrays[buffer]
        except Fault:
            pass
        else:
            results = list(map(arrays.__getitem__, self._results))
            return list(map(strided, results, views)) if any(views) else results
        return self._diagnose(inputs)

    def _diagnose(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """After a fault, NumPy raises the exact error."""
        return Plan(self._plain(), self._plain).run(inputs)


def _same(value: Any) -> Any:
    return value


class Planner:
    """Makes the plans of one graph.

    From the second on it records its own work, with the numbers that have varied so far tracked.
    A plan for further sizes is then a replay, which costs a small part of planning.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Sequence[Var],
        outputs: Sequence[Var],
        symbols: Sequence[Any] = (),
        contiguous: bool = False,
        constants: Mapping[Var, Buffer] | None = None,
        target: Any = None,
    ) -> None:
        """`target` is a `gpu_steps.Target`, or None for the CPU."""
        self._target, self._plan = target, target.plan if target else Plan
        self._nodes, self._inputs, self._outputs = nodes, inputs, outputs
        self._symbols, self._contiguous, self._constants = symbols, contiguous, constants or {}
        self._first: list[int] | None = None
        self._varying: list[int] = []
        self._records: list[_Recorded] = []
        self.replays = self.recordings = 0

    def _blueprint(self, numbers: list[Any], fuse: bool = True) -> Blueprint:
        """`numbers` are each input's shape and strides, and then the symbols' values."""
        layouts, at = {}, 0
        for var in self._inputs:
            middle, end = at + var.ndim, at + 2 * var.ndim
            layouts[var], at = (tuple(numbers[at:middle]), tuple(numbers[middle:end])), end
        bound = dict(zip(self._symbols, numbers[at:]))
        how = self._contiguous, fuse, self._target if fuse else None
        return Blueprint(self._nodes, layouts, self._constants, self._outputs, bound, *how)

    def _put_first(self, entry: _Recorded) -> None:
        room = min(_RECORDS_KEPT, max(_RECORDED_NODES // (len(self._nodes) + 1), _FEWEST_RECORDS))
        self._records = [entry, *(other for other in self._records if other is not entry)][:room]

    def __call__(self, layouts: Sequence[Layout], values: Sequence[int] = ()) -> Plan:
        numbers = [*(n for layout in layouts for part in layout for n in part), *values]
        plain = functools.partial(self._blueprint, numbers, False)
        self._first = first = self._first or numbers
        changed = {at for at, (old, new) in enumerate(zip(first, numbers)) if old != new}
        for entry in self._records:
            varying, record, blueprint = entry
            if changed.issubset(varying) and (
                found := record.resolver([numbers[at] for at in varying])
            ):
                self.replays += 1
                self._put_first(entry)
                return self._plan(blueprint, plain, found)
        self._varying = varying = sorted(changed.union(self._varying))
        if varying and self.recordings < _FREE_RECORDS + self.replays:
            self.recordings += 1
            record = tracked.Record(inputs := [numbers[at] for at in varying])
            stand_ins: list[Any] = list(numbers)
            for at, number in zip(varying, record.inputs):
                stand_ins[at] = number
            try:
                with record.recording():
                    blueprint = self._blueprint(stand_ins)
            except Exception:
                pass  # if the sizes are at fault, plain planning says how
            else:
                if found := record.resolver(inputs):
                    self._put_first((varying, record, blueprint))
                    return self._plan(blueprint, plain, found)
        return self._plan(self._blueprint(numbers), plain)

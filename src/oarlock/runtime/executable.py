"""A graph made ready to run, for inputs of any size."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from oarlock.core import devices, events, sizes
from oarlock.core.state import settings, state
from oarlock.graph import ir
from oarlock.graph.freezing import freeze
from oarlock.graph.ir import Node, Var
from oarlock.kernels.expr import Buffer
from oarlock.kernels.values import constant
from oarlock.runtime.blueprint import Layout
from oarlock.runtime.plan import Plan, Planner, Spare

Runner = Callable[[Sequence[np.ndarray], Spare], list[np.ndarray]]
_PLANS_KEPT = 64
_LAYOUT = operator.attrgetter("shape", "strides")


def bind_sizes(shape: sizes.Shape, actual: tuple[int, ...], bound: dict[Any, int]) -> None:
    """Learn the symbols that stand alone in `shape`."""
    for size, value in zip(shape, actual):
        if type(size) is sizes.Dim and size.symbol:
            bound.setdefault(size.symbol, value)


class _Stage:
    """Nodes whose sizes are all known before the first one runs, but for the last one's results."""

    def __init__(
        self,
        nodes: list[Node],
        needed_later: dict[Var, None],
        constants: Mapping[Var, Buffer],
        target: Any,
    ) -> None:
        made = {var for node in nodes for var in node.outputs}
        self.nodes = nodes
        self.reveals = nodes[-1] if nodes and ir.symbols_set_by(nodes[-1]) else None
        wanted = needed_later | dict.fromkeys(self.reveals.outputs if self.reveals else ())
        self.outputs = [var for var in wanted if var in made]
        read = {var: 0 for node in nodes for var in node.inputs if var not in made}
        self.inputs = [var for var in read if var not in constants]
        own = {var: constants[var] for var in read if var in constants}
        used = sizes.symbols(tuple(tuple(node.params.values()) for node in nodes))
        self.symbols = list(used - (ir.symbols_set_by(self.reveals) if self.reveals else set()))
        self.planner = Planner(nodes, self.inputs, self.outputs, self.symbols, False, own, target)
        self._plan = functools.lru_cache(_PLANS_KEPT)(self.planner)

    def plan_for(self, layouts: tuple[Layout, ...], bound: dict[Any, int]) -> Plan:
        return self._plan(layouts, tuple(map(bound.__getitem__, self.symbols)))

    def run(self, values: dict[Var, np.ndarray], bound: dict[Any, int], spare: Spare) -> None:
        arrays = list(map(values.__getitem__, self.inputs))
        plan = self.plan_for(tuple(map(_LAYOUT, arrays)), bound)
        values.update(zip(self.outputs, plan.run(arrays, spare)))
        if node := self.reveals:
            for var in node.outputs:
                bind_sizes(var.shape, values[var].shape, bound)
            if node.primitive is ir.read_size:
                bound[node.params["size"].symbol] = values[node.outputs[0]].item()


class Executable:
    """Computes `outputs` from `inputs`. It plans once for each set of sizes and strides."""

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Sequence[Var],
        outputs: Sequence[Var],
        constants: Mapping[Var, Buffer] | None = None,
        target: Any = None,
    ) -> None:
        """`nodes` are pruned to what the outputs need. One for the CPU makes those for GPUs."""
        self._definition, self._target = (nodes, inputs, outputs, constants), target
        self._on_gpus: dict[Any, Executable] = {}
        self.inputs, self.outputs = inputs, outputs
        self._symbolic = [i for i, var in enumerate(inputs) if not sizes.is_known(var.shape)]
        parts: list[list[Node]] = [[]]
        for node in nodes:
            parts[-1].append(node)
            if ir.symbols_set_by(node):
                parts.append([])
        self._stages: list[_Stage] = []
        needed = dict.fromkeys(outputs)
        for part in reversed(parts):
            if part:
                self._stages.insert(0, _Stage(part, needed, constants or {}, target))
                needed |= dict.fromkeys(self._stages[0].inputs)
        own = {size.symbol for var in inputs for size in var.shape if type(size) is sizes.Dim}
        self._needs_bound = any(not own.issuperset(stage.symbols) for stage in self._stages)
        self._runner = functools.lru_cache(_PLANS_KEPT)(self._make_runner)

    def _make_runner(self, layouts: tuple[Layout, ...]) -> Runner | None:
        """A quicker way to compute the outputs for arrays of just these sizes and strides."""
        bound: dict[Any, int] = {}
        for index in self._symbolic:
            bind_sizes(self.inputs[index].shape, layouts[index][0], bound)
        stage = self._stages[0] if len(self._stages) == 1 else None
        if not stage or stage.reveals or stage.outputs != list(self.outputs):
            return None
        positions = {var: at for at, var in enumerate(self.inputs)}
        places = [positions[var] for var in stage.inputs]
        plan = stage.plan_for(tuple([layouts[at] for at in places]), bound)
        shortcut, in_order = plan.shortcut(), places == list(range(len(layouts)))

        def run(arrays: Sequence[np.ndarray], spare: Spare) -> list[np.ndarray]:
            given = arrays if in_order else list(map(arrays.__getitem__, places))
            quick = shortcut and not (spare or settings.debug or events.listeners)
            result = shortcut(given) if shortcut and quick else None
            return plan.run(given, spare) if result is None else [result]

        return run

    def __call__(
        self, arrays: Sequence[np.ndarray], bound: dict[Any, int], spare: Spare = None
    ) -> list[np.ndarray]:
        """Each computed result has memory of its own. The sizes that it learns go into `bound`.

        It runs where the arrays are; if they are all single numbers, where the present call does.
        """
        if settings.gpus and self._target is None:
            device = devices.shared_by(arrays, strict=state.device is None) or state.device
            if device not in (None, devices.HOST):
                return self._on_gpu(device, arrays, bound, spare)
        for index in self._symbolic:
            bind_sizes(self.inputs[index].shape, arrays[index].shape, bound)
        if not self._needs_bound and (run := self._runner(tuple(map(_LAYOUT, arrays)))):
            return run(arrays, spare)
        values = dict(zip(self.inputs, arrays))
        for stage in self._stages:
            stage.run(values, bound, spare if len(self._stages) == 1 else None)
        return list(map(values.__getitem__, self.outputs))

    def _on_gpu(self, gpu: Any, arrays: Sequence[Any], *more: Any) -> list[Any]:
        from oarlock.runtime.gpu_steps import Target

        target = Target.of(gpu)
        if target not in self._on_gpus:
            self._on_gpus[target] = Executable(*self._definition, target)
        return self._on_gpus[target](devices.gathered(arrays, gpu), *more)


def frozen(
    nodes: Sequence[Node],
    inputs: Sequence[Var],
    outputs: Sequence[Var],
    weights: Mapping[Var, np.ndarray],
) -> Executable:
    """An Executable for inference. It folds and packs the `weights`, which must never change.

    Any number of threads can call it at once.
    """
    nodes, outputs, constants = freeze(nodes, outputs, weights)
    return Executable(
        nodes, inputs, outputs, {v: constant(array) for v, array in constants.items()}
    )

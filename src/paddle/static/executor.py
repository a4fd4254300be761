"""Running Programs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oarlock.core import devices
from oarlock.core.state import state
from oarlock.core.tensor import Tensor, wrap
from oarlock.graph.ir import Var
from oarlock.primitives import operators, random
from paddle.device import Place, as_place
from paddle.device.places import as_device
from paddle.static.blocks import Operation
from paddle.static.compiler import CompiledProgram
from paddle.static.program import Program, default_main_program
from paddle.static.scope import Scope, global_scope

_RUNS_KEPT = 64


def _fetched_var(program: Program, wanted: Any) -> Var:
    graph = program._graph
    if isinstance(name := wanted, str):
        wanted = program._started[name] if name in program._started else graph.find(name)
        if wanted is None:
            raise ValueError(f"Executor.run: the Program has no Value named {name!r} to fetch")
    if not isinstance(wanted, Tensor):
        raise TypeError(f"Executor.run: fetch_list must hold Values, got {type(wanted).__name__}")
    if type(wanted._data) is Var and wanted._data.graph not in graph.lineage:
        raise ValueError("Executor.run: fetch_list holds a Value of another Program")
    return graph.traced(wanted)._data


def _sort_out(wanted: Any, values: list[Any], operations: list[Operation]) -> None:
    if isinstance(wanted, Operation):
        operations.append(wanted)
    elif not isinstance(wanted, (list, tuple)):
        values.append(wanted)
    elif type(wanted) is tuple and len(wanted) == 2 and _are_operations(wanted[0]):
        operations += wanted[0]  # what `minimize` returns
    else:
        for item in wanted:
            _sort_out(item, values, operations)


def _are_operations(items: Any) -> bool:
    return isinstance(items, list) and bool(items) and isinstance(items[0], Operation)


def _prepare(program: Program, fetch_list: Any, use_prune: bool) -> Any:
    """The Run for these results. It is made anew once the Program has changed."""
    values: list[Any] = []
    operations: list[Operation] = []
    _sort_out(() if fetch_list is None else fetch_list, values, operations)
    graph, fetched = program._graph, tuple([_fetched_var(program, value) for value in values])
    dropped: tuple[Any, ...] = ()
    if operations and use_prune:
        chosen = {node for operation in operations for node in operation._nodes()}
        dropped = tuple(u for u in graph.updates if u.before and chosen.isdisjoint(u.nodes))
    key = fetched, use_prune, dropped, len(graph.steps), len(graph.effects), graph.revision
    if (run := program._runs.get(key)) is None:
        from paddle.static._run import Run

        if dropped:
            program_left = program._without(dropped)
            graph = program_left._graph
            fetched = tuple(_fetched_var(program_left, value) for value in values)
        if len(program._runs) >= _RUNS_KEPT:
            program._runs.pop(next(iter(program._runs)), None)
        run = program._runs[key] = Run(graph, fetched, use_prune)
    return run


class Executor:
    """Runs Programs on one device, to which it moves their variables and feeds."""

    def __init__(self, place: Place | str | None = None) -> None:
        self.place, self._closed = as_place(place), False
        self._device = as_device(self.place)

    def close(self) -> None:
        """It runs nothing from now on."""
        self._closed = True

    def run(
        self,
        program: Program | CompiledProgram | None = None,
        feed: Mapping[str, Any] | None = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Scope | None = None,
        return_numpy: bool = True,
        use_program_cache: bool = False,
        use_prune: bool = False,
    ) -> list[Any]:
        """The values of `fetch_list`, given as Values or names, as arrays or else as Tensors.

        It runs what they need, and whatever changes a variable, prints or asserts. With
        `use_prune` it runs only what they and the optimizers need; if `fetch_list` holds what
        `minimize` returned, only those optimizers count.

        Variables live in `scope`. Eager tensors that the Program uses are read where they are, and
        written if it changes them in place.
        """
        if self._closed:
            raise RuntimeError("Executor.run: the Executor is closed")
        program = default_main_program() if program is None else program
        program = program._program if isinstance(program, CompiledProgram) else program
        if not isinstance(program, Program):
            raise TypeError(f"Executor.run: program must be a Program, got {program!r}")
        if isinstance(feed, (list, tuple)) and len(feed) == 1:  # one for each device
            feed = feed[0]
        if not (feed is None or isinstance(feed, (dict, Mapping))):
            raise TypeError(f"Executor.run: feed must be a dict, got {type(feed).__name__}")
        if not isinstance(scope := global_scope() if scope is None else scope, Scope):
            raise TypeError(f"Executor.run: scope must be a Scope, got {type(scope).__name__}")
        before = state.graph, state.grad, state.stream, state.autocast, state.device
        state.graph, state.grad, state.autocast, state.device = None, False, None, self._device
        try:
            run = _prepare(program, fetch_list, bool(use_prune))
            if program._started and program._stream:
                state.stream = random.Stream(program.random_seed)
            for variable in program._started.values():
                scope._start(variable)
            state.stream = program._stream or before[2]
            arrays = run(feed or {}, scope)
        finally:
            state.graph, state.grad, state.stream, state.autocast, state.device = before
        if not return_numpy:
            return list(map(wrap, arrays))
        return [operators.export_array(devices.to_host(array)) for array in arrays]

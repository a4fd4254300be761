"""Running Programs."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from oarlock.core import dtypes, memory, sizes
from oarlock.core.state import using
from oarlock.core.tensor import Tensor, wrap
from oarlock.graph import ir
from oarlock.graph.ir import Var
from oarlock.primitives import operators, writes
from paddle.device import Place, as_place
from paddle.static.program import Program, default_main_program
from paddle.tensor.creation import to_tensor


class _MissingFeedError(KeyError, ValueError):
    """Paddle raises KeyError for it."""

    __str__ = ValueError.__str__


def _fed_array(name: str, var: Var, feed: Mapping[str, Any]) -> np.ndarray:
    declared = f"{var.dtype}{list(var.shape)}"
    if name not in feed:
        raise _MissingFeedError(f"Executor.run: the feed lacks {name!r} ({declared}): {list(feed)}")
    value = feed[name]
    if isinstance(value, (np.ndarray, np.generic)):
        array = operators.import_array(np.asarray(value))
    else:
        is_tensor = isinstance(value, Tensor)
        array = writes.array_of(value if is_tensor else to_tensor(value, dtypes.of(var.dtype)))
    if array.dtype != var.dtype or sizes.shapes_differ(array.shape, var.shape):
        fed = f"{array.dtype}{list(array.shape)}"
        raise ValueError(f"Executor.run: {name!r} is declared as {declared}, but was fed {fed}")
    if not array.flags.aligned or any(step % array.itemsize for step in array.strides):
        return array.copy()
    return array


def _fetched_var(program: Program, wanted: Any) -> Var:
    if isinstance(wanted, str):
        for var, name in program._feeds.items():
            if name == wanted:
                return var
        raise ValueError(f"Executor.run: the Program has no input named {wanted!r} to fetch")
    if not isinstance(wanted, Tensor):
        raise TypeError(f"Executor.run: fetch_list must hold Values, got {type(wanted).__name__}")
    if type(wanted._data) is Var and wanted._data.graph is not program._graph:
        raise ValueError("Executor.run: fetch_list holds a Value of another Program")
    return program._graph.traced(wanted)._data


@functools.lru_cache(64)
def _prepare(program: Program, outputs: tuple[Var, ...]) -> Any:
    """The Executable for these results. A Var's definition never changes, so it stays valid."""
    from oarlock.runtime.executable import Executable

    everything = list(program._graph.nodes())
    made = {var for node in ir.prune(everything, outputs) for var in node.outputs}
    effects = [n for n in everything if n.primitive.impure and not made.isdisjoint(n.inputs)]
    nodes = ir.prune(everything, [*outputs, *(node.outputs[0] for node in effects)])
    used = {var for node in nodes for var in node.inputs}.union(outputs)
    symbols = sizes.symbols(tuple(tuple(node.params.values()) for node in nodes))
    inputs = [var for var in program._feeds if var in used or symbols & sizes.symbols(var.shape)]
    inputs += [var for *_, var in program._graph.captured.values() if var in used]
    return Executable(nodes, inputs, outputs)


class Executor:
    """Runs Programs."""

    def __init__(self, place: Place | str | None = None) -> None:
        self.place = as_place(place)

    def run(
        self,
        program: Program | None = None,
        feed: Mapping[str, Any] | None = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: None = None,
        return_numpy: bool = True,
        use_program_cache: bool = False,
        use_prune: bool = False,
    ) -> list[Any]:
        """The values of `fetch_list`, as arrays or else as Tensors. Only what they need is run.

        Eager tensors that the Program uses are read, and written if it changes them in place.
        """
        program = default_main_program() if program is None else program
        if not isinstance(program, Program):
            raise TypeError(f"Executor.run: program must be a Program, got {program!r}")
        if not isinstance(feed, (Mapping, type(None))):
            raise TypeError(f"Executor.run: feed must be a dict, got {type(feed).__name__}")
        if scope is not None:
            raise NotImplementedError("Executor.run: scopes are not supported")
        if not isinstance(fetch_list, (list, tuple)):
            fetch_list = [] if fetch_list is None else [fetch_list]
        fetched = [_fetched_var(program, wanted) for wanted in fetch_list]
        captured = program._graph.captured.values()
        changed = [(tensor, now._data) for tensor, now, var in captured if now._data is not var]
        executable = _prepare(program, (*fetched, *(var for _, var in changed)))
        with using(None, grad=False):
            held = {var: tensor._data for tensor, _, var in captured}
            arrays = [
                _fed_array(program._feeds[var], var, feed or {}) if var not in held else held[var]
                for var in executable.inputs
            ]
            results = executable(arrays, {})
            for (tensor, _), array in zip(changed, results[len(fetched) :]):
                writes.write(tensor, wrap(array), counted=False)
        taken = {id(array) for array in arrays}
        for index, array in enumerate(results[: len(fetched)]):
            if id(array) in taken or not array.flags.carray:
                results[index] = memory.copy(array)
            taken.add(id(array))
        if return_numpy:
            return [operators.export_array(array) for array in results[: len(fetched)]]
        return [wrap(array) for array in results[: len(fetched)]]

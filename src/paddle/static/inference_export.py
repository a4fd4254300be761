"""Exporting the part of a Program that leads from some Values to others."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping, Sequence
from typing import Any

from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor
from oarlock.formats import files, pir_writer
from oarlock.graph import ir
from oarlock.graph.ir import Var
from paddle._export import program as exporting
from paddle._export.tracing import checked_prefix
from paddle.static.executor import Executor
from paddle.static.program import Program, default_main_program

Values = Tensor | Sequence[Tensor]

_HINTS = {"clip_extra", "legacy_format", "readable", "skip_prune_program", "trainable"}


class _RefusedError(ArgumentError, ValueError):
    """Paddle raises TypeError for it in some functions, and ValueError in others."""


def _values(caller: str, role: str, given: Any, program: Program) -> list[Tensor]:
    values = list(given) if isinstance(given, (list, tuple)) else [given]
    if not all(isinstance(value, Tensor) for value in values):
        raise _RefusedError(f"{caller}: {role} must be a Value or a list of them, got {given!r}")
    if any(type(x._data) is Var and x._data.graph not in program._graph.lineage for x in values):
        raise ValueError(f"{caller}: {role} holds a Value of another Program")
    return values


def _for_inference(caller: str, program: Any, options: Mapping[str, Any]) -> Program:
    if not isinstance(program, Program):
        raise TypeError(f"{caller}: program must be a Program, got {program!r}")
    if unknown := sorted(options.keys() - _HINTS):
        raise TypeError(f"{caller}: unknown arguments {unknown}")
    return program.clone(for_test=True)


def _export(caller: str, feeds: Any, fetches: Any, options: dict[str, Any]) -> exporting.Export:
    program = _for_inference(
        caller, options.pop("program", None) or default_main_program(), options
    )
    graph = program._graph
    inputs = {x.name: graph.traced(x)._data for x in _values(caller, "feed_vars", feeds, program)}
    outputs = [graph.traced(x)._data for x in _values(caller, "fetch_vars", fetches, program)]
    if not outputs:
        raise ValueError(f"{caller}: fetch_vars is empty")
    others = {var: name for var, name in graph.feeds.items() if var not in inputs.values()}
    return exporting.export(caller, exporting.Source(graph, inputs, outputs, others))


def _check_executor(caller: str, executor: Any) -> None:
    if not isinstance(executor, Executor):
        raise _RefusedError(f"{caller}: executor must be an Executor, got {executor!r}")


def save_inference_model(
    path_prefix: str, feed_vars: Values, fetch_vars: Values, executor: Executor, **kwargs: Any
) -> None:
    """Write `path_prefix.json` and `path_prefix.pdiparams`, with what `fetch_vars` need.

    The Program is the keyword `program`, or else the default one. It is put in inference, as by
    `clone(for_test=True)`. The parameters' values are those of the global scope.
    """
    caller = "save_inference_model"
    if not isinstance(path_prefix, (str, os.PathLike)):
        raise _RefusedError(f"{caller}: path_prefix must be a path, got {path_prefix!r}")
    _check_executor(caller, executor)
    prefix = checked_prefix(caller, path_prefix)
    exporting.write({prefix: _export(caller, feed_vars, fetch_vars, kwargs)})


def serialize_program(feed_vars: Values, fetch_vars: Values, **kwargs: Any) -> bytes:
    """What `save_inference_model` would write to the `.json` file."""
    return pir_writer.program_bytes(
        _export("serialize_program", feed_vars, fetch_vars, kwargs).model
    )


def serialize_persistables(
    feed_vars: Values, fetch_vars: Values, executor: Executor, **kwargs: Any
) -> bytes:
    """What `save_inference_model` would write to the `.pdiparams` file."""
    _check_executor("serialize_persistables", executor)
    export, file = _export("serialize_persistables", feed_vars, fetch_vars, kwargs), io.BytesIO()
    pir_writer.write_parameters(file, export.arrays())
    return file.getvalue()


def normalize_program(
    program: Program, feed_vars: Values, fetch_vars: Values, **kwargs: Any
) -> Program:
    """A clone for inference, with only the operators that `fetch_vars` need."""
    clone = _for_inference("normalize_program", program, kwargs)
    graph = clone._graph
    _values("normalize_program", "feed_vars", feed_vars, clone)
    fetched = _values("normalize_program", "fetch_vars", fetch_vars, clone)
    if not kwargs.get("skip_prune_program"):
        needed = set(ir.prune(graph.nodes(), [graph.traced(x)._data for x in fetched]))
        graph.steps = [step for step in graph.steps if not needed.isdisjoint(ir.nodes_in(step))]
    return clone


def save_to_file(path: str, content: bytes) -> None:
    """Write `content`, all at once or not at all."""
    if not isinstance(content, bytes):
        raise _RefusedError(f"save_to_file: content must be bytes, got {type(content).__name__}")
    with files.replacing(os.fspath(path)) as file:
        file.write(content)

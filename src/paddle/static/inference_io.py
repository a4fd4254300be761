"""Exported models as Programs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from oarlock.core.state import using
from oarlock.core.tensor import Tensor, wrap
from oarlock.formats.model import Value
from paddle._exported import Exported, loading
from paddle.nn.parameter import Parameter
from paddle.static import _elements
from paddle.static.executor import Executor
from paddle.static.parameters import declare, derived_from
from paddle.static.program import Program, data, program_guard


def as_program(exported: Exported, parameters: Mapping[str, Tensor]) -> tuple[Program, list[Any]]:
    """A Program of the model's operators, and its outputs."""
    program = Program()
    with using(program._graph, grad=True), program_guard(program, Program()):
        for parameter in parameters.values():
            program._graph.capture(parameter)
        inputs = [data(name, shape, dtype) for name, shape, dtype in exported.inputs]
        outputs = exported(*inputs, parameters=parameters)
        for name, output in zip(exported.output_names, outputs):
            if name not in exported.model.inputs and name not in parameters:
                output.name = name
    return program, outputs


def _with_variables(exported: Exported) -> tuple[Program, dict[str, Tensor], list[Any]]:
    variables = {}
    with program_guard(Program(), Program()), using(None, grad=False):
        for name, tensor in exported.parameters.items():
            trainable = not exported.model.parameters[name].stop_gradient
            parameter = Parameter(wrap(tensor._data), trainable and tensor.dtype.kind in "fc")
            variables[name] = declare(parameter, name, derived_from(tensor))
    program, outputs = as_program(exported, variables)
    return program, variables, outputs


def _check_bytes(name: str, content: Any) -> bytes:
    if not isinstance(content, bytes):
        raise TypeError(f"{name}: needs bytes, got {type(content).__name__}")
    return content


def load_from_file(path: str) -> bytes:
    """The contents of a file."""
    with open(path, "rb") as file:
        return file.read()


def deserialize_program(data: bytes) -> Program:
    """The Program in the contents of a .json or .pdmodel file, without its parameters' values."""
    model = loading.load_program(_check_bytes("deserialize_program", data))
    return _with_variables(loading.assemble(data, model, None))[0]


def deserialize_persistables(program: Program, data: bytes, executor: Executor) -> Program:
    """Give the variables of `program` the contents of a .pdiparams file, in the global scope."""
    if not isinstance(program, Program):
        raise TypeError(f"deserialize_persistables: needs a Program, got {type(program).__name__}")
    variables = {variable.name: variable for variable in program._persistables()}
    types = {name: Value(x._shape, x.dtype) for name, x in variables.items()}
    arrays = loading.read_parameters(_check_bytes("deserialize_persistables", data), types)
    _elements.assign((variables[name], array) for name, array in arrays.items())
    return program


def load_inference_model(
    path_prefix: str | os.PathLike[str] | None, executor: Executor, **kwargs: Any
) -> list[Any]:
    """The Program, the names to feed and the Values to fetch. Parameters go to the global scope.

    If `path_prefix` is a folder, `model_filename` and `params_filename` name the files in it. If it
    is None, they are the files' contents.
    """
    if unknown := kwargs.keys() - {"model_filename", "params_filename"}:
        raise ValueError(f"load_inference_model: unknown options {sorted(unknown)}")
    if path_prefix is not None:
        exported = loading.load(*loading.locate(path_prefix, **kwargs))
    elif isinstance(kwargs.get("model_filename"), bytes):
        exported = loading.load(kwargs["model_filename"], kwargs.get("params_filename"))
    else:
        raise ValueError("load_inference_model: needs a path, or the program's bytes")
    program, variables, outputs = _with_variables(exported)
    _elements.assign((variables[name], x._data) for name, x in exported.parameters.items())
    return [program, [given.name for given in exported.inputs], outputs]

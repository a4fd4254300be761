"""Exporting to ONNX."""

from __future__ import annotations

import importlib.util
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from oarlock.formats import files
from paddle.nn import Layer

__all__ = ["export"]

_ANY_VERSION = 9


def export(
    layer: Layer | Callable[..., Any],
    path: str,
    input_spec: Sequence[Any] | None = None,
    opset_version: int = _ANY_VERSION,
    **configs: Any,
) -> None:
    """Write `path.onnx`. It is traced as by `jit.save`, whose `configs` it takes.

    The file has the lowest opset from `opset_version` up that holds the model, and at least 13.
    It needs the `onnx` package.
    """
    if importlib.util.find_spec("onnx") is None:
        raise ImportError("onnx.export: needs the onnx package; pip install 'oarlock[onnx]'")
    from paddle._export import program, tracing
    from paddle.onnx import _graph, _model

    tracing.check_arguments("onnx.export", layer, input_spec, configs)
    prefix = tracing.checked_prefix("onnx.export", path)
    if configs.get("skip_forward"):
        raise ValueError("onnx.export: skip_forward leaves nothing to export")
    if type(opset_version) is not int or not 7 <= opset_version <= _graph.NEWEST:
        raise ValueError(
            f"onnx.export: opset_version must be from 7 to {_graph.NEWEST}, got {opset_version!r}"
        )
    source = tracing.trace("onnx.export", layer, input_spec, configs)
    model = _model.convert(program.export("onnx.export", source, _model.accepts), opset_version)
    if opset_version not in (_ANY_VERSION, used := model.opset_import[0].version):
        warnings.warn(
            f"onnx.export: the model needs opset {used}, not {opset_version}", stacklevel=2
        )
    content = model.SerializeToString()
    with files.replacing(f"{prefix}.onnx") as file:
        file.write(content)

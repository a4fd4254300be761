"""Exporting Layers and functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddle.nn import Layer


def save(
    layer: Layer | Callable[..., Any],
    path: str,
    input_spec: Sequence[Any] | None = None,
    **configs: Any,
) -> None:
    """Write `path.json` and `path.pdiparams`, for `jit.load` and `paddle.inference`.

    It is traced in evaluation mode, with its hooks, and with its branches and loops on tensors.
    `input_spec` has an InputSpec, a tensor or a constant for each argument; without one, that of
    `to_static` serves, or else the latest call. A Layer's other `to_static` methods are written to
    `path.NAME.json` and `path.NAME.pdiparams`. Raises NotImplementedError, before any file is
    touched, with all that cannot be exported.

    configs: `output_spec`, the positions of the outputs to keep; `input_names_after_prune`, the
    inputs to keep; `skip_forward`, to write only the other methods.
    """
    from paddle._export import program, tracing

    tracing.check_arguments("jit.save", layer, input_spec, configs)
    prefix = tracing.checked_prefix("jit.save", path)
    others = []
    if isinstance(layer, Layer):
        found = {name: getattr(type(layer), name, None) for name in dir(type(layer))} | vars(layer)
        others = [name for name, x in found.items() if name != "forward" and tracing.compiled(x)]
    if others and input_spec is not None:
        raise ValueError(f"jit.save: with the methods {others}, give each its spec in to_static")
    if others and configs.get("combine_params"):
        raise NotImplementedError("jit.save: combine_params is not supported for several methods")
    methods = {f"{prefix}.{name}": name for name in others}
    if not configs.get("skip_forward"):
        methods[prefix] = "forward"
    if not methods:
        raise ValueError("jit.save: skip_forward leaves nothing to save")
    sources = {
        own: tracing.trace("jit.save", layer, input_spec, configs, name)
        for own, name in methods.items()
    }
    program.write({own: program.export("jit.save", source) for own, source in sources.items()})

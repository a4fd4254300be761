"""Building and running cuDNN's graphs of one operation."""

from __future__ import annotations

import functools
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from oarlock.cuda.libraries import routines
from oarlock.cuda.libraries.routines import Ints, Routine

TYPES = {"float16": "HALF", "bfloat16": "BFLOAT16", "float32": "FLOAT", "float64": "DOUBLE"}
_PLANS_KEPT = 512
# The front end's own engines for attention, which it writes in Python, import PyTorch.
_OTHER_ENGINES = ["sdpa_fwd_", "sdpa_bwd_"]
_lock = threading.RLock()  # a handle serves one thread at a time


class Port(NamedTuple):
    """An operand or a result, as cuDNN sees it."""

    dim: Ints
    stride: Ints
    dtype: str


class Request(NamedTuple):
    """A call of the graph's method `operation`.

    inputs: by keyword, in the order of the addresses. An address whose Port is None is not used.
    barred: the numerical notes of engines that must not run it.
    """

    operation: str
    inputs: tuple[tuple[str, Port | None], ...]
    attributes: tuple[tuple[str, Any], ...]
    outputs: tuple[Port, ...]
    barred: tuple[str, ...] = ()
    workspace_limit: int | None = None


@functools.cache
def _frontend() -> Any:
    """The front end, if it is installed and finds cuDNN 9."""
    try:
        import cudnn

        routines.load("cudart")  # the front end opens it by name alone, which misses a wheel's
        if (found := cudnn.backend_version()) < 90000:
            raise ImportError(f"its version is {found}")
    except (ImportError, OSError, RuntimeError) as error:
        return routines.warn("cuDNN 9 does not load", error)
    return cudnn


def version() -> int | None:
    return _frontend() and _frontend().backend_version()


@functools.cache
def _handle(device: int) -> Any:
    return _frontend().create_handle()


def describe(cudnn: Any, handle: Any, request: Request) -> tuple[Any, list[Any]]:
    """The graph, and its tensor or None for each address."""

    def kind(dtype: str) -> Any:
        return getattr(cudnn.data_type, TYPES[dtype])

    dtype = request.outputs[0].dtype
    sums = kind("float64" if dtype == "float64" else "float32")
    graph = cudnn.pygraph(
        io_data_type=kind(dtype), intermediate_data_type=sums, compute_data_type=sums, handle=handle
    )
    inputs = {
        name: port
        and graph.tensor(
            dim=list(port.dim), stride=list(port.stride), data_type=kind(port.dtype), name=name
        )
        for name, port in request.inputs
    }
    keywords = {name: tensor for name, tensor in inputs.items() if tensor is not None}
    keywords |= {name: list(v) if type(v) is tuple else v for name, v in request.attributes}
    made = getattr(graph, request.operation)(**keywords)
    outputs = list(made) if len(request.outputs) > 1 else [made]
    for tensor, port in zip(outputs, request.outputs, strict=True):
        tensor.set_output(True).set_dim(list(port.dim)).set_stride(list(port.stride))
        tensor.set_data_type(kind(port.dtype))
    return graph, [*inputs.values(), *outputs]


@functools.lru_cache(_PLANS_KEPT)
def _planned(device: int, request: Request) -> tuple[Any, list[Any]] | None:
    cudnn = _frontend()
    try:
        graph, tensors = describe(cudnn, _handle(device), request)
        graph.validate()
        graph.build_operation_graph()
        graph.create_execution_plans([cudnn.heur_mode.A, cudnn.heur_mode.FALLBACK])
        graph.deselect_engines(_OTHER_ENGINES)
        if request.barred:
            graph.deselect_numeric_notes([getattr(cudnn.numerical_note, n) for n in request.barred])
        if request.workspace_limit is not None:
            graph.deselect_workspace_greater_than(request.workspace_limit)
        graph.check_support()
        graph.build_plans()
    except cudnn.cudnnGraphNotSupportedError:
        return None
    except Exception as error:
        return routines.warn(f"cuDNN failed to plan {request.operation}", error)
    return graph, tensors


def plan(
    device: int, request: Request, copies: Sequence[Ints | None], results: Sequence[Ints]
) -> Routine | None:
    """None if cuDNN is missing, or has no engine for the request."""
    with _lock:
        if (cudnn := _frontend()) is None or (planned := _planned(device, request)) is None:
            return None
        (graph, tensors), handle = planned, _handle(device)

    def run(addresses: Sequence[int], workspace: int, stream: int) -> None:
        pack = {t: int(at) for t, at in zip(tensors, addresses, strict=True) if t is not None}
        with _lock:
            cudnn.set_stream(handle=handle, stream=stream)
            graph.execute(pack, int(workspace), handle=handle)

    return Routine(copies, results, max(graph.get_workspace_size(), 256), run)

"""The libraries under test: proof of which one was imported, and what they spell differently."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

OARLOCK, PADDLE, TORCH = "Oarlock", "PaddlePaddle", "PyTorch"
COMPILED, NUMPY = "torch.compile", "NumPy"
MODULES = {OARLOCK: "paddle", PADDLE: "paddle", TORCH: "torch", COMPILED: "torch", NUMPY: "numpy"}
PADDLE_VERSION = "3.3.1"


@dataclass(frozen=True)
class Library:
    """`api` is the module `paddle`, `torch` or `numpy`."""

    name: str
    api: ModuleType
    version: str
    threads: int

    @property
    def is_torch(self) -> bool:
        return self.name in (TORCH, COMPILED)

    def tensor(self, array: np.ndarray, *, grad: bool = False) -> Any:
        """A copy of the array in the library's own memory."""
        if self.name == NUMPY:
            return array.copy()
        if self.is_torch:
            return self.api.tensor(array, requires_grad=grad)
        return self.api.to_tensor(array, stop_gradient=not grad)

    def array(self, tensor: Any) -> np.ndarray:
        return np.array(tensor if self.name == NUMPY else tensor.detach().numpy())

    @property
    def grad(self) -> Callable[..., Any]:
        return self.api.autograd.grad if self.is_torch else self.api.grad

    def gradient(self, output: Any, wrt: Any, *, create_graph: bool = False) -> Any:
        return self.grad([output], [wrt], create_graph=create_graph)[0]

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function as one graph. Plain PyTorch stays eager."""
        if self.is_torch:
            return self.api.compile(function, fullgraph=True) if self.name == COMPILED else function
        return self.api.jit.to_static(function, full_graph=True)


def load(name: str, threads: int) -> Library:
    """Import a library for the CPU, and refuse an impostor: two of them import as `paddle`."""
    api = importlib.import_module(MODULES[name])
    if name == NUMPY:
        blas = api.show_config("dicts")["Build Dependencies"]["blas"]
        return Library(name, api, f"{api.__version__} ({blas['name']} {blas['version']})", threads)
    if name in (TORCH, COMPILED):
        api.set_num_threads(threads)
        return Library(name, api, str(api.__version__), api.get_num_threads())

    is_native = any(Path(api.__file__).parent.glob("base/libpaddle*"))
    if (is_native, "oarlock" in sys.modules) != (name == PADDLE, name == OARLOCK):
        raise RuntimeError(f"{api.__file__} is not {name}")
    if name == OARLOCK:
        import oarlock
        from oarlock.core.system import thread_count

        return Library(name, api, oarlock.__version__, thread_count())
    if api.__version__ != PADDLE_VERSION:
        raise RuntimeError(f"expected PaddlePaddle {PADDLE_VERSION}, found {api.__version__}")
    api.set_device("cpu")
    api.base.core.set_num_threads(threads)  # it takes one thread whatever OMP_NUM_THREADS says
    return Library(name, api, api.__version__, threads)

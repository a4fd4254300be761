"""The libraries on a GPU."""

import contextlib
import dataclasses
from typing import Any

import numpy as np

from benchmarks import libraries
from benchmarks.libraries import Library


class GpuLibrary(Library):
    def tensor(self, array: np.ndarray, *, grad: bool = False, dtype: str = "") -> Any:
        if self.is_torch:
            kind = getattr(self.api, dtype) if dtype else None
            return self.api.tensor(array, dtype=kind, device="cuda", requires_grad=grad)
        return self.api.to_tensor(array, dtype or None, "gpu", stop_gradient=not grad)

    def array(self, tensor: Any) -> np.ndarray:
        """In float32."""
        tensor = tensor.detach()
        return (tensor.float() if self.is_torch else tensor.astype("float32")).cpu().numpy()

    @property
    def cuda(self) -> Any:
        return self.api.cuda if self.is_torch else self.api.device.cuda

    def building(self) -> Any:
        """A block in which layers get parameters on the GPU. For good, it would slow PyTorch."""
        return self.api.device("cuda") if self.is_torch else contextlib.nullcontext()

    def autocast(self) -> Any:
        if self.is_torch:
            return self.api.autocast("cuda", self.api.bfloat16)
        return self.api.amp.auto_cast(dtype="bfloat16")


def load(name: str, threads: int) -> GpuLibrary:
    checked = libraries.load(name, threads)
    library = GpuLibrary(*[getattr(checked, field.name) for field in dataclasses.fields(checked)])
    if not library.is_torch:
        library.api.set_device("gpu")
    elif not library.api.cuda.is_available():
        raise RuntimeError(f"PyTorch {library.version} finds no GPU")
    return library

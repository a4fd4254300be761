"""Our calls, and the stand-ins that take them, against CuPy's and NVIDIA's own packages.

No GPU is needed. `make test-packages` fetches the packages; without them these tests are skipped.
"""

import ast
import ctypes
import enum
import functools
import importlib
import importlib.util
import inspect
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import oarlock
from gpu import devices, shim
from gpu.packages import fetched, load_empty_library
from gpu.signatures import accepts, is_narrowing, overloads
from oarlock.core.device_array import DeviceArray
from oarlock.cuda.gpu import Gpu, Usage
from oarlock.cuda.libraries import blas, dnn, nccl

SOURCE = Path(oarlock.__file__).parents[1]
MODULES = [
    *("cupy", "cupy.cuda", "cupy.cuda.driver", "cupy.cuda.runtime", "cupy.cuda.nccl"),
    *("cupy.linalg", "cupy.fft", "cupyx", "cupyx.scipy.linalg", "cudnn"),
]
CONSTRUCTED = {
    *(f"cupy.cuda.{name}" for name in ("Device", "Event", "Stream", "MemoryPointer")),
    *("cupy.cuda.UnownedMemory", "cupy.cuda.nccl.NcclCommunicator", "cudnn.pygraph"),
}
pytestmark = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ("cupy", "cudnn", "nvmath")))
    or not shim.available()
    or devices.is_real(),
    reason="runs under `make test-packages`, without a GPU",
)


@pytest.fixture(scope="module", autouse=True)
def _empty_libraries(tmp_path_factory):
    """CuPy's bindings import only beside their libraries. Ones that do nothing will serve."""
    folder = tmp_path_factory.mktemp("libraries")
    for name, version in ("cublasLt", 13), ("cublas", 13), ("nccl", 2):
        module = fetched(f"cupy_backends/cuda/libs/{name.removesuffix('Lt')}.*.so")
        symbols = set(re.findall(rf"\0({name}[A-Z]\w+)(?=\0)", module.read_text("latin-1")))
        load_empty_library(folder / f"lib{name}.so.{version}", dict.fromkeys(symbols, "return 0;"))


def real(path):
    """What a dotted name stands for in the real packages."""
    first, *rest = path.split(".")
    found = importlib.import_module(first)
    for name in rest:
        if inspect.ismodule(found) and not hasattr(found, name):
            importlib.import_module(f"{found.__name__}.{name}")
        found = getattr(found, name)
    return found


def forms(path):
    """cuDNN's Python graph hands each operation's arguments on to the compiled one."""
    found = overloads(real(path))
    if path.startswith("cudnn.pygraph.") and any(p.kind is p.VAR_KEYWORD for p in found[0]):
        return overloads(real(path.replace("pygraph", "_compiled_module.backend_graph")))
    return found


def stand_ins():
    """The stand-ins' public functions, classes, members and constants, by their real paths."""
    with devices.default_gpu():
        modules = {path: importlib.import_module(path) for path in MODULES}
        hidden = {
            "cupy.cuda.Function": modules["cupy.cuda.driver"].Function,
            "cupy.cuda.MemoryPool": type(modules["cupy"].get_default_memory_pool()),
            "cupy.cuda.Graph": sys.modules["cupy.cuda.stream"].Graph,
        }
    found = dict(hidden)
    for path, module in modules.items():
        for name, member in vars(module).items():
            home = getattr(member, "__module__", module.__name__)
            imported = (
                not hasattr(module, "__all__") and module.__spec__ and home != module.__name__
            )
            if not (name.startswith("_") or inspect.ismodule(member) or imported):
                found[f"{path}.{name}"] = member
    for name in "Module", "Function":  # which the stand-in defines beside the launch
        del found[f"cupy.cuda.driver.{name}"]
    for path, holder in list(found.items()):
        if isinstance(holder, type):
            members = holder.__members__ if issubclass(holder, enum.Enum) else vars(holder)
            found |= {
                f"{path}.{name}": member
                for name, member in members.items()
                if not name.startswith("_") or name.startswith("__dlpack")
            }
    return found


def test_the_stand_ins_have_nothing_that_the_packages_lack():
    wrong, found = [], stand_ins()
    for path, own in found.items():
        try:
            twin = real(path)
        except (AttributeError, ImportError) as error:
            wrong.append(f"{path}: {error}")
            continue
        if isinstance(own, type) and issubclass(own, Exception):
            assert issubclass(twin, own.__base__), path
        elif type(own) is int:
            assert own == twin, path
        elif inspect.isfunction(own) or (isinstance(own, type) and path in CONSTRUCTED):
            (form,) = overloads(own)
            if not any(is_narrowing(form, other) for other in forms(path)):
                wrong.append(f"{path}: {[*map(str, form)]} is not {[*map(str, forms(path)[0])]}")
    assert not wrong and len(found) > 150, "\n".join(wrong)


# How the source spells each module or object.
_SPELLINGS = {
    r"(.*\.)?cupy": "cupy",
    r"cupyx": "cupyx",
    r"cudnn|_frontend\(\)": "cudnn",
    r"(.*gpu|self|device)\.cuda": "cupy.cuda",
    r"(.*gpu|self|device)\.runtime": "cupy.cuda.runtime",
    r"(.*gpu|self)\.pool": "cupy.cuda.MemoryPool",
    r".*\.stream\(\)": "cupy.cuda.Stream.null",
    r"pathfinder": "cuda.pathfinder",
}
_SPELLINGS_IN = {
    "nccl.py": {
        r"self\._nccl|_module\(\)": "cupy.cuda.nccl",
        r"self\._comm": "cupy.cuda.nccl.NcclCommunicator",
        r"self\._stream": "cupy.cuda.Stream.null",
    },
    "dnn.py": {r"graph": "cudnn.pygraph"},
    "segment.py": {r"stream": "cupy.cuda.Stream.null", r"module": "cupy.cuda.Module"},
}


def uses():
    """Each real name that the source reads, with the call if it is called."""

    def path_of(node, spellings):
        if not isinstance(node, ast.Attribute):
            return None
        owner = ast.unparse(node.value)
        spelt = (path for pattern, path in spellings.items() if re.fullmatch(pattern, owner))
        parent = next(spelt, None) or path_of(node.value, spellings)
        return parent and f"{parent}.{node.attr}"

    for file in SOURCE.rglob("*.py"):
        if "cuda" in file.parts[len(SOURCE.parts) :] or re.search(
            r"gpu\.cuda|cupy", file.read_text()
        ):
            nodes = list(ast.walk(ast.parse(file.read_text())))
            calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
            for node in nodes:
                if path := path_of(node, _SPELLINGS | _SPELLINGS_IN.get(file.name, {})):
                    yield f"{file.name}:{node.lineno}", path, calls.get(node)


def test_every_call_in_the_source_binds():
    """Also those on paths that no test takes."""
    found = list(uses())
    for place, path, call in found:
        real(path)
        if call and not any(isinstance(argument, ast.Starred) for argument in call.args):
            keywords = [keyword.arg for keyword in call.keywords if keyword.arg]
            assert any(accepts(form, len(call.args), keywords) for form in forms(path)), place
    assert len(found) > 150


def test_attributes_and_names_that_are_looked_up():
    names = {
        "cupy.cuda.Function": ["ptr"],
        "cupy.cuda.MemoryPointer": ["ptr", "mem"],
        "cupy.cuda.Device": ["pci_bus_id"],
        "cupy.cuda.nccl": [kind for kind, _ in nccl.TYPES.values()],
        "cudnn.data_type": dnn.TYPES.values(),
    }
    assert all(hasattr(real(path), name) for path in names for name in names[path])
    assert real("cupy.cuda.Stream.null").ptr == 0
    assert issubclass(real("cupy.cuda.memory.OutOfMemoryError"), MemoryError)
    assert issubclass(real("cupy.cuda.driver.CUDADriverError"), RuntimeError)
    assert issubclass(real("cuda.pathfinder.DynamicLibNotFoundError"), RuntimeError)
    assert {"cublas", "cudart"} <= set(real("cuda.pathfinder.SUPPORTED_NVIDIA_LIBNAMES"))


@pytest.mark.parametrize("key", [np.s_[...], np.s_[::-1, 1:], np.s_[1, ::-2], np.s_[0, 0, ...]])
@pytest.mark.parametrize("dtype", ["bool", "float16", "int64", "complex64"])
def test_cupy_takes_our_arrays_and_gives_them_back(key, dtype):
    """Describing memory needs no driver."""
    device = SimpleNamespace(cupy=real("cupy"), cuda=real("cupy.cuda"), index=0, usage=Usage())
    device.activate = lambda: None
    model = np.empty((3, 4), dtype)[key]
    array = DeviceArray(device, None, model.ctypes.data, model.shape, model.strides, model.dtype)
    lent = Gpu.lend(device, array)
    back = Gpu.adopt(device, lent)
    assert (lent.data.ptr, lent.strides, lent.dtype) == (array.address, model.strides, dtype)
    assert (back.address, back.shape, back.strides) == (array.address, model.shape, model.strides)


@functools.cache
def declarations():
    texts = fetched("nvmath/bindings/cycublas.pxd"), fetched("nvidia/cu13/include/library_types.h")
    return "\n".join(path.read_text() for path in texts)


def test_cublas_is_called_as_nvidia_declares_it():
    def kind(declared):
        if "*" in declared or declared in ("cublasHandle_t", "cudaStream_t"):
            return ctypes.c_void_p
        wide = {"long long int": ctypes.c_longlong, "size_t": ctypes.c_size_t}
        return wide.get(declared, ctypes.c_int)

    with devices.default_gpu():
        from gpu.vendors import cublas
    for name, value in [*blas.CONSTANTS.items(), *cublas.CONSTANTS.items()]:
        found = re.search(rf'\b{name}\b[" ]*= *(-?)\(?(\d+)', declarations())
        assert int(found[1] + found[2]) == value, name
    bindings = fetched("cupy_backends/cuda/libs/cublas.*.so").read_bytes()
    for name, types in blas.SIGNATURES.items():
        listed = re.search(rf"cublasStatus_t {name.removesuffix('_v2')}\((.*?)\)", declarations())
        kinds, names = zip(*[part.rsplit(" ", 1) for part in listed[1].split(", ")])
        function = getattr(cublas, name)
        assert types == function.types == [*map(kind, kinds)], name
        assert tuple(inspect.signature(function).parameters) == names
        assert f"\0{name}\0".encode() in bindings or name == "cublasSetWorkspace_v2"


def test_the_comparison_notices_differences():
    (own,) = overloads(lambda a, axis=-1: None)
    for other in lambda x, axis=-1: 0, lambda a, axis=0: 0, lambda a, *, axis=-1: 0, lambda a: 0:
        assert not is_narrowing(own, *overloads(other))
    assert is_narrowing(own, *overloads(lambda a, axis=-1, kind=None: 0))
    (copy,) = forms("cupy.cuda.runtime.memcpyAsync")
    assert accepts(copy, 5, []) and not accepts(copy, 4, []) and not accepts(copy, 4, ["queue"])

"""The real cuDNN plans our graphs, for a GPU that is only described to it. Nothing runs."""

import functools
import importlib
import json
import re

import ml_dtypes
import numpy as np
import pytest

from gpu import devices
from gpu.packages import fetched, load_empty_library
from oarlock.cuda import libraries
from oarlock.cuda.libraries import dnn, routines
from oarlock.primitives.convolution import Geometry, output_shape

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not fetched("nvidia/cudnn/lib/libcudnn.so.9") or devices.is_real(),
        reason="needs the cuda extra, and no GPU",
    ),
]
BFLOAT16 = ml_dtypes.bfloat16
CARD = {
    "cudaDeviceId": 0,
    "deviceName": "described",
    "driverVer": 13000,
    "isTccDriver": 0,
    "l2CacheSize": 40 << 20,
    "maxBlockSize": [1024, 1024, 64],
    "maxCtasPerSM": 32,
    "maxGridSize": [2**31 - 1, 65535, 65535],
    "maxRegistersPerSM": 65536,
    "maxSharedMemoryPerBlock": 48 << 10,
    "maxThreadsPerBlock": 1024,
    "maxThreadsPerSM": 2048,
    "memClockRateKHz": 1_600_000,
    "memoryBusWidth": 5120,
    "multiProcessorCount": 108,
    "oversizedSharedMemoryPerBlock": 0,
    "pciDeviceId": 0,
    "regsPerBlock": 65536,
    "reservedSharedMemoryPerBlock": 1024,
    "smClockRateKHz": 1_400_000,
    "smCountOrigin": 0,
    "supportCoopLaunch": 1,
    "totalGlobalMem": 80 << 30,
    "warpSize": 32,
}


@pytest.fixture(scope="module", autouse=True)
def _driver(tmp_path_factory):
    """cuDNN compiles attention, and then asks the driver to load it. This one finds no GPU."""
    names = re.findall(r"\bcu[A-Z]\w+", fetched("nvidia/cu13/include/cuda.h").read_text())
    bodies = dict.fromkeys(names, "return 0;")
    for name in bodies:
        if re.match("cu(Init|GetProcAddress|DriverGetVersion)", name):
            bodies[name] = "return 100;"
        elif re.match("cu(Library|Module|Kernel)(LoadData|GetKernel|GetFunction)$", name):
            bodies[name] = "*out = out; return 0;"
    load_empty_library(tmp_path_factory.mktemp("driver") / "libcuda.so.1", bodies)


@pytest.fixture(params=[(80, 163), (90, 227)], ids=["sm_80", "sm_90"], autouse=True)
def _card(request, monkeypatch):
    (version, shared), cudnn = request.param, importlib.import_module("cudnn")
    facts = CARD | {"deviceVer": 10 * version, "maxSharedMemoryPerBlockOptin": shared << 10}
    card = {"device_property": cudnn.create_device_properties(json.dumps(facts))}
    graph = functools.partial(cudnn.pygraph, sm_version=version, **card)
    monkeypatch.setattr(cudnn, "pygraph", graph)
    monkeypatch.setattr(dnn, "_handle", lambda device: None)
    monkeypatch.setattr(dnn, "_frontend", functools.cache(dnn._frontend.__wrapped__))
    monkeypatch.setattr(dnn, "_planned", dnn._planned.__wrapped__)
    monkeypatch.setattr(routines, "_options", routines.Options())


def has_engine(name, shapes, dtype, **params):
    operands = [libraries.Operand(shape, None, np.dtype(dtype)) for shape in shapes]
    return libraries.routine(name, operands, params, 0) is not None


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("dtype", [BFLOAT16, np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    ("x", "w", "stride", "padding"),
    [
        ((16, 64, 56, 56), (64, 64, 3, 3), 1, (1, 1)),
        ((16, 3, 224, 224), (64, 3, 7, 7), 2, (3, 3)),
        ((16, 64, 56, 56), (64, 1, 3, 3), 1, (1, 1)),
        ((16, 64, 100), (64, 16, 3), 1, (1, 1)),
        ((2, 8, 9, 9, 9), (8, 8, 3, 3, 3), 1, (0, 0)),
    ],
)
def test_convolutions(x, w, stride, padding, dtype, strict):
    routines.configure(cudnn_tf32=not strict, deterministic=strict)
    rank = len(x) - 2
    geometry = Geometry((stride,) * rank, (padding,) * rank, (1,) * rank, x[1] // w[1])
    y = output_shape(x, w, geometry)
    assert has_engine("convolve", [x, w], dtype, geometry=geometry)
    assert has_engine("convolve_input_gradient", [y, w], dtype, geometry=geometry, shape=x)
    assert has_engine("convolve_weight_gradient", [x, y], dtype, geometry=geometry, shape=w)


@pytest.mark.parametrize(
    ("k", "bias", "causal"),
    [((4, 512, 16, 64), (), True), ((4, 200, 4, 64), (4, 1, 512, 200), False)],
)
def test_attention(k, bias, causal):
    q, params = (4, 512, 16, 64), {"scale": 0.125, "causal": causal}
    assert has_engine("flash_attention", [q, k, k, bias], BFLOAT16, **params)
    operands = [q, k, k, bias, q, q, (4, 16, 512, 1)]
    assert has_engine("flash_attention_grad", operands, BFLOAT16, **params)

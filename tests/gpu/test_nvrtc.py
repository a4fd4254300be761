"""What NVRTC makes of the emitted kernels, as far as that shows without a GPU."""

import re

import pytest

import paddle
import paddle.nn.functional as F
from gpu.kernels import own_kernels, sample, slow
from oarlock.cuda import nvrtc

pytestmark = pytest.mark.skipif(not nvrtc.available(), reason="needs nvidia-cuda-nvrtc")

EMPTY = 'extern "C" __global__ void nothing() {}'


def only_call(function, *shapes, dtype):
    arrays = [sample(shape, dtype) for shape in shapes]
    with own_kernels() as calls:
        paddle.jit.to_static(function)(*map(paddle.to_tensor, arrays))
    (call,) = calls
    return call


def normalised(x, bias):
    return F.layer_norm(x, bias.shape, bias, bias)


@pytest.mark.parametrize(
    "function, shape, dtype",
    [
        (normalised, (9, 2048), "bfloat16"),
        slow(normalised, (9, 4096), "float32"),
        slow(lambda x, bias: F.gelu(x + bias), (1024, 1024), "bfloat16"),
        slow(lambda x, bias: x + bias, (64, 512), "float16"),
        slow(lambda x, bias: x + bias, (64, 512), "float32"),
        slow(lambda x, bias: x + bias, (64, 512), "float64"),
        slow(lambda x, bias: F.softmax(x + bias), (64, 512), "float16"),
        slow(lambda x, bias: F.softmax(x + bias), (2, 16384), "float32"),
        slow(lambda x, bias: x.sum(0) + bias, (256, 512), "bfloat16"),
    ],
)
def test_memory_moves_16_bytes_at_a_time_and_nothing_spills(function, shape, dtype):
    source = only_call(function, shape, shape[-1], dtype=dtype).source
    code = nvrtc.build(source, "compute_90", output="PTX")[0].decode()
    accesses = re.findall(r"\b(?:ld|st)\.global(?:\.nc)?(?:\.v(\d))?\.[a-z](\d+)", code)
    assert {int(count or 1) * int(bits) for count, bits in accesses} == {128}
    assert " 0 bytes stack frame" in nvrtc.build(source, "sm_90", ["-Xptxas=-v"])[1]


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["sm_75", "sm_86", "sm_100", "sm_120"])
def test_half_types_compile_for_older_and_newer_cards(architecture):
    call = only_call(lambda x: (x.cast("bfloat16") + 1).cast(x.dtype), (9,), dtype="float16")
    assert call.entry.encode() in nvrtc.cubin(call.source, architecture)


def test_the_cache_keeps_architectures_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("OARLOCK_CACHE_DIR", str(tmp_path))
    first = [nvrtc.cubin(EMPTY, name) for name in ("sm_80", "sm_90")]
    assert first[0] != first[1] and first[0].startswith(b"\x7fELF")
    monkeypatch.setattr(nvrtc, "build", None)
    assert [nvrtc.cubin(EMPTY, name) for name in ("sm_80", "sm_90")] == first


def test_failures_say_why(monkeypatch):
    with pytest.raises(RuntimeError, match=r"(?s)for sm_90.*unheard_of"):
        nvrtc.cubin(EMPTY.replace("{}", "{ unheard_of(); }"), "sm_90")
    with pytest.raises(RuntimeError, match="for sm_11"):
        nvrtc.cubin(EMPTY, "sm_11")
    monkeypatch.setattr(nvrtc, "_library", lambda: None)
    with pytest.raises(RuntimeError, match="pip install 'nvidia-cuda-nvrtc"):
        nvrtc.build(EMPTY, "sm_90")

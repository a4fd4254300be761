"""`paddle.device.cuda`: finding GPUs, their memory, streams and events."""

import importlib.util
import os
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import paddle
from gpu import devices
from oarlock.cli import doctor
from oarlock.cuda import gpu as engine
from oarlock.cuda import nvrtc
from paddle.device import cuda


def check_that_there_is_no_gpu(reason):
    engine.survey.cache_clear()
    try:
        with mock.patch.object(engine, "_opened", {}), paddle.device("cpu"):
            assert not paddle.is_compiled_with_cuda() and cuda.device_count() == 0
            for use in (lambda: paddle.set_device("gpu"), paddle.ones([2]).cuda, cuda.Event):
                with pytest.raises(ValueError, match=f"cannot use GPU 0: {reason}"):
                    use()
            assert paddle.get_device() == "cpu" and paddle.ones([2]).sum() == 2
    finally:
        engine.survey.cache_clear()


def test_without_cupy():
    with mock.patch.object(importlib.util, "find_spec", lambda name: None):
        check_that_there_is_no_gpu("CuPy is not installed")


def test_with_cupy_but_no_usable_gpu(gpu):
    runtime = sys.modules["cupy"].cuda.runtime
    with mock.patch.object(runtime, "getDeviceCount", side_effect=RuntimeError("old driver")):
        check_that_there_is_no_gpu("CUDA does not start: old driver")
    with mock.patch.object(runtime, "getDeviceCount", lambda: 0):
        check_that_there_is_no_gpu("CUDA finds no GPU")
    with mock.patch.object(runtime, "getDeviceProperties", lambda _: {"major": 7, "minor": 0}):
        check_that_there_is_no_gpu("GPU 0 has compute capability 7.0")
    with mock.patch.object(nvrtc, "available", lambda: False):
        check_that_there_is_no_gpu("NVRTC is not installed")
    with pytest.raises(ValueError, match="cannot use GPU 99: the GPUs are numbered 0 to"):
        paddle.CUDAPlace(99)


def test_properties_and_versions(gpu):
    facts = cuda.get_device_properties()
    assert facts.name == cuda.get_device_name(0) and facts.name in doctor.report()
    assert (facts.major, facts.minor) == cuda.get_device_capability("gpu:0") >= (7, 5)
    assert 0 < cuda.mem_get_info()[0] <= facts.total_memory
    assert cuda.is_initialized() and cuda.current_device() == 0 and cuda.is_bf16_supported()
    assert float(paddle.version.cuda()) >= 13 and paddle.version.cudnn_version.startswith("9.")
    assert 10 * facts.major + facts.minor in paddle.version.cuda_archs()
    with pytest.raises(ValueError, match="needs a GPU"):
        cuda.get_device_name("cpu")


def test_memory_figures(gpu):
    cuda.empty_cache()
    cuda.reset_peak_memory_stats()
    before, size = cuda.memory_allocated(), 1 << 22
    view = paddle.to_tensor(np.ones(size, "uint8"))[1:]
    assert cuda.memory_allocated() == before + size
    reserved = cuda.memory_reserved()
    del view
    assert cuda.memory_allocated() == before and cuda.max_memory_allocated() == before + size
    cuda.empty_cache()
    assert cuda.memory_reserved() <= reserved - size and cuda.max_memory_reserved() == reserved
    cuda.reset_peak_memory_stats()
    assert cuda.max_memory_allocated() == before and cuda.max_memory_reserved() < reserved


def test_the_process_goes_on_when_memory_runs_out(gpu):
    x = paddle.to_tensor([1.0, 2.0])
    before, rows = cuda.memory_allocated(), cuda.get_device_properties().total_memory // 8
    for count in (rows - 1, 2 * rows):
        with pytest.raises(MemoryError, match=r"^add: gpu:0 is out of memory.* are free"):
            x.expand([count, 2]) + 1
    assert cuda.memory_allocated() == before and (x + 1).tolist() == [2, 3]


def test_streams_and_events(gpu):
    usual, side = cuda.current_stream(), cuda.Stream(priority=1)
    start, end = cuda.Event(enable_timing=True), paddle.device.Event(enable_timing=True)
    x = paddle.to_tensor([1.0, 2.0])
    side.wait_stream(usual)
    with paddle.cuda.stream(side):
        assert paddle.device.current_stream() == side != usual and side.cuda_stream
        start.record()
        y = x + 1
        end.record()
    assert cuda.current_stream() == usual
    usual.wait_event(end)
    assert y.tolist() == [2, 3] and start.elapsed_time(end) >= 0
    cuda.synchronize()
    assert side.query() and end.query()
    with pytest.raises(RuntimeError, match="enable_timing"):
        start.elapsed_time(side.record_event())


def test_a_traced_function_waits_in_each_call(driver):
    x, side = paddle.to_tensor([1.0, 2.0]), cuda.Stream()

    @paddle.jit.to_static
    def function(x):
        cuda.current_stream().wait_stream(side)
        return x + 1

    driver.calls.clear()
    assert [function(x).tolist() for _ in range(3)] == [[2, 3]] * 3 and driver.calls["wait"] == 3


def test_threads_share_the_default_device(gpu):
    x, found = paddle.to_tensor([1.0, 2.0]), {}

    def work(number):
        found[number] = [(x + number + paddle.ones([2])).tolist() for _ in range(5)]

    threads = [threading.Thread(target=work, args=[number]) for number in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == {number: [[2 + number, 3 + number]] * 5 for number in range(3)}


def test_run_check_covers_the_gpus(gpu, capsys):
    paddle.utils.run_check()
    assert "the CPU and gpu:0" in capsys.readouterr().out


@pytest.mark.slow
def test_the_environment_chooses_the_first_device(gpu):
    code = "import paddle; print((paddle.ones([2]) + 1).place)"
    folders = [os.environ.get("PYTHONPATH")]
    if not devices.is_real():
        here = Path(__file__).parent
        folders += [here.parent, here / "standin"]
        code = (
            "from oarlock.cuda import nvrtc; nvrtc.available = lambda: True; "
            f"nvrtc.cubin = lambda text, _: text.encode(); {code}"
        )
    path = os.pathsep.join(map(str, filter(None, folders)))
    environment = os.environ | {"OARLOCK_DEVICE": "gpu", "PYTHONPATH": path}
    shown = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert shown == "Place(gpu:0)\n"

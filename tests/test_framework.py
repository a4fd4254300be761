"""Devices, flags, versions, `utils`, and the older paths under `base`."""

import collections
import os
import subprocess
import sys

import numpy as np
import pytest

import paddle
from paddle import base, utils
from paddle._lazy import load_on_use
from paddle.base import data_feeder
from paddle.base.framework import flag_guard


def test_the_cpu_is_the_only_device():
    paddle.set_default_device("cpu")
    with paddle.device_guard(paddle.CPUPlace()), paddle.device("cpu"):
        assert paddle.get_device() == paddle.get_default_device() == "cpu"
    assert paddle.get_device(paddle.ones([1])) == -1
    assert paddle.get_device_module("cpu") is paddle.device
    assert paddle.device.cuda.device_count() == 0 and not paddle.cuda.is_available()
    assert paddle.device.get_available_device() == [] and paddle.get_cudnn_version() is None
    for name in ("cinn", "cuda", "distribute", "ipu", "rocm", "xpu"):
        assert getattr(paddle, f"is_compiled_with_{name}")() is False
    assert paddle.is_compiled_with_custom_device("npu") is False


@pytest.mark.parametrize(
    ("use", "error"),
    [
        (paddle.CUDAPinnedPlace, RuntimeError),
        (paddle.XPUPinnedPlace, RuntimeError),
        (paddle.IPUPlace, ValueError),
        (lambda: paddle.XPUPlace(0), ValueError),
        (lambda: paddle.CustomPlace("npu", 0), ValueError),
        (lambda: paddle.ones([1]).to(paddle.device("cuda")), ValueError),
        (paddle.device.cuda.Stream, RuntimeError),
        (paddle.device.cuda.synchronize, RuntimeError),
        (paddle.device.max_memory_allocated, ValueError),
    ],
)
def test_other_hardware_is_refused(use, error):
    with pytest.raises(error, match="cannot use"):
        use()


def test_device_names():
    device = paddle.device("cuda", 1)
    assert (device, device.type, device.index) == ("cuda:1", "cuda", 1)
    assert paddle.device("gpu") == "gpu:0"
    for bad in (("tpu",), ("gpu:x",), ("gpu:1", 2), ("gpu", -1)):
        with pytest.raises(ValueError, match="device"):
            paddle.device(*bad)


def test_streams_and_events():
    stream, start, end = paddle.Stream(), paddle.Event(True), paddle.Event(True)
    with paddle.device.stream_guard(stream):
        assert paddle.device.current_stream() is stream
        start.record()
        stream.wait_event(stream.record_event(end))
        paddle.device.synchronize()
    assert paddle.device.current_stream() is not stream
    assert end.query() and start.elapsed_time(end) == -end.elapsed_time(start) >= 0
    with pytest.raises(RuntimeError, match="enable_timing"):
        start.elapsed_time(paddle.Event())


def test_flags_are_checked_and_kept():
    name = "FLAGS_eager_delete_tensor_gb"
    with flag_guard(name, 2):
        assert paddle.get_flags([name]) == {name: 2.0}
    with pytest.raises(ValueError, match="FLAGS_none"):
        paddle.set_flags({name: 1.0, "FLAGS_none": 1})
    with pytest.raises(RuntimeError, match="float"):
        paddle.set_flags({name: "1"})
    with pytest.raises(TypeError):
        paddle.get_flags(3)
    assert paddle.get_flags(name) == {name: 0.0}


def test_the_check_for_nan_and_infinity():
    x = paddle.to_tensor([0.0, 1.0], stop_gradient=False)
    with flag_guard("FLAGS_check_nan_inf", True):
        root = x.sqrt().sum()
        for fault, name in ((x.log, "log"), (lambda: x / x, "divide"), (root.backward, "sqrt")):
            with pytest.raises(RuntimeError, match=f"{name}: gave"):
                fault()
        with flag_guard("FLAGS_check_nan_inf_level", 1), pytest.warns(match="1 infinite"):
            x.log()
    assert x.log().tolist() == [-np.inf, 0]


def test_flags_come_from_the_environment():
    command = [sys.executable, "-c", "import paddle; paddle.zeros([1]).log()"]
    environment = os.environ | {"FLAGS_check_nan_inf": "True"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "RuntimeError: log: gave" in done.stderr


def test_versions(capsys):
    version = paddle.version
    assert paddle.__version__ == f"{version.major}.{version.minor}.{version.patch}" == "3.3.1"
    assert version.cuda() == version.cudnn() == "False"
    version.show()
    assert "full_version: 3.3.1" in capsys.readouterr().out
    utils.require_version("2", "3.3.1")
    for bounds in (("3.10",), ("1", "3.3")):
        with pytest.raises(RuntimeError, match=r"this is 3\.3\.1"):
            utils.require_version(*bounds)
    with pytest.raises(ValueError, match="min_version"):
        utils.require_version("three")


def test_run_check_and_try_import(capsys):
    utils.run_check()
    assert "works" in capsys.readouterr().out
    assert utils.try_import("os") is os
    with pytest.raises(ImportError, match="get it"):
        utils.try_import("no_such_module", "get it")


def test_deprecated():
    def mark(**options):
        return utils.deprecated("paddle.new", **options)(lambda: 1)

    assert mark()() == mark(since="9.0", level=1)() == 1
    assert "paddle.new" in mark().__doc__
    with pytest.warns(UserWarning, match="since 2.0"):
        assert mark(since="2.0", level=1)() == 1
    with pytest.raises(RuntimeError, match="deprecated"):
        mark(level=2)()


def test_unique_names_restart_in_a_guard():
    first = utils.unique_name.generate("key")
    with utils.unique_name.guard("a_"):
        assert [base.unique_name.generate("key") for _ in "12"] == ["a_key_0", "a_key_1"]
    with utils.unique_name.guard():
        assert paddle.nn.Linear(1, 1).weight.name == "linear_0.w_0"
    assert (first, utils.unique_name.generate("key")) == ("key_0", "key_1")


def test_nests():
    pair = collections.namedtuple("pair", "left right")
    nest = {"b": 1, "a": pair(2, [3])}
    assert utils.flatten(nest) == [2, 3, 1]
    summed = utils.map_structure(lambda a, b: a + b, nest, nest)
    assert list(summed.items()) == [("b", 2), ("a", pair(4, [6]))] and summed["a"].left == 4
    utils.assert_same_structure(nest, summed)
    utils.assert_same_structure([1], (1,), check_types=False)
    with pytest.raises(TypeError):
        utils.assert_same_structure([1], (1,))
    with pytest.raises(ValueError, match="form"):
        utils.assert_same_structure([1], [[1]])
    with pytest.raises(ValueError, match="3 leaves"):
        utils.pack_sequence_as(nest, [1])


def test_functions_of_nn_at_the_top_level():
    for rank in (1, 2, 3):
        x = paddle.ones([1, 1] + [2] * rank)
        assert getattr(paddle, f"conv{rank}d")(x, x).item() == 2**rank
    assert paddle.adaptive_avg_pool1d(paddle.to_tensor([[[1.0, 3.0]]]), 1).item() == 2
    assert paddle.layer_norm(paddle.to_tensor([[1.0, 3.0]]), [2]).round().tolist() == [[-1, 1]]


def test_a_lazy_name_without_its_module_is_absent():
    load = load_on_use({"__name__": "owner"}, {"name": "nowhere.inner"})
    with pytest.raises(AttributeError, match="'owner' has no attribute 'name'"):
        load("name")


def test_batch():
    assert list(paddle.batch(lambda: range(3), 2)()) == [[0, 1], [2]]
    assert list(paddle.batch(lambda: range(3), 2, drop_last=True)()) == [[0, 1]]
    with pytest.raises(ValueError, match="positive"):
        paddle.batch(list, 0)


def test_guards_restore_the_mode():
    with paddle.pir_utils.IrGuard():
        assert paddle.framework.in_pir_mode()
        with base.dygraph.guard(), base.name_scope("block"):
            assert base.in_dygraph_mode()
            assert base.dygraph.base.switch_to_static_graph(base.in_pir_mode)()
        with pytest.raises(AssertionError, match="eager"):
            base.framework.dygraph_only(paddle.ones)([1])
    assert paddle.in_dynamic_mode()


def test_switching_the_main_program():
    program = base.Program()
    with paddle.IrGuard():
        before = paddle.framework.switch_main_program(program)
        doubled = paddle.static.data("x", [1]) * 2
        assert paddle.framework.switch_main_program(before) is program
    (result,) = base.executor.Executor().run(program, {"x": [2.0]}, [doubled])
    assert result == 4


def test_argument_checks_act_in_static_mode():
    paddle.check_shape("anything", "op")
    with paddle.IrGuard(), base.program_guard(base.Program()):
        x = paddle.static.data("x", [1], "bfloat16")
        data_feeder.check_variable_and_dtype(x, "x", ["uint16"], "op")
        paddle.check_shape([1, x.astype("int32")], "op")
        for shape in (3, [1.0], x, [x]):
            with pytest.raises(TypeError, match="op: "):
                paddle.check_shape(shape, "op")
        with pytest.raises(TypeError, match="op: x must be"):
            data_feeder.check_variable_and_dtype(1, "x", ["int64"], "op")


def test_bfloat16_bits():
    bits = data_feeder.convert_float_to_uint16(np.array([1.0, -2.5]))
    assert paddle.to_tensor(bits).tolist() == [1, -2.5]
    assert data_feeder.convert_uint16_to_float(bits).tolist() == [1, -2.5]


@pytest.mark.parametrize("module", [base, base.framework, paddle.framework])
def test_every_listed_name_loads(module):
    assert all(hasattr(module, name) for name in dir(module))
    assert not hasattr(module, "no_such_name")


def test_functions_import_from_the_families_where_paddle_has_them():
    from paddle.tensor import qr, top_p_sampling
    from paddle.tensor.linalg import bincount
    from paddle.tensor.manipulation import tensordot
    from paddle.tensor.math import vander

    assert (bincount, tensordot, vander) == (paddle.bincount, paddle.tensordot, paddle.vander)
    assert (qr, top_p_sampling) == (paddle.linalg.qr, paddle.Tensor.top_p_sampling)
    assert not hasattr(paddle, "qr")
    assert paddle.tensor.manipulation.tensor_array_to_tensor is paddle.tensor.tensor_array_to_tensor
    assert paddle.utils.download.__name__ == "paddle.utils.download"

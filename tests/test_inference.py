"""paddle.inference, on a small model. tests/ocr holds it against PaddlePaddle on real ones."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paddle
from oarlock.core.state import settings
from paddle import inference
from paddle.inference import Config, DataType, create_predictor
from paddle.static import InputSpec

WEIGHT = np.arange(6, dtype="float32").reshape(3, 2)
ROWS, COUNTS = np.arange(12, dtype="float32").reshape(4, 3), np.array([3, 5])


class Model(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.linear = paddle.nn.Linear(3, 2, paddle.nn.initializer.Assign(WEIGHT))

    def forward(self, rows, counts):
        return self.linear(rows), counts * 2


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("model")
    spec = [InputSpec([None, 3], "float32", "rows"), InputSpec([None], "int64", "counts")]
    paddle.jit.save(Model(), str(path / "inference"), spec)
    return path


@pytest.fixture
def config(folder):
    return Config(str(folder), "inference")


@pytest.fixture
def predictor(config):
    return create_predictor(config)


def feed(predictor, rows=ROWS, counts=COUNTS):
    predictor.get_input_handle("rows").copy_from_cpu(rows)
    predictor.get_input_handle("counts").copy_from_cpu(counts)


def outputs(predictor):
    return [predictor.get_output_handle(n).copy_to_cpu() for n in predictor.get_output_names()]


def check(results, rows=ROWS, counts=COUNTS):
    for result, wanted in zip(results, (rows @ WEIGHT, counts * 2), strict=True):
        np.testing.assert_array_equal(np.asarray(result), wanted, strict=True)


def check_runs(predictor, rows=ROWS):
    feed(predictor, rows)
    assert predictor.run() is None
    check(outputs(predictor), rows)


def in_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_every_way_to_name_a_model(folder):
    program, params = folder / "inference.json", folder / "inference.pdiparams"
    named, filled, buffered = Config(), Config(), Config()
    named.set_model(str(program), str(params))
    filled.set_prog_file(str(program))
    filled.set_params_file(str(params))
    text, weights = program.read_bytes(), params.read_bytes()
    buffered.set_model_buffer(text + b"junk", len(text), weights, len(weights))
    by_files = [Config(program, params), Config(folder, "inference"), named, filled, Config(named)]
    for config in by_files:
        assert (config.prog_file(), config.params_file()) == (str(program), str(params))
        assert str(program) in config.summary() and not config.model_from_memory()
    assert Config(folder).model_dir() == str(folder) and buffered.model_from_memory()
    for config in (*by_files, Config(folder), buffered):
        check_runs(create_predictor(config))


def test_a_missing_or_damaged_model_is_refused(folder, tmp_path):
    with pytest.raises(RuntimeError, match=r"no file .*other\.json.*other\.pdmodel"):
        Config(folder, "other")
    with pytest.raises(RuntimeError, match="no folder"):
        Config(tmp_path / "absent")
    with pytest.raises(RuntimeError, match="holds 0 programs"):
        create_predictor(Config(tmp_path))
    with pytest.raises(ValueError, match="names no model"):
        create_predictor(Config())
    with pytest.raises(ValueError, match="9 bytes from a buffer of 2"):
        Config().set_model_buffer(b"{}", 9, b"", 0)
    shutil.copy(folder / "inference.json", tmp_path)
    (tmp_path / "inference.pdiparams").write_bytes(b"\0" * 9)
    with pytest.raises(ValueError, match=r"inference\.pdiparams"):
        create_predictor(Config(tmp_path))


def test_a_config_serves_once(config, predictor):
    with pytest.raises(ValueError, match="serves once"):
        create_predictor(config)
    check_runs(inference.Predictor(Config(config)))


def test_hints_are_remembered_and_change_no_result(config):
    assert config.mkldnn_enabled() and config.ir_optim() and not config.glog_info_disabled()
    config.disable_mkldnn()
    assert not config.onednn_enabled()
    config.pass_builder().set_passes(["a", "b"])
    config.pass_builder().append_pass("c")
    config.pass_builder().insert_pass(0, "d")
    config.delete_pass("a")
    assert config.pass_builder().all_passes() == ["d", "b", "c"]
    plain = "disable_gpu enable_mkldnn enable_mkldnn_bfloat16 enable_mkldnn_int8 enable_new_ir"
    plain += " enable_new_executor enable_memory_optim disable_glog_info enable_cinn"
    for name in plain.split():
        getattr(config, name)()
    config.set_mkldnn_cache_capacity(10)
    config.set_optimization_level(3)
    config.switch_use_feed_fetch_ops(False)
    config.switch_ir_optim(False)
    config.exp_disable_mixed_precision_ops({"feed"})
    assert config.mkldnn_enabled() and config.mkldnn_int8_enabled() and config.new_ir_enabled()
    assert config.glog_info_disabled() and not config.ir_optim()
    check_runs(create_predictor(config))


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("enable_use_gpu", (100, 0)),
        ("enable_xpu", ()),
        ("enable_custom_device", ("npu",)),
        ("enable_tensorrt_engine", ()),
    ],
)
def test_other_devices_are_refused(config, method, arguments):
    with pytest.raises(RuntimeError, match="cannot use"):
        getattr(config, method)(*arguments)
    assert not (config.use_gpu() or config.use_xpu() or config.tensorrt_engine_enabled())


@pytest.mark.parametrize(("asked", "most"), [(1, 1), (0, 1), (10**6, os.cpu_count())])
def test_threads_stay_within_the_cores_and_the_run(config, monkeypatch, asked, most):
    monkeypatch.setenv("OMP_NUM_THREADS", "1000")
    config.set_cpu_math_library_num_threads(asked)
    assert config.cpu_math_library_num_threads() == asked
    predictor, seen, before = create_predictor(config), [], settings.threads
    compiled = predictor._function
    predictor._function = lambda *arrays: seen.append(settings.threads) or compiled(*arrays)
    check_runs(predictor)
    assert 1 <= seen[0] <= most and settings.threads == before


def test_handles_describe_what_they_hold(predictor):
    assert predictor.get_input_names() == ["rows", "counts"]
    rows, counts = map(predictor.get_input_handle, predictor.get_input_names())
    result = predictor.get_output_handle(predictor.get_output_names()[0])
    assert isinstance(rows, inference.Tensor)
    assert (rows.shape(), counts.type(), result.shape()) == ([0], DataType.INT64, [0])
    rows.reshape([7, 3])
    assert (rows.shape(), rows.lod()) == ([7, 3], [])
    check_runs(predictor)
    assert (rows.shape(), result.shape(), result.type()) == ([4, 3], [4, 2], DataType.FLOAT32)
    np.testing.assert_array_equal(rows.copy_to_cpu(), ROWS)


@pytest.mark.parametrize("rows", [ROWS[:0], ROWS[:1], ROWS[::-2], ROWS.T[:, :3]])
def test_any_size_and_layout(predictor, rows):
    check_runs(predictor)
    check_runs(predictor, rows)


def test_arrays_are_copied_in_and_out(predictor):
    rows = ROWS.copy()
    feed(predictor, rows)
    rows[:] = 0
    predictor.run()
    outputs(predictor)[0][:] = 0
    predictor.clear_intermediate_tensor()
    assert predictor.try_shrink_memory() == 0
    kept = outputs(predictor)
    check_runs(predictor, -ROWS)
    check(kept)


def test_a_shared_tensor_is_read_at_each_run(predictor):
    feed(predictor)
    predictor.get_input_handle("rows").share_external_data(shared := paddle.to_tensor(ROWS))
    shared[0] = 9
    predictor.run()
    check(outputs(predictor), shared.numpy())


def test_run_on_tensors(predictor):
    rows, counts = paddle.to_tensor(ROWS), paddle.to_tensor(COUNTS)
    check(results := predictor.run([rows, counts]))
    assert [result.name for result in results] == predictor.get_output_names()
    results[0].zero_()
    check(outputs(predictor))
    rows.name, counts.name = "rows", "counts"
    check(predictor.run([counts, rows]))


def test_mistakes_are_named(predictor):
    rows = predictor.get_input_handle("rows")
    result = predictor.get_output_handle(predictor.get_output_names()[0])
    for call, kind, words in [
        (predictor.run, ValueError, "'rows', 'counts'.* not fed"),
        (result.copy_to_cpu, RuntimeError, "has not run"),
        (lambda: result.copy_from_cpu(ROWS), RuntimeError, "is an output"),
        (lambda: rows.copy_from_cpu([1.0]), TypeError, "got list"),
        (lambda: rows.share_external_data(ROWS), TypeError, "got ndarray"),
        (lambda: rows.set_lod([[0, 1]]), NotImplementedError, "set_lod"),
        (lambda: predictor.get_input_handle("x"), RuntimeError, "no input is named 'x'"),
        (lambda: predictor.run([ROWS, COUNTS]), TypeError, "got ndarray"),
        (lambda: predictor.run([paddle.ones([1, 3])]), ValueError, "got 1 inputs"),
        (lambda: predictor.register_output_hook(print), NotImplementedError, "hooks"),
    ]:
        with pytest.raises(kind, match=words):
            call()


@pytest.mark.parametrize("rows", [ROWS.astype("float64"), ROWS[:, :2], ROWS[0, 0, ...]])
def test_a_failed_run_leaves_no_results(predictor, rows):
    check_runs(predictor)
    feed(predictor, rows)
    with pytest.raises(ValueError):
        predictor.run()
    with pytest.raises(RuntimeError, match="no values"):
        outputs(predictor)
    check_runs(predictor)


def test_clones_share_the_model_and_no_data(config):
    pool = inference.PredictorPool(config, 2)
    first, second = pool.retrieve(0), pool.retrieve(1)
    assert first._function is second._function is second.clone()._function
    feed(first)
    check_runs(second, -ROWS)
    first.run()
    check(outputs(first))
    check(outputs(second), -ROWS)
    with pytest.raises(ValueError, match="no predictor 2 in a pool of 2"):
        pool.retrieve(2)
    with pytest.raises(ValueError, match="at least 1"):
        inference.PredictorPool(config, 0)


def test_threads_on_the_same_handles_never_mix(predictor):
    given = [predictor.get_input_handle(name) for name in predictor.get_input_names()]
    taken = [predictor.get_output_handle(name) for name in predictor.get_output_names()]
    together = threading.Barrier(4, timeout=60)

    def serve(number):
        for turn in range(5):
            arrays = np.full((2000 + number % 2, 3), number, "float32"), COUNTS + number + turn
            for handle, array in zip(given, arrays):
                handle.copy_from_cpu(array)
            together.wait()
            predictor.run()
            together.wait()
            check([handle.copy_to_cpu() for handle in taken], *arrays)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, range(4)))


def test_one_thread_may_feed_and_another_run(predictor):
    check_runs(predictor)
    feed(predictor, -ROWS)
    in_thread(predictor.run)
    check(outputs(predictor), -ROWS)
    check(in_thread(lambda: outputs(predictor)), -ROWS)


def test_an_input_that_is_set_once_holds_for_later_threads(predictor):
    predictor.get_input_handle("counts").copy_from_cpu(COUNTS)

    def serve():
        predictor.get_input_handle("rows").copy_from_cpu(ROWS)
        predictor.run()
        return outputs(predictor)

    check(in_thread(serve))


def test_facts():
    sizes = {kind.name: inference.get_num_bytes_of_data_type(kind) for kind in DataType}
    assert (sizes["INT64"], sizes["FLOAT32"], sizes["BFLOAT16"], sizes["BOOL"]) == (8, 4, 2, 1)
    assert (inference.PlaceType.CPU, inference.PlaceType.UNK, DataType.FLOAT64) == (0, -1, 7)
    assert Config.Precision.Half is Config.Half is inference.PrecisionType(2)
    assert inference.get_version().startswith("version: 3.3.1\n")
    assert inference.get_trt_compile_version() == inference.get_trt_runtime_version() == (0, 0, 0)


MANY_ROWS = np.tile(ROWS, (40000, 1))


def test_a_large_output_can_be_changed_and_read_again(predictor):
    feed(predictor, MANY_ROWS)
    predictor.run()
    handle = predictor.get_output_handle(predictor.get_output_names()[0])
    first = handle.copy_to_cpu()
    np.testing.assert_array_equal(first, MANY_ROWS @ WEIGHT)
    first[:] = 7
    feed(predictor, MANY_ROWS + 1)
    assert (handle.shape(), handle.type()) == ([len(MANY_ROWS), 2], DataType.FLOAT32)
    for _ in range(2):
        results = outputs(predictor)
        check(results, MANY_ROWS)
        results[0][:] = 8
    assert (first == 7).all()


@pytest.mark.parametrize(
    "function", [lambda x: (x, x), lambda x: (x + 1,) * 2, lambda x: (x + paddle.rand([3]), x)]
)
def test_large_outputs_that_are_shared_or_random_stay_as_they_were(tmp_path, function):
    static = paddle.jit.to_static(function, [InputSpec([None, 3], "float32", "x")])
    paddle.jit.save(static, str(tmp_path / "inference"))
    predictor = create_predictor(Config(str(tmp_path), "inference"))
    predictor.get_input_handle("x").copy_from_cpu(MANY_ROWS)
    predictor.run()
    wanted = []
    for name in predictor.get_output_names():
        result = predictor.get_output_handle(name).copy_to_cpu()
        wanted.append(result.copy())
        result[:] = -1
    assert all(result.min() >= 0 for result in wanted)
    np.testing.assert_array_equal(outputs(predictor), wanted)
    np.testing.assert_array_equal(predictor.get_input_handle("x").copy_to_cpu(), MANY_ROWS)

"""Ways to run an export. Each takes its prefix and several lists of arrays, and gives as many."""

import numpy as np

import paddle


def listed(results):
    results = results if isinstance(results, (list, tuple)) else [results]
    return [np.array(result.numpy()) for result in results]


def with_layer(prefix, batches):
    layer = paddle.jit.load(prefix)
    layer.eval()
    return [listed(layer(*map(paddle.to_tensor, arrays))) for arrays in batches]


def with_executor(prefix, batches):
    paddle.enable_static()
    try:
        executor = paddle.static.Executor(paddle.CPUPlace())
        program, names, fetched = paddle.static.load_inference_model(prefix, executor)
        return [executor.run(program, dict(zip(names, arrays)), fetched) for arrays in batches]
    finally:
        paddle.disable_static()


def with_predictor(prefix, batches):
    from paddle import inference

    config = inference.Config(f"{prefix}.json", f"{prefix}.pdiparams")
    config.disable_glog_info()
    config.disable_mkldnn()
    predictor, results = inference.create_predictor(config), []
    for arrays in batches:
        for name, array in zip(predictor.get_input_names(), arrays, strict=True):
            predictor.get_input_handle(name).copy_from_cpu(array)
        predictor.run()
        handles = map(predictor.get_output_handle, predictor.get_output_names())
        results.append([handle.copy_to_cpu() for handle in handles])
    return results


def with_onnx_runtime(prefix, batches):
    import onnx
    import onnxruntime

    onnx.checker.check_model(f"{prefix}.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(f"{prefix}.onnx", options, ["CPUExecutionProvider"])
    names = [given.name for given in session.get_inputs()]
    return [session.run(None, dict(zip(names, arrays, strict=True))) for arrays in batches]


def assert_same(found, wanted, tolerance=1e-4):
    for got, want in zip(found, wanted, strict=True):
        for a, b in zip(got, want, strict=True):
            assert (a.shape, a.dtype) == (b.shape, b.dtype)
            if b.dtype.kind in "fc":
                scale = np.abs(b[np.isfinite(b)]).max(initial=1e-6)
                np.testing.assert_allclose(a, b, tolerance, tolerance * scale)
            else:
                np.testing.assert_array_equal(a, b)

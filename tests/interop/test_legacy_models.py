"""PaddlePaddle 2.6.2 exports a model and runs it at several sizes; we read it and must agree."""

import ast
import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

import paddle
from interop import exported_networks, legacy_networks
from interop.exported_expressions import INPUTS, SIZES, make_input
from interop.legacy_expressions import LEGACY_EXPRESSIONS
from interop.peer import Peer
from interop.results import array_difference
from paddle import _exported

HERE = str(Path(__file__).parent)
IMAGE_SIZES = [{"H": 32, "W": 64}, {"H": 80, "W": 48}]
VISION = (
    "LeNet alexnet vgg11 resnet18 resnext50_32x4d mobilenet_v1 mobilenet_v2 mobilenet_v3_small "
    "densenet121 squeezenet1_1 shufflenet_v2_swish googlenet inception_v3"
)


@pytest.fixture(scope="module")
def peer(pytestconfig):
    if not pytestconfig.option.legacy_python:
        pytest.skip("needs --legacy-python")
    process = Peer(pytestconfig.option.legacy_python, "2.6.2", cpu_seconds=60)
    process.start()
    yield process
    process.stop()


def run_exported(prefix, batches):
    """Each run loads the model again: 2.6.2 fails on the second run of a loop with arrays."""
    paddle.enable_static()
    runs = []
    for batch in batches:
        executor = paddle.static.Executor()
        with paddle.static.scope_guard(paddle.static.Scope()):
            program, names, outputs = paddle.static.load_inference_model(prefix, executor)
            results = executor.run(program, dict(zip(names, batch)), outputs, return_numpy=False)
            runs.append(list(map(np.array, results)))
    return runs


def append_operator(kind, inputs, outputs="Out", **attributes):
    block, results = paddle.static.default_main_program().global_block(), {}
    for slot, _, dtype in (output.partition(":") for output in outputs.split()):
        results[slot] = block.create_var(dtype=dtype or "float32")
    block.append_op(type=kind, inputs=inputs, outputs=results, attrs=attributes)
    return list(results.values())


def export_expression(prefix, expression, names, batches):
    random, static = np.random.default_rng(0), paddle.static

    def weight(*shape):
        values = paddle.nn.initializer.Assign(random.normal(size=shape).astype("float32"))
        return static.create_parameter(shape, "float32", default_initializer=values)

    paddle.enable_static()
    main, startup, executor = static.Program(), static.Program(), static.Executor()
    with static.program_guard(main, startup):
        inputs = {
            name: static.data(name, [n if type(n) is int else -1 for n in INPUTS[name][0]], x.dtype)
            for name, x in zip(names, batches[0])
        }
        known = {"P": paddle, "F": paddle.nn.functional, "L": paddle.linalg, "V": paddle.vision.ops}
        results = eval(expression, known | inputs | {"W": weight, "O": append_operator})
        outputs = [x for x in paddle.utils.flatten(results) if x is not None]
        outputs += map(paddle.shape, inputs.values())  # it refuses an input that is not used
    executor.run(startup)
    static.save_inference_model(prefix, list(inputs.values()), outputs, executor, program=main)
    return run_exported(prefix, batches)


def export_network(prefix, module, name, inputs, batches):
    """Batch norms take their statistics from the first batch, or a deep net would give zeros."""
    if HERE not in sys.path:
        sys.path.append(HERE)
    options = {"num_classes": 0} if name == "vgg11" else {}  # its classifier has 500 MB
    network = getattr(importlib.import_module(module), name)(**options)
    norms = [layer for layer in network.sublayers() if hasattr(layer, "_variance")]
    if norms and module != "exported_networks":
        for layer in norms:
            layer._momentum = 0.01
        with paddle.no_grad():
            network(*map(paddle.to_tensor, batches[0]))
    network.eval()
    shapes = [([n if type(n) is int else -1 for n in shape], dtype) for shape, dtype in inputs]
    paddle.jit.save(network, prefix, [paddle.static.InputSpec(*shape) for shape in shapes])
    return run_exported(prefix, batches)


def assert_agree(ours, theirs, tolerance=1e-4):
    for own, other in zip(ours, theirs, strict=True):
        assert own.dtype == other.dtype
        assert array_difference(own, other, tolerance) is None


def check_network(peer, folder, module, name, inputs, all_sizes, tolerance=1e-4):
    random, prefix = np.random.default_rng(0), str(folder / "inference")
    batches = [
        [
            random.uniform(-0.9, 3, [sizes.get(n, n) for n in shape]).astype(dtype)
            for shape, dtype in inputs
        ]
        for sizes in all_sizes
    ]
    expected = peer.run(export_network, prefix, module, name, inputs, batches)
    layer = paddle.jit.load(prefix)
    config = paddle.inference.Config(f"{prefix}.pdmodel", f"{prefix}.pdiparams")
    predictor = paddle.inference.create_predictor(config)
    for batch, theirs in zip(batches, expected):
        with paddle.no_grad():
            outputs = paddle.utils.flatten(layer(*map(paddle.to_tensor, batch)))
        assert_agree([output.numpy() for output in outputs], theirs, tolerance)
        for port, array in zip(predictor.get_input_names(), batch, strict=True):
            predictor.get_input_handle(port).copy_from_cpu(array)
        predictor.run()
        handles = map(predictor.get_output_handle, predictor.get_output_names())
        assert_agree([handle.copy_to_cpu() for handle in handles], theirs, tolerance)


@pytest.mark.parametrize("expression", LEGACY_EXPRESSIONS)
def test_operator(peer, tmp_path, expression):
    used = {node.id for node in ast.walk(ast.parse(expression)) if type(node) is ast.Name}
    names, prefix = sorted(used & set(INPUTS)) or ["a"], str(tmp_path / "model")
    batches = [[make_input(name, sizes) for name in names] for sizes in SIZES]
    expected = peer.run(export_expression, prefix, expression, names, batches)
    run = _exported.load(f"{prefix}.pdmodel", f"{prefix}.pdiparams").compile()
    for batch, theirs in zip(batches, expected):
        assert_agree(run(*batch), theirs)


@pytest.mark.parametrize("network", [*legacy_networks.NETWORKS, *exported_networks.NETWORKS])
def test_network(peer, tmp_path, network):
    module = network.__module__.removeprefix("interop.")
    sizes = [small | large for small, large in zip(SIZES, IMAGE_SIZES)]
    check_network(peer, tmp_path, module, network.__name__, network.inputs, sizes)


@pytest.mark.parametrize("name", VISION.split())
def test_vision_model(peer, tmp_path, name):
    side = {"LeNet": 28, "alexnet": 224, "googlenet": 224, "inception_v3": 107}.get(name, 64)
    plane = (side, side) if "shufflenet" in name else ("h", "w")  # or 2.6.2 cannot export it
    inputs = [(("n", 1 if name == "LeNet" else 3, *plane), "float32")]
    sizes = [{"n": 3, "h": side, "w": side}, {"n": 1, "h": side + 1, "w": side + 2}]
    check_network(peer, tmp_path, "paddle.vision.models", name, inputs, sizes, 2e-3)

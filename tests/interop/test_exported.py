"""Models that PaddlePaddle exports give its outputs here, eagerly and compiled."""

import functools
import runpy
import zlib

import numpy as np
import pytest

import paddle
from interop import exported_networks
from interop.calls import filled
from interop.exported_expressions import EXPRESSIONS, INPUTS, SIZES, make_input
from interop.peer import PeerError
from interop.results import differences
from interop.test_operators import NARROWER, Comparison, dtypes_of
from interop.test_vision_models import FAMILIES, OTHERS
from operators.test_table import rows
from paddle import _exported


def typed(arrays):
    return [{"dtype": str(array.dtype), "elements": array} for array in arrays]


def mismatches(prefix, runs, tolerance):
    """`runs` are pairs of the inputs by name and PaddlePaddle's outputs."""
    exported = _exported.load(f"{prefix}.json", f"{prefix}.pdiparams")
    compiled = exported.compile()
    for feed, expected in runs:
        arrays = [feed[given.name] for given in exported.inputs]
        eager = [output.numpy() for output in exported(*map(paddle.to_tensor, arrays))]
        for mode, outputs in ("eager", eager), ("compiled", compiled(*arrays)):
            yield from differences(typed(outputs), typed(expected), tolerance, mode)


def check(prefix, runs, tolerance=3):
    if found := list(mismatches(prefix, runs, tolerance)):
        pytest.fail("\n".join(found), pytrace=False)


def export_program(prefix, build, feeds):
    """`build()` gives the inputs and the results of a Program."""
    paddle.enable_static()
    try:
        program, executor = paddle.static.Program(), paddle.static.Executor()
        with paddle.static.program_guard(program, paddle.static.Program()):
            inputs, results = build()
            outputs = [paddle.assign(y) for y in paddle.utils.flatten(results) if y is not None]
        paddle.static.save_inference_model(prefix, inputs, outputs, executor, program=program)
        program, names, outputs = paddle.static.load_inference_model(prefix, executor)
        feeds = [{name: feed[name] for name in names} for feed in feeds]
        run = functools.partial(executor.run, program, fetch_list=outputs, return_numpy=False)
        return [(feed, list(map(np.array, run(feed)))) for feed in feeds]
    finally:
        paddle.disable_static()


def export_expression(prefix, expression):
    code, random = compile(expression, "expression", "eval"), np.random.default_rng(0)
    names = [name for name in INPUTS if name in code.co_names]
    feeds = [{name: make_input(name, sizes) for name in names} for sizes in SIZES]

    def build():
        scope = {
            name: paddle.static.data(name, unknown(INPUTS[name][0]), str(array.dtype))
            for name, array in feeds[0].items()
        }
        modules = {
            "P": paddle,
            "F": paddle.nn.functional,
            "L": paddle.linalg,
            "V": paddle.vision.ops,
        }
        constant = {"W": lambda *shape: paddle.assign(random.normal(size=shape).astype("float32"))}
        return list(scope.values()), eval(code, scope | modules | constant)

    return export_program(prefix, build, feeds)


def unknown(shape):
    return [-1 if isinstance(size, str) else size for size in shape]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(peer, tmp_path, expression):
    prefix = str(tmp_path / "model")
    check(prefix, peer.run(export_expression, prefix, expression))


def export_call(prefix, function, args, kwargs):
    feed, inputs = {}, []

    def tensor(operand):
        feed[name := f"input_{len(feed)}"] = operand.array
        inputs.append(paddle.static.data(name, operand.array.shape, operand.dtype))
        return inputs[-1]

    def build():
        call = function
        if isinstance(call, str):
            call = functools.reduce(getattr, call.split("."), paddle)
        return inputs, call(*filled(args, tensor), **filled(kwargs, tensor))

    return export_program(prefix, build, [feed])


NOT_READ = ("hsigmoid_loss", "ctc_loss", "rnnt_loss", "class_center_sample", "yolo_loss", "sparse.")


@pytest.mark.slow
@rows(lambda row: not any(name in row.name for name in NOT_READ))
def test_row(row, peer, tmp_path):
    """The table's calls that PaddlePaddle can export, but for its known faults."""
    comparison, dtype, checked = Comparison(row, peer), dtypes_of(row)[0], 0
    for number, case in enumerate(row.cases):
        args, kwargs = comparison.arguments(case, NARROWER.get(dtype, dtype), number)
        prefix = str(tmp_path / f"case_{number}")
        try:
            runs = peer.run(export_call, prefix, row.call or row.name, args, kwargs)
        except PeerError:
            continue
        if not any(np.isinf(output).any() for output in runs[0][1]):  # it overflowed there
            checked += 1
            if found := list(mismatches(prefix, runs, 10 * row.tolerance)):
                comparison.judge("values", args, kwargs, found)
    assert not comparison.failures
    if not checked:
        pytest.skip("PaddlePaddle exports none of its cases")


def export_layer(prefix, layer, declared, choices):
    """With weights and statistics that keep the signal alive through a deep network."""
    for key, value in layer.state_dict().items():
        if value.is_floating_point():
            random = np.random.default_rng(zlib.crc32(key.encode()))
            noise = random.random(value.shape, "float32") - 0.5
            if value.ndim > 1:
                noise *= 4 / np.sqrt(value.shape[0] if value.ndim == 2 else noise[0].size)
            value.set_value(noise + (value.ndim == 1 and key.endswith(("weight", "variance"))))
    layer.eval()
    specs = [
        paddle.static.InputSpec(unknown(shape), dtype, f"input_{number}")
        for number, (shape, dtype) in enumerate(declared)
    ]
    paddle.jit.save(layer, prefix, specs)
    loaded, random, runs = paddle.jit.load(prefix), np.random.default_rng(0), []
    for sizes in choices:
        feed = {}
        for spec, (shape, dtype) in zip(specs, declared):
            shape = [sizes.get(size, size) for size in shape]
            values = random.integers(0, 4, shape) if dtype == "int64" else random.normal(size=shape)
            feed[spec.name] = values.astype(dtype)
        with paddle.no_grad():
            outputs = loaded(*map(paddle.to_tensor, feed.values()))
        runs.append((feed, [output.numpy() for output in paddle.utils.flatten(outputs)]))
    return runs


def export_network(prefix, path, name):
    network = runpy.run_path(path)[name]
    return export_layer(prefix, network(), network.inputs, SIZES)


@pytest.mark.parametrize("name", [network.__name__ for network in exported_networks.NETWORKS])
def test_network(peer, tmp_path, name):
    prefix = str(tmp_path / "model")
    check(prefix, peer.run(export_network, prefix, exported_networks.__file__, name))


def export_vision_model(prefix, name, size, options):
    fixed = name.startswith(("LeNet", "alexnet", "googlenet", "shufflenet"))
    shape = ("n", 1 if name == "LeNet" else 3, *((size, size) if fixed else ("h", "w")))
    choices = [{"n": 1, "h": size, "w": size}, {"n": 2, "h": size + 9, "w": size + 32}]
    model = getattr(paddle.vision.models, name)(**options)
    return export_layer(prefix, model, [(shape, "float32")], choices)


@pytest.mark.parametrize(("name", "size", "options"), FAMILIES + OTHERS)
def test_vision_model(peer, tmp_path, name, size, options):
    prefix = str(tmp_path / "model")
    check(prefix, peer.run(export_vision_model, prefix, name, size, options), 10)


def fine_tune(prefix, x):
    layer = paddle.jit.load(prefix)
    layer.train()
    optimizer, losses = paddle.optimizer.SGD(0.1, parameters=layer.parameters()), []
    for _ in range(3):
        losses.append(layer(paddle.to_tensor(x))[0].square().mean())
        losses[-1].backward()
        optimizer.step()
        optimizer.clear_grad()
    return losses, layer.state_dict(), [weight.stop_gradient for weight in layer.parameters()]


def test_a_loaded_layer_trains_alike(peer, agree, tmp_path):
    prefix = str(tmp_path / "model")
    (feed, _), *_ = peer.run(export_network, prefix, exported_networks.__file__, "Attending")
    agree(fine_tune, prefix, feed["input_0"], tolerance=10)

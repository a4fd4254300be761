"""PaddlePaddle runs what we export, at several sizes."""

import numpy as np
import pytest

import paddle
from exporting.models import SMALL_MODELS, VISION_MODELS, exported_calls
from exporting.runners import assert_same, with_executor, with_layer, with_predictor
from operators.test_table import rows

MODELS = SMALL_MODELS | VISION_MODELS
FAULTS = {"linalg.inv[not finite]": "its inverse spreads NaN to other elements"}


@pytest.mark.parametrize("name", MODELS)
def test_models(name, peer, tmp_path):
    model, specs, batches, wanted = MODELS[name].prepare()
    paddle.jit.save(model, prefix := str(tmp_path / "model"), specs)
    for runner in (with_layer, with_executor, with_predictor):
        assert_same(peer.run(runner, prefix, batches), wanted)


def test_a_loaded_layer_has_gradients(peer, tmp_path):
    def gradients(layer, x):
        layer = paddle.jit.load(layer) if isinstance(layer, str) else layer
        layer.train()
        layer(paddle.to_tensor(x)).square().sum().backward()
        return [[p.grad.numpy() for p in sorted(layer.parameters(), key=lambda p: p.size)]]

    model, x = paddle.nn.Conv2D(2, 3, 3), np.linspace(0, 1, 64, dtype="f4").reshape(2, 2, 4, 4)
    paddle.jit.save(model, prefix := str(tmp_path / "model"), [paddle.to_tensor(x)])
    assert_same(peer.run(gradients, prefix, x), gradients(model, x))


@pytest.mark.slow
@rows(lambda row: row.name not in FAULTS)
def test_rows(row, peer, tmp_path):
    for prefix, batches, wanted in exported_calls(row, paddle.jit.save, tmp_path):
        assert_same(peer.run(with_layer, prefix, batches), wanted, 1e-4 * row.tolerance)

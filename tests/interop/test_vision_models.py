"""Each architecture has Paddle's state, and gives its outputs from the same weights."""

import zlib

import numpy as np
import pytest

import paddle

FEW = {"num_classes": 5}
FAMILIES = [
    ("LeNet", 28, {}),
    ("alexnet", 224, FEW),
    ("vgg11", 32, {"num_classes": 0, "batch_norm": True}),
    ("resnext50_32x4d", 32, FEW),
    ("mobilenet_v1", 48, FEW | {"scale": 0.3}),
    ("mobilenet_v2", 48, FEW | {"scale": 0.35}),
    ("mobilenet_v3_small", 48, FEW | {"scale": 0.75}),
    ("densenet121", 32, FEW),
    ("googlenet", 224, FEW),
    ("inception_v3", 107, FEW),
    ("shufflenet_v2_x0_33", 48, FEW),
    ("squeezenet1_1", 64, FEW),
]
OTHERS = [
    pytest.param(name, 64, FEW, marks=pytest.mark.slow)
    for name in paddle.vision.models.__all__
    if name.islower() and name not in ("alexnet", "googlenet", "inception_v3")
]


def state_and_outputs(name, size, options):
    model = getattr(paddle.vision.models, name)(**options)
    state = model.state_dict()
    for key, value in state.items():
        noise = np.random.default_rng(zlib.crc32(key.encode())).random(value.shape, "float32") - 0.5
        if value.ndim > 1:
            noise *= 4 / np.sqrt(value.shape[0] if value.ndim == 2 else noise[0].size)
        value.set_value(noise + (value.ndim == 1 and key.endswith(("weight", "variance"))))
    model.eval()
    x = np.random.default_rng(0).normal(size=(1, 1 if name == "LeNet" else 3, size, size))
    with paddle.no_grad():
        outputs = model(paddle.to_tensor(x, "float32"))
    return [f"{key} {list(value.shape)}" for key, value in state.items()], outputs


@pytest.mark.parametrize(("name", "size", "options"), FAMILIES + OTHERS)
def test_model(agree, name, size, options):
    agree(state_and_outputs, name, size, options, tolerance=10)

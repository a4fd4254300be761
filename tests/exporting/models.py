"""What the tests export. A size is a number, or a tuple with one for each call."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from exporting.runners import listed
from operators.table import SMALL
from operators.test_table import draw, usual_dtype
from paddle import nn
from paddle.static import InputSpec

B, T, H, W = (2, 1, 3), (5, 9, 2), (12, 17, 9), (10, 8, 23)


@dataclass
class Example:
    make: Callable
    shapes: list
    dtypes: tuple = ("float32",) * 4

    def prepare(self):
        """The model, its input_spec, the inputs of three calls, and their results."""
        paddle.seed(0)
        model, rng = self.make(), np.random.default_rng(0)
        specs = [
            InputSpec([None if type(n) is tuple else n for n in shape], dtype)
            for shape, dtype in zip(self.shapes, self.dtypes)
        ]
        batches = [
            [
                rng.uniform(-1 if dtype == "float32" else 1, 2, sizes).astype(dtype)
                for shape, dtype in zip(self.shapes, self.dtypes)
                for sizes in [[n[call] if type(n) is tuple else n for n in shape]]
            ]
            for call in range(3)
        ]
        if isinstance(model, nn.Layer):
            model.eval()
            for name, buffer in model.named_parameters():
                if name.endswith(("_mean", "_variance")):
                    buffer.set_value(rng.uniform(0.5, 1, buffer.shape).astype("float32"))
        wanted = [listed(model(*map(paddle.to_tensor, arrays))) for arrays in batches]
        return model, specs, batches, wanted


class Through(nn.Layer):
    """`function(x..., layers...)`"""

    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.LayerList(layers)

    def forward(self, *inputs):
        return self.function(*inputs, *self.layers)


def images():
    return nn.Sequential(
        nn.Conv2D(3, 8, 3, padding=1),
        nn.BatchNorm2D(8),
        nn.Hardswish(),
        nn.Conv2D(8, 8, 3, 2, "SAME", groups=8),
        nn.PReLU(8),
        nn.MaxPool2D(3, 2, 1, ceil_mode=True),
        nn.Conv2DTranspose(8, 4, 3, 2, 1, output_padding=1),
        nn.GroupNorm(2, 4),
        nn.Upsample(scale_factor=1.5, mode="bilinear"),
        nn.Pad2D([1, 2, 0, 1], "reflect"),
        nn.InstanceNorm2D(4),
        nn.AvgPool2D(2, padding=1),
        nn.AdaptiveAvgPool2D(3),
        nn.Flatten(),
        nn.Linear(36, 5),
        nn.Softmax(),
    )


def signals():
    return nn.Sequential(
        nn.Conv1D(3, 4, 3, padding=[2, 1]),
        nn.BatchNorm1D(4),
        nn.GELU(),
        nn.MaxPool1D(2),
        nn.Conv1DTranspose(4, 2, 3, 2, "SAME"),
        nn.AdaptiveAvgPool1D(1),
    )


def sizes(x):
    batch, channels, height, width = x.shape
    larger = F.interpolate(x, [height * 2 + 1, width // 2], mode="nearest")
    tiles = F.pad(x, [0, -width % 4, 0, -height % 4]).reshape([batch, channels, -1, 4])
    ramp = paddle.arange(paddle.shape(x)[3], dtype="float32") / width
    x = x.clone()
    x[:, 1, 1::2] = ramp
    return larger, tiles, x[..., height // 2 :, -2::-3], x.flatten(2).mean(-1), x[x > 1]


def control(x, linear):
    steps = paddle.zeros([], "int64")
    while x.abs().sum() < 200:
        if steps % 2 == 0:
            x = x * 2 + linear(x).tanh()
        else:
            x = paddle.concat([x, x[:1] * x.shape[0]])
        steps += 1
    for _ in range(x.shape[0]):
        x = x * 0.9
    return x, steps


def transformer():
    def run(ids, target, embedding, model):
        length = target.shape[1]
        mask = paddle.triu(paddle.full([length, length], -1e9), 1)
        return model(embedding(ids), target, tgt_mask=mask)

    return Through(run, nn.Embedding(5, 16, 0), nn.Transformer(16, 2, 1, 1, 32, activation="gelu"))


def recurrent(layer):
    return Through(lambda x, rnn: paddle.utils.flatten(rnn(x)), layer)


def with_lengths(x, rnn):
    lengths = paddle.arange(x.shape[0]) % x.shape[1] + 1
    return paddle.utils.flatten(rnn(x, sequence_length=lengths))


def slope(x, net):
    x.stop_gradient = False
    return paddle.grad(net(x).sum(), x)[0]


SMALL_MODELS = {
    "images": Example(images, [(B, 3, H, W)]),
    "signals": Example(signals, [(B, 3, W)]),
    "sizes": Example(lambda: sizes, [(B, 3, H, W)]),
    "control": Example(lambda: Through(control, nn.Linear(4, 4)), [(T, 4)]),
    "transformer": Example(transformer, [(B, T), (B, W, 16)], ("int64", "float32")),
    "lstm": Example(lambda: recurrent(nn.LSTM(4, 3, 2, "bidirect")), [(B, T, 4)]),
    "gru": Example(lambda: Through(with_lengths, nn.GRU(4, 3, 2)), [(B, T, 4)]),
    "projected": Example(lambda: recurrent(nn.LSTM(4, 3, proj_size=2)), [(B, T, 4)]),
    "slope": Example(lambda: Through(slope, nn.Sequential(nn.Linear(2, 3), nn.Tanh())), [(B, 2)]),
}


def _vision(name, *sides):
    def make():
        return getattr(paddle.vision.models, name)(num_classes=7)

    return Example(make, [((1, 2, 1), 3, sides or (64, 64, 96), sides or (64, 75, 64))])


_ANY_SIZE = """densenet121 mobilenet_v1 mobilenet_v2 mobilenet_v3_small resnet18 resnext50_32x4d
    shufflenet_v2_x0_25 squeezenet1_1 vgg11"""
VISION_MODELS = {name: _vision(name) for name in _ANY_SIZE.split()}
VISION_MODELS |= {
    name: _vision(name, 224, 224, 224) for name in ("alexnet", "googlenet", "inception_v3")
}


def row_calls(row):
    """For each case of a row of the operator table, what `Example.prepare` gives."""
    dtype = usual_dtype(row)
    for case in row.cases:

        def function(*tensors, case=case):
            return case.call(row.function, tensors)

        every = [SMALL, SMALL | {"m": 1}, SMALL | {"m": 4}][: 1 + 2 * row.unknown]
        drawn = [draw(row, case, dtype, sizes) for sizes in every]
        specs = [
            InputSpec(
                [-1 if s == "m" and row.unknown else n for s, n in zip(spec.shape, x.shape)],
                x.dtype,
            )
            for spec, x in zip(case.specs, drawn[0])
        ]
        batches = list(map(listed, drawn))
        yield function, specs, batches, [listed(function(*tensors)) for tensors in drawn]


def exported_calls(row, export, folder):
    """A prefix, inputs and results for each case that can be exported. Skips if none can."""
    calls, refusal = [], None
    for number, (function, specs, batches, wanted) in enumerate(row_calls(row)):
        try:
            export(function, prefix := str(folder / f"case{number}"), specs)
            calls.append((prefix, batches, wanted))
        except NotImplementedError as error:
            refusal = str(error)
    if not calls:
        pytest.skip(refusal)
    return calls

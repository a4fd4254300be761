"""The convolutions of two networks at 224x224, in NCHW: forward, and both gradients.

A name gives the channels in and out, the kernel, the stride and the input's side.
"""

from typing import Any, NamedTuple

from benchmarks.libraries import TORCH, Library
from benchmarks.workloads.registry import Group, Step, normal, register

BATCH = 8
CONVOLUTION = Group(
    "Convolution, forward and backward",
    (TORCH,),
    (TORCH,),
    mean_target=1.1,
    round_seconds=0.04,
    tolerance=5e-4,  # a weight's gradient is a float32 sum of up to 100,352 terms
)


class Convolution(NamedTuple):
    inputs: int
    outputs: int
    kernel: int
    stride: int
    side: int
    groups: int = 1

    @property
    def name(self) -> str:
        channels = f"{self.inputs}to{self.outputs}" if self.groups == 1 else f"dw{self.inputs}"
        return f"{channels}_k{self.kernel}s{self.stride}_{self.side}"

    @property
    def flops(self) -> int:
        results = BATCH * self.outputs * (self.side // self.stride) ** 2
        return 3 * 2 * results * (self.inputs // self.groups) * self.kernel**2

    def prepare(self, lib: Library) -> Step:
        inputs, outputs, kernel, stride, side, groups = self
        x = lib.tensor(normal(BATCH, inputs, side, side), grad=True)
        weight = lib.tensor(normal(outputs, inputs // groups, kernel, kernel, seed=1), grad=True)
        upstream = lib.tensor(normal(BATCH, outputs, side // stride, side // stride, seed=2))
        conv2d, grad = lib.api.nn.functional.conv2d, lib.grad

        def step() -> Any:
            y = conv2d(x, weight, stride=stride, padding=kernel // 2, groups=groups)
            return y, *grad([y], [x, weight], [upstream])

        return step


def _resnet50() -> list[Convolution]:
    """Every distinct layer. A stage's stride is in its first 3x3 convolution."""
    layers = [Convolution(3, 64, 7, 2, 224)]
    inputs, side = 64, 56
    for width, stride in ((64, 1), (128, 2), (256, 2), (512, 2)):
        after = side // stride
        layers += [
            Convolution(inputs, width, 1, 1, side),
            Convolution(width, width, 3, stride, side),
            Convolution(width, 4 * width, 1, 1, after),
            Convolution(inputs, 4 * width, 1, stride, side),
            Convolution(4 * width, width, 1, 1, after),
            Convolution(width, width, 3, 1, after),
        ]
        inputs, side = 4 * width, after
    return list(dict.fromkeys(layers))


def _depthwise(channels: int, kernel: int, stride: int, side: int) -> Convolution:
    return Convolution(channels, channels, kernel, stride, side, groups=channels)


# From every stage of MobileNetV3-Large: the stem, and depthwise, pointwise and squeeze layers.
_MOBILENET = [
    Convolution(3, 16, 3, 2, 224),
    _depthwise(16, 3, 1, 112),
    Convolution(16, 64, 1, 1, 112),
    _depthwise(64, 3, 2, 112),
    Convolution(72, 24, 1, 1, 56),
    _depthwise(72, 5, 2, 56),
    Convolution(40, 120, 1, 1, 28),
    _depthwise(120, 5, 1, 28),
    Convolution(120, 40, 1, 1, 28),
    Convolution(80, 200, 1, 1, 14),
    _depthwise(480, 3, 1, 14),
    Convolution(672, 112, 1, 1, 14),
    Convolution(672, 168, 1, 1, 1),
    _depthwise(672, 5, 2, 14),
    Convolution(160, 960, 1, 1, 7),
    _depthwise(960, 5, 1, 7),
]

for _network, _layers in (("resnet50", _resnet50()), ("mobilenet", _MOBILENET)):
    for _layer in _layers:
        register(f"conv_{_network}_{_layer.name}", CONVOLUTION, _layer.prepare, _layer.flops)

"""Networks like PaddleOCR 2's, for PaddlePaddle 2 to export. It imports this file itself."""

import paddle
import paddle.nn.functional as F
from paddle import nn

IMAGES = (("n", 3, "H", "W"), "float32")
LINES = (("n", 3, 32, "W"), "float32")


class Unit(nn.Layer):
    """Depthwise and pointwise convolutions, with squeezing and excitation between them."""

    def __init__(self, before, after, stride):
        super().__init__()
        self.wide = nn.Conv2D(before, before, 3, stride, 1, groups=before, bias_attr=False)
        self.norm, self.last = nn.BatchNorm(before, act="relu"), nn.BatchNorm2D(after)
        self.squeeze, self.excite = nn.Conv2D(before, 2, 1), nn.Conv2D(2, before, 1)
        self.point = nn.Conv2D(before, after, 1)

    def forward(self, x):
        x = self.norm(self.wide(x))
        gate = self.excite(F.relu(self.squeeze(F.adaptive_avg_pool2d(x, 1))))
        return F.hardswish(self.last(self.point(x * F.hardsigmoid(gate, 0.2, 0.5))))


def stages(*strides):
    return [nn.Conv2D(3, 8, 3, 2, 1), *(Unit(8, 8, stride) for stride in strides)]


class TextDetector(nn.Layer):
    """Differentiable binarization on a feature pyramid."""

    inputs = (IMAGES,)

    def __init__(self):
        super().__init__()
        self.stages = nn.LayerList(stages(2, 2, 2))
        self.head = nn.Sequential(
            nn.Conv2D(24, 8, 3, padding=1),
            nn.Conv2DTranspose(8, 8, 2, 2),
            nn.BatchNorm(8, act="relu"),
            nn.Conv2DTranspose(8, 1, 2, 2),
        )

    def forward(self, x):
        fine = self.stages[1](self.stages[0](x))
        middle = self.stages[2](fine)
        coarse = self.stages[3](middle)
        middle = middle + F.upsample(coarse, scale_factor=2, align_mode=1)
        larger = [F.upsample(coarse, scale_factor=4), F.upsample(middle, scale_factor=2), fine]
        return F.sigmoid(self.head(paddle.concat(larger, 1)))


class AngleClassifier(nn.Layer):
    inputs = (LINES,)

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(*stages((2, 1), (2, 1)), nn.MaxPool2D(2), nn.AdaptiveAvgPool2D(1))
        self.head = nn.Linear(8, 2)

    def forward(self, x):
        x = self.body(x)
        return F.softmax(self.head(x.reshape([x.shape[0], x.shape[1]])), 1)


class RecurrentReader(nn.Layer):
    inputs = (LINES,)

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(*stages((2, 1), (2, 1), (2, 1)), nn.MaxPool2D(2))
        self.lstm, self.head = nn.LSTM(8, 12, 2, "bidirectional"), nn.Linear(24, 30)

    def forward(self, x):
        steps, _ = self.lstm(self.body(x).squeeze(2).transpose([0, 2, 1]))
        return F.softmax(self.head(steps), 2)


class AttentiveReader(nn.Layer):
    inputs = (LINES,)

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(*stages((2, 1), (2, 2)), nn.AvgPool2D([4, 2]), nn.Dropout(0.1))
        self.norm, self.mix, self.drop = nn.LayerNorm(8), nn.Linear(8, 24), nn.Dropout(0.1)
        self.dense = nn.Sequential(nn.Linear(8, 16), nn.Swish(), nn.Linear(16, 8))
        self.head = nn.Linear(16, 30)

    def forward(self, x):
        x = self.body(x)
        tokens = x.flatten(2).transpose([0, 2, 1])
        mixed = self.mix(self.norm(tokens)).reshape([0, -1, 3, 2, 4]).transpose([2, 0, 3, 1, 4])
        weights = self.drop(F.softmax((mixed[0] * 0.5).matmul(mixed[1].transpose([0, 1, 3, 2]))))
        tokens = tokens + weights.matmul(mixed[2]).transpose([0, 2, 1, 3]).reshape([0, -1, 8])
        y = self.dense(tokens).reshape([0, 1, paddle.shape(x)[3], 8]).transpose([0, 3, 1, 2])
        return F.softmax(self.head(paddle.concat([x, y], 1).squeeze(2).transpose([0, 2, 1])), 2)


class Segmenter(nn.Layer):
    inputs = (IMAGES,)

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(*stages(2), nn.GroupNorm(2, 8), nn.Dropout2D())
        self.head = nn.utils.spectral_norm(nn.Conv2D(16, 5, 3, padding=2, dilation=2))

    def forward(self, x):
        y = self.body(x)
        context = F.interpolate(F.adaptive_avg_pool2d(y, 3), paddle.shape(y)[2:], None, "bilinear")
        scores = self.head(paddle.concat([y, context], 1))
        return F.interpolate(scores, paddle.shape(x)[2:], None, "bilinear", True)


class Doubling(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, x):
        return x * 2

    @staticmethod
    def backward(context, gradient):
        return gradient * 2


class Custom(nn.Layer):
    inputs = ((("n", "w"), "float32"),)

    def forward(self, x):
        return Doubling.apply(x.tanh()) + 1


NETWORKS = [TextDetector, AngleClassifier, RecurrentReader, AttentiveReader, Segmenter, Custom]

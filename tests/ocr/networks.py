"""The networks, built on PaddlePaddle. Those of OCR are the ones that paddlex defines."""

import copy
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from paddlex.inference.models.image_classification.modeling import PPLCNet, pplcnetv3
from paddlex.inference.models.image_unwarping.modeling import UVDocNet
from paddlex.inference.models.text_detection import modeling as detectors
from paddlex.inference.models.text_recognition import modeling as recognisers

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddle.static import InputSpec

from . import pages, settings, weights

SEED = 0


@dataclass
class Network:
    layer: nn.Layer
    inputs: list[InputSpec]
    settings: dict = field(default_factory=dict)


def _image(height=None, width=None, name="x"):
    return [InputSpec([None, 3, height, width], "float32", name)]


def _pages(count, height, width):
    return [pages.draw(seed, height, width)[0] for seed in range(count)]


def _build(kind, **options):
    return kind(kind.config_class(**options))


class TwoParts(nn.Layer):
    """From tensor to tensor, where paddlex's own `forward` goes from a list to NumPy."""

    def __init__(self, network):
        super().__init__()
        self.body, self.head = network.model, network.head

    def forward(self, x):
        return self.head(self.body(x))


def _prepare(network, inputs):
    """Leaves one convolution, with a bias, of the parallel branches that are there for training."""
    blocks = [b for b in network.sublayers() if isinstance(b, pplcnetv3.PPLCNetV3LearnableRepLayer)]
    for block in blocks:
        block.identity = block.conv_small_symmetric = None
        block.conv_symmetric = nn.LayerList([block.conv_symmetric[0]])
    weights.randomise(network, SEED)
    weights.calibrate(network, inputs)
    for block in blocks:
        branch = block.conv_symmetric[0]
        weights.merge_norm(branch.convolution, branch.normalization)
        branch.normalization = nn.Identity()
    return network


def detector(name):
    network = TwoParts(_build(getattr(detectors, name)))
    _prepare(network, [weights.detector_input(_pages(2, 256, 256))])
    weights.aim_at_text(network)
    return Network(network, _image(), settings.detector())


def recogniser(name, **options):
    built = _build(getattr(recognisers, name), **options)
    inputs = [pages.batch(pages.lines(SEED, 6))]
    network = _prepare(TwoParts(built), inputs)
    weights.sharpen(network, inputs, spread=5)
    return Network(network, _image(48), settings.recogniser(built.config.head_out_channels))


def _v5_line_backbone():
    """The deployed recogniser's width and strides, which give a time step for every 8 pixels."""
    stages = copy.deepcopy(pplcnetv3.PPLCNetV3Config().block_configs)
    strides = {(1, 0): 1, (2, 0): (2, 1), (3, 0): (1, 2), (4, 0): (2, 1), (4, 2): (2, 1)}
    for (stage, block), stride in strides.items():
        stages[stage][block][3] = stride
    return {"scale": 0.95, "divisor": 16, "block_configs": stages}


def _lcnet(labels):
    net = _build(PPLCNet, num_labels=len(labels))
    parts = net.encoder, net.avg_pool, net.last_convolution, nn.Hardswish(), nn.Dropout(0.2)
    return nn.Sequential(*parts, nn.Flatten(), net.head)


def classifier(build, height, width, labels, open_sizes=False):
    network = nn.Sequential(build(labels), nn.Softmax())
    turned = [np.rot90(page, 2 * (at % 2)) for at, page in enumerate(_pages(4, height, width))]
    inputs = [weights.detector_input(turned)]
    weights.sharpen(_prepare(network, inputs), inputs, spread=1)
    shape = _image() if open_sizes else _image(height, width)
    return Network(network, shape, settings.classifier(height, width, labels))


class Unwarper(nn.Layer):
    """UVDoc. Its random field bends the page a little, where a trained one would say it all."""

    def __init__(self):
        super().__init__()
        built = _build(UVDocNet)
        self.body, self.head, self.size = built.backbone, built.head, built.upsample_size
        rows, columns = (np.linspace(-1, 1, -(-size // 16), dtype="float32") for size in self.size)
        self.register_buffer("flat", paddle.to_tensor(np.stack(np.meshgrid(columns, rows))))

    def forward(self, image):
        small = F.interpolate(image, self.size, mode="bilinear", align_corners=True)
        bend = self.head(paddle.concat(self.body(small), 1))
        grid = self.flat + 0.002 * bend
        grid = F.interpolate(grid, image.shape[2:], mode="bilinear", align_corners=True)
        return F.grid_sample(image, grid.transpose([0, 2, 3, 1]), align_corners=True)


def unwarper():
    network = _prepare(Unwarper(), [pages.batch(_pages(1, 712, 488)) / 2 + 0.5])
    return Network(network, _image(name="image"))


class Encoder(nn.Layer):
    """Of the size and form of BERT-base."""

    def __init__(self, words=30522, width=768):
        super().__init__()
        self.words, self.places = nn.Embedding(words, width), nn.Embedding(512, width)
        self.kinds, self.norm = nn.Embedding(2, width), nn.LayerNorm(width)
        layer = nn.TransformerEncoderLayer(width, 12, 4 * width, activation="gelu")
        self.layers, self.pool = nn.TransformerEncoder(layer, 12), nn.Linear(width, width)

    def forward(self, input_ids, token_type_ids):
        places = paddle.arange(input_ids.shape[1], dtype="int64")
        x = self.words(input_ids) + self.places(places) + self.kinds(token_type_ids)
        padding = (input_ids == 0).astype("float32").unsqueeze([1, 2]) * -1e4
        x = self.layers(self.norm(x), padding)
        return x, paddle.tanh(self.pool(x[:, 0]))


def encoder():
    network = Encoder()
    weights.randomise(network, SEED)
    names = "input_ids", "token_type_ids"
    return Network(network, [InputSpec([None, None], "int64", name) for name in names])


def _vision(name):
    def build(labels):
        return getattr(paddle.vision.models, name)(num_classes=len(labels))

    return classifier(build, 224, 224, list(map(str, range(1000))), open_sizes=True)


BUILDERS = {
    "PP-OCRv5_mobile_det": partial(detector, "PPOCRV5MobileDet"),
    "PP-OCRv5_mobile_rec": partial(
        recogniser, "PPOCRV5MobileRec", backbone_config=_v5_line_backbone()
    ),
    # Its answers are random, so it has no quarter turns, after which no line would be found.
    "PP-LCNet_x1_0_doc_ori": partial(classifier, _lcnet, 224, 224, ["0", "180"]),
    "PP-LCNet_x1_0_textline_ori": partial(classifier, _lcnet, 80, 160, ["0_degree", "180_degree"]),
    "ResNet50": partial(_vision, "resnet50"),
    "MobileNetV3_large_x1_0": partial(_vision, "mobilenet_v3_large"),
    "BERT-base": encoder,
    "PP-OCRv6_small_det": partial(detector, "PPOCRV6SmallDet"),
    "PP-OCRv6_small_rec": partial(recogniser, "PPOCRV6SmallRec"),
    "PP-OCRv6_tiny_rec": partial(recogniser, "PPOCRV6TinyRec"),
    "UVDoc": unwarper,
    "PP-OCRv6_medium_det": partial(detector, "PPOCRV6MediumDet"),
    "PP-OCRv5_server_rec": partial(recogniser, "PPOCRV5ServerRec"),
    "PP-OCRv5_server_det": partial(detector, "PPOCRV5ServerDet"),
}

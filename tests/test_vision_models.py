import pickle

import numpy as np
import pytest

import paddle
from loopback import md5, serving
from paddle.utils import download
from paddle.vision import models
from paths import path

# The numbers in each model's state_dict, as counted in PaddlePaddle 3.3.1.
COUNTS = {
    "resnet18": 11699112,
    "resnet34": 21814696,
    "resnet50": 25610152,
    "resnet101": 44654504,
    "resnet152": 60344232,
    "resnext50_32x4d": 25097128,
    "resnext50_64x4d": 45290920,
    "resnext101_32x4d": 44315560,
    "resnext101_64x4d": 83658152,
    "resnext152_32x4d": 60150696,
    "resnext152_64x4d": 115266984,
    "wide_resnet50_2": 68951464,
    "wide_resnet101_2": 127024552,
    "vgg11": 132863336,
    "vgg13": 133047848,
    "vgg16": 138357544,
    "vgg19": 143667240,
    "mobilenet_v1": 4253864,
    "mobilenet_v2": 3538984,
    "mobilenet_v3_small": 2554968,
    "mobilenet_v3_large": 5507432,
    "densenet121": 8062504,
    "densenet161": 28900936,
    "densenet169": 14307880,
    "densenet201": 20242984,
    "densenet264": 33736232,
    "alexnet": 61100840,
    "inception_v3": 23869000,
    "squeezenet1_0": 1248424,
    "squeezenet1_1": 1235496,
    "googlenet": 11535736,
    "shufflenet_v2_x0_25": 607712,
    "shufflenet_v2_x0_33": 652264,
    "shufflenet_v2_x0_5": 1374744,
    "shufflenet_v2_x1_0": 2294784,
    "shufflenet_v2_x1_5": 3527064,
    "shufflenet_v2_x2_0": 7399952,
    "shufflenet_v2_swish": 2294784,
}


def family(name, size, features, slow=False, **options):
    marks = [pytest.mark.slow] * slow
    return pytest.param(name, size, features, options, id=name, marks=marks)


FAMILIES = [
    family("LeNet", 28, [16, 5, 5]),
    family("AlexNet", 67, [256, 1, 1]),
    family("vgg11", 32, [512, 7, 7]),
    family("resnext50_32x4d", 32, [2048, 1, 1], slow=True),
    family("MobileNetV1", 32, [256, 1, 1], scale=0.25),
    family("MobileNetV2", 32, [1280, 1, 1], scale=0.25),
    family("MobileNetV3Small", 32, [288, 1, 1], scale=0.5),
    family("MobileNetV3Large", 32, [240, 1, 1], scale=0.25),
    family("DenseNet", 32, [1024, 1, 1], slow=True),
    family("GoogLeNet", 160, [1024, 1, 1], slow=True),
    family("InceptionV3", 75, [2048, 1, 1], slow=True),
    family("ShuffleNetV2", 32, [512, 1, 1], scale=0.25),
    family("SqueezeNet", 32, [512], version="1.1"),
]


def first(outputs):
    return outputs[0] if isinstance(outputs, tuple) else outputs


def images(name, size):
    return paddle.randn([2, 1 if name == "LeNet" else 3, size, size])


@pytest.mark.parametrize(("name", "size", "features", "options"), FAMILIES)
def test_features_of_an_image_do_not_depend_on_its_batch(name, size, features, options):
    model, x = getattr(models, name)(num_classes=0, **options).eval(), images(name, size)
    with path(compiled=False), paddle.no_grad():
        both, second = first(model(x)).numpy(), first(model(x[1:])).numpy()
    assert list(both.shape) == [2, *features]
    assert second.any()
    np.testing.assert_allclose(both[1:], second, atol=1e-4 * abs(second).max())


@pytest.mark.slow
@pytest.mark.parametrize(("name", "size", "features", "options"), FAMILIES)
def test_one_graph_gives_eager_results(name, size, features, options):
    model = getattr(models, name)(num_classes=4, **options).eval()
    x = images(name, 224 if name in ("AlexNet", "GoogLeNet") else size)
    with paddle.no_grad():
        want = first(model(x)).numpy()
        got = first(paddle.jit.to_static(model, full_graph=True)(x)).numpy()
    assert want.shape == (2, 4)
    np.testing.assert_allclose(got, want, atol=1e-4 * abs(want).max())


@pytest.mark.parametrize("name", COUNTS)
def test_size_of_the_state(name):
    with paddle.LazyGuard():
        model = getattr(models, name)()
    assert sum(np.prod(value.shape) for value in model.state_dict().values()) == COUNTS[name]


def test_pretrained_weights_are_downloaded(tmp_path, monkeypatch):
    want = {key: value.numpy() for key, value in models.squeezenet1_1().state_dict().items()}
    data = pickle.dumps(want)
    monkeypatch.setattr(download, "WEIGHTS_HOME", str(tmp_path))
    with serving({"w.pdparams": data}) as server:
        urls = {"SqueezeNet1_1": (f"{server.url}w.pdparams", md5(data))}
        monkeypatch.setattr(models._pretrained, "model_urls", urls)
        got = models.squeezenet1_1(pretrained=True).state_dict()
        with pytest.raises(AssertionError, match="no published weights for mobilenetv1"):
            models.mobilenet_v1(pretrained=True, scale=0.5)
    for key, value in want.items():
        np.testing.assert_array_equal(got[key], value)


@pytest.mark.parametrize(
    ("name", "options", "error"),
    [
        ("DenseNet", {"layers": 3}, AssertionError),
        ("SqueezeNet", {"version": "2"}, AssertionError),
        ("ShuffleNetV2", {"scale": 3}, NotImplementedError),
        ("ShuffleNetV2", {"act": "tanh"}, RuntimeError),
    ],
)
def test_bad_arguments(name, options, error):
    with pytest.raises(error, match=f"^{name}: "):
        getattr(models, name)(**options)


def test_conv_norm_activation():
    x = paddle.randn([2, 2, 6, 6])
    block = paddle.vision.ops.ConvNormActivation(2, 3, dilation=2, norm_layer=None)
    want = paddle.nn.functional.conv2d(x, block[0].weight, block[0].bias, padding=2, dilation=2)
    np.testing.assert_allclose(block(x), np.maximum(want.numpy(), 0))
    assert paddle.vision.ops.ConvNormActivation(2, 3)[0].bias is None

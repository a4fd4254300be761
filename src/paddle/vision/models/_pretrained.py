"""The weights that PaddlePaddle publishes, trained on ImageNet, and the models that take them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from oarlock.core.errors import AssertedError
from paddle.framework.io import load
from paddle.nn.layer.layers import Layer

M = TypeVar("M", bound=Layer)

# The MD5 sum of each file, on its two hosts.
_HAPI = {
    "inception_v3": "649a4547c3243e8b59c656f41fe330b8",
    "mobilenetv1_1.0": "3033ab1975b1670bef51545feb65fc45",
    "mobilenet_v2_x1.0": "0340af0a901346c8d46f4529882fb63d",
    "mobilenet_v3_small_x1.0": "34fe0e7c1f8b00b2b056ad6788d0590c",
    "mobilenet_v3_large_x1.0": "118db5792b4e183b925d8e8e334db3df",
    "resnet18": "cf548f46534aa3560945be4b95cd11c4",
    "resnet34": "8d2275cf8706028345f78ac0e1d31969",
    "resnet50": "ca6f485ee1ab0492d38f323885b0ad80",
    "resnet101": "02f35f034ca3858e1e54d4036443c92d",
    "resnet152": "7ad16a2f1e7333859ff986138630fd7a",
    "resnext50_32x4d": "dc47483169be7d6f018fcbb7baf8775d",
    "resnext50_64x4d": "063d4b483e12b06388529450ad7576db",
    "resnext101_32x4d": "967b090039f9de2c8d06fe994fb9095f",
    "resnext101_64x4d": "98e04e7ca616a066699230d769d03008",
    "resnext152_32x4d": "18ff0beee21f2efc99c4b31786107121",
    "resnext152_64x4d": "77c4af00ca42c405fa7f841841959379",
    "wide_resnet50_2": "0282f804d73debdab289bd9fea3fa6dc",
    "wide_resnet101_2": "d4360a2d23657f059216f5d5a1a9ac93",
    "shufflenet_v2_x0_25": "1e509b4c140eeb096bb16e214796d03b",
    "shufflenet_v2_x0_33": "3d7b3ab0eaa5c0927ff1026d31b729bd",
    "shufflenet_v2_x0_5": "5e5cee182a7793c4e4c73949b1a71bd4",
    "shufflenet_v2_x1_0": "122d42478b9e81eb49f8a9ede327b1a4",
    "shufflenet_v2_x1_5": "faced5827380d73531d0ee027c67826d",
    "shufflenet_v2_x2_0": "cd3dddcd8305e7bcd8ad14d1c69a5784",
    "shufflenet_v2_swish": "adde0aa3b023e5b0c94a68be1c394b84",
    "vgg16": "89bbffc0f87d260be9b8cdc169c991c4",
    "vgg19": "23b18bb13d8894f60f54e642be79a0dd",
}
_CLAS = {
    "AlexNet": "7f0f9f737132e02732d75a1459d98a43",
    "DenseNet121": "db1b239ed80a905290fd8b01d3af08e4",
    "DenseNet161": "62158869cb315098bd25ddbfd308a853",
    "DenseNet169": "82cc7c635c3f19098c748850efb2d796",
    "DenseNet201": "16ca29565a7712329cf9e36e02caaf58",
    "DenseNet264": "3270ce516b85370bba88cfdd9f60bff4",
    "GoogLeNet": "80c06f038e905c53ab32c40eca6e26ae",
    "SqueezeNet1_0": "30b95af60a2178f03cf9b66cd77e1db1",
    "SqueezeNet1_1": "a11250d3a1f91d7131fd095ebbf09eee",
}
_HAPI_URL = "https://paddle-hapi.bj.bcebos.com/models/{}.pdparams"
_CLAS_URL = "https://paddle-imagenet-models-name.bj.bcebos.com/dygraph/{}_pretrained.pdparams"

model_urls = {
    name: (url.format(name), md5)
    for url, sums in ((_HAPI_URL, _HAPI), (_CLAS_URL, _CLAS))
    for name, md5 in sums.items()
}


def built(weights: str, pretrained: bool, model: Callable[..., M], *args: Any, **kwargs: Any) -> M:
    """`model(*args, **kwargs)`, with the published `weights` if `pretrained`."""
    if pretrained and weights not in model_urls:
        raise AssertedError(f"{model.__name__}: there are no published weights for {weights}")
    result = model(*args, **kwargs)
    if pretrained:
        from paddle.utils.download import get_weights_path_from_url

        result.set_state_dict(load(get_weights_path_from_url(*model_urls[weights])))
    return result


def variant(
    name: str, model: type[M], *args: Any, weights: str | None = None, **options: Any
) -> Callable[..., M]:
    """The function `name`, which builds `model` from these arguments and further keywords."""

    def build(pretrained: bool = False, **kwargs: Any) -> M:
        return built(weights or name, pretrained, model, *args, **(options | kwargs))

    shown = [getattr(value, "__name__", repr(value)) for value in args]
    shown += [f"{key}={value!r}" for key, value in options.items()]
    call = f"{model.__name__}({', '.join([*shown, '**kwargs'])})"
    build.__doc__ = f"`{call}`. With `pretrained`, its ImageNet weights are downloaded."
    build.__name__, build.__qualname__, build.__module__ = name, name, model.__module__
    return build

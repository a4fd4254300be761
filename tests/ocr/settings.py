"""What PaddleOCR reads from a model's inference.yml: its name, and the steps around the network."""

import string

from .weights import MEAN, STD

_DECODE = {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}}
_NORMALISE = {"NormalizeImage": {"mean": MEAN, "std": STD, "scale": 1 / 255, "order": "hwc"}}
_TO_CHW = {"ToCHWImage": None}


def _steps(before, after):
    return {"PreProcess": {"transform_ops": before}, "PostProcess": after}


def detector():
    before = [_DECODE, {"DetResizeForTest": {"resize_long": 960}}, _NORMALISE, _TO_CHW]
    boxes = {"thresh": 0.3, "box_thresh": 0.6, "max_candidates": 1000, "unclip_ratio": 1.5}
    return _steps(before, {"name": "DBPostProcess", **boxes})


def recogniser(classes):
    """Two of the classes are the blank and the space."""
    alphabet = [*string.ascii_letters, *map(chr, range(0x4E00, 0x9FFF))][: classes - 2]
    before = [_DECODE, {"RecResizeImg": {"image_shape": [3, 48, 320]}}]
    return _steps(before, {"name": "CTCLabelDecode", "character_dict": alphabet})


def classifier(height, width, labels):
    normalise = {"NormalizeImage": _NORMALISE["NormalizeImage"] | {"order": ""}}
    before = [{"ResizeImage": {"size": [width, height]}}, normalise, _TO_CHW]
    return _steps(before, {"Topk": {"topk": 1, "label_list": labels}})

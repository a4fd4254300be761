"""Transforms from the same seeds, and the operators for detection at a detector's sizes."""

import random

import numpy as np
import pytest

import paddle

CORNERS = [[0, 0], [23, 0], [23, 17], [0, 17]]
TRANSFORMS = [
    ("resize", 9),
    ("resize", (31, 13), "bicubic"),
    ("pad", (1, 2, 3, 4), 0, "reflect"),
    ("center_crop", (5, 7)),
    ("affine", 25, (2, -3), 1.2, (10, -20)),
    ("rotate", 33, "nearest", True),
    ("rotate", 33, "nearest", False, (4, 6), 9),
    ("perspective", CORNERS, [[3.1, 2], [21, 1.3], [22, 15], [1, 16.2]]),
    ("to_grayscale", 3),
    ("adjust_brightness", 1.3),
    ("adjust_contrast", 1.3),
    ("adjust_hue", -0.3),
    ("RandomResizedCrop", 8),
    ("RandomCrop", 30, 1, True),
    ("RandomHorizontalFlip",),
    ("ColorJitter", 0.2, 0.2, 0.2, 0.2),
    ("RandomAffine", 20, (0.2, 0.3), (0.8, 1.2), (1, 9, 2, 8)),
    ("RandomRotation", 40),
    ("RandomErasing", 1, (0.1, 0.3), (0.5, 2), 3),
]


def transformed(kind, name, *args):
    from PIL import Image

    module = paddle.vision.transforms
    img = Image.fromarray(np.random.default_rng(0).integers(0, 256, (18, 24, 3), np.uint8))
    img = module.to_tensor(img) if kind == "tensor" else img
    random.seed(1)
    np.random.seed(1)
    transform = getattr(module, name)
    return np.array(transform(img, *args) if name.islower() else transform(*args)(img))


@pytest.mark.parametrize("kind", ["pillow", "tensor"])
@pytest.mark.parametrize("call", TRANSFORMS, ids=[call[0] for call in TRANSFORMS])
def test_transform(agree, kind, call):
    agree(transformed, kind, *call)


def detected():
    ops, rng = paddle.vision.ops, np.random.default_rng(0)

    def tensor(values):
        return paddle.to_tensor(values, "float32")

    near = rng.uniform(-20, 150, (10, 12, 5, 2))
    anchors = tensor(np.concatenate([near, near + rng.uniform(4, 90, near.shape)], -1))
    scores, deltas = tensor(rng.random((2, 5, 10, 12))), tensor(rng.normal(size=(2, 20, 10, 12)))
    limits, x = tensor([[160, 190], [140, 150]]), tensor(rng.normal(size=(2, 42, 10, 12)))
    boxes, _, counts = found = ops.generate_proposals(
        scores, deltas, limits, anchors, anchors * 0 + 0.2, 500, 150, 0.7, return_rois_num=True
    )
    pools = ops.roi_align, ops.roi_pool, ops.psroi_pool
    moved = ops.box_coder(boxes, [0.1, 0.1, 0.2, 0.2], boxes[None] / 99, "decode_center_size")
    return found, moved, ops.nms(boxes), [pool(x, boxes, counts, (3, 7), 1 / 16) for pool in pools]


def test_detection(agree):
    agree(detected)


def first_deformable_step():
    rng = np.random.default_rng(0)
    x, weight = (paddle.to_tensor(rng.normal(size=(2, 2, n, n))) for n in (4, 3))
    offset = paddle.to_tensor(np.zeros((2, 18, 4, 4)), stop_gradient=False)
    paddle.vision.ops.deform_conv2d(x, offset, weight, padding=1).sum().backward()
    return offset.grad


def test_the_gradient_of_offsets_that_are_still_zero(agree):
    agree(first_deformable_step)

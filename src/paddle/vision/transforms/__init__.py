"""Changes to images, which may be Pillow's, arrays [H, W, C] or tensors [C, H, W]."""

from paddle._operator import export
from paddle.vision.transforms import functional, transforms
from paddle.vision.transforms.functional import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    affine,
    center_crop,
    crop,
    erase,
    hflip,
    normalize,
    pad,
    perspective,
    resize,
    rotate,
    to_grayscale,
    to_tensor,
    vflip,
)
from paddle.vision.transforms.transforms import *

export(globals())

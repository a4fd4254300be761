"""Datasets, transforms, models and operators for images."""

from paddle.vision import datasets, image, models, ops, transforms
from paddle.vision.datasets import *
from paddle.vision.image import get_image_backend, image_load, set_image_backend
from paddle.vision.models import *
from paddle.vision.transforms import *  # type: ignore[no-redef]

__all__ = ["get_image_backend", "image_load", "set_image_backend"]

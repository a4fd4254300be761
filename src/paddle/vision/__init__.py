"""Models for images."""

from paddle.vision import models
from paddle.vision.models import *

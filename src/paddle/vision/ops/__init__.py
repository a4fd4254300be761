"""Operators for detection: boxes, regions of interest, and deformable convolution."""

from paddle.vision.ops.blocks import ConvNormActivation

"""Operators for detection: boxes, regions of interest, and deformable convolution."""

from paddle._operator import export
from paddle.vision.ops.blocks import ConvNormActivation
from paddle.vision.ops.boxes import box_coder, distribute_fpn_proposals, prior_box
from paddle.vision.ops.deformable import DeformConv2D, deform_conv2d
from paddle.vision.ops.files import decode_jpeg, read_file
from paddle.vision.ops.regions import PSRoIPool, RoIAlign, RoIPool, psroi_pool, roi_align, roi_pool
from paddle.vision.ops.suppression import generate_proposals, matrix_nms, nms
from paddle.vision.ops.yolo import yolo_box, yolo_loss

export(globals(), leave_out=["ConvNormActivation"])

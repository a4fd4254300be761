"""paddle.vision.ops. PyTorch keeps these in another package, so PaddlePaddle is the peer."""

from typing import Any

from benchmarks.sweep.table import Op

ANCHORS = [10, 13, 16, 30, 33, 23, 30, 61]  # with 3 classes, they take 32 channels


def _boxes(p: Any, share: Any, count: int, scale: float) -> Any:
    numbers = share.flatten()[: 4 * count].reshape([count, 4]) * scale
    return p.concat([numbers[:, :2] * 0.7, numbers[:, :2] * 0.7 + numbers[:, 2:] * 0.3], 1)


def _each(p: Any, images: Any, value: int, *shape: int) -> Any:
    return p.full([images.shape[0], *shape], value, "int32")


def _pool(name: str, size: int) -> Op:
    def call(p: Any, images: Any, share: Any) -> Any:
        boxes = _boxes(p, share, 64 * images.shape[0], 56)
        return getattr(p.vision.ops, name)(images, boxes, _each(p, images, 64), size)

    return Op(f"vision.ops.{name}", call, torch=False)


def _deformed(p: Any, images: Any) -> Any:
    return p.vision.ops.deform_conv2d(images, images[:, :18], p.ones([32, 32, 3, 3]), padding=1)


def _proposals(p: Any, images: Any, share: Any) -> Any:
    anchors = _boxes(p, share, 56 * 56 * 3, 800).reshape([56, 56, 3, 4])
    limits = _each(p, images, 800, 2).astype("float32")
    operands = images[:, :3], images[:, 3:15], limits, anchors, p.full_like(anchors, 0.1)
    return p.vision.ops.generate_proposals(*operands, 2000, 300, return_rois_num=True)[0]


def _matrix_nms(p: Any, share: Any, share2: Any, n: int) -> Any:
    boxes = _boxes(p, share, n, 1)[None]
    return p.vision.ops.matrix_nms(boxes, share2[None, :20], 0.05, 0.05, 400, 100)[0]


def _levels(p: Any, share: Any, n: int) -> Any:
    count = p.to_tensor([10 * n], "int32")
    boxes = _boxes(p, share, 10 * n, 2000)
    return p.vision.ops.distribute_fpn_proposals(boxes, 2, 5, 4, 224, rois_num=count)[1]


def _coded(p: Any, share: Any, share2: Any, n: int) -> Any:
    priors, targets = _boxes(p, share, n, 1), _boxes(p, share2, n // 4, 1)
    return p.vision.ops.box_coder(priors, [0.1, 0.1, 0.2, 0.2], targets)


def _priors(p: Any, x: Any, n: int) -> Any:
    image = x[None, None]
    return p.vision.ops.prior_box(image[..., : n // 16], image, [8.0], [16.0], [2.0], flip=True)[0]


def _yolo_box(p: Any, images: Any) -> Any:
    return p.vision.ops.yolo_box(images, _each(p, images, 448, 2), ANCHORS, 3, 0.01, 8)[0]


def _yolo_loss(p: Any, images: Any, share: Any) -> Any:
    truth = share[: images.shape[0], :80].reshape([-1, 20, 4])
    labels = _each(p, images, 1, 20)
    return p.vision.ops.yolo_loss(images, truth, labels, ANCHORS, [0, 1, 2, 3], 3, 0.7, 8)


OPS = [
    _pool("roi_align", 7),
    _pool("roi_pool", 7),
    _pool("psroi_pool", 2),
    Op("vision.ops.nms", lambda p, share, n: p.vision.ops.nms(_boxes(p, share, 2 * n, 1)), False),
    Op("vision.ops.matrix_nms", _matrix_nms, torch=False),
    Op("vision.ops.generate_proposals", _proposals, torch=False),
    Op("vision.ops.distribute_fpn_proposals", _levels, torch=False),
    Op("vision.ops.deform_conv2d", _deformed, torch=False),
    Op("vision.ops.box_coder", _coded, torch=False),
    Op("vision.ops.prior_box", _priors, torch=False),
    Op("vision.ops.yolo_box", _yolo_box, torch=False),
    Op("vision.ops.yolo_loss", _yolo_loss, torch=False),
]

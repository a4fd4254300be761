"""What the rows of paddle.vision.ops cannot express."""

import numpy as np
import pytest
from PIL import Image

import paddle
from paddle.vision import ops
from paths import program

ONE = np.array([1], "int32")


def pooled(function, x, box, *options):
    return function(*map(paddle.to_tensor, (x, np.float32([box]), ONE)), *options).numpy()


@pytest.mark.parametrize(
    ("layer", "function"),
    [(ops.RoIAlign, ops.roi_align), (ops.RoIPool, ops.roi_pool), (ops.PSRoIPool, ops.psroi_pool)],
)
def test_region_layers(layer, function):
    x, box = paddle.randn([1, 8, 6, 6]).numpy(), [1.0, 2.5, 9.0, 8.0]
    np.testing.assert_array_equal(pooled(layer(2, 0.5), x, box), pooled(function, x, box, 2, 0.5))
    assert not pooled(function, x, [50, 50, 60, 60], 2).any()
    assert not pooled(function, x[:, :, :0], box, 2).any()
    with pytest.raises(ValueError, match="finite"):
        pooled(function, x, [0, 0, np.nan, 2], 2)


def test_roi_align_of_odd_boxes():
    x = np.ones([1, 1, 4, 4], "float32")
    np.testing.assert_allclose(pooled(ops.roi_align, x, [-500, 1, 500, 2], 1), 5e-3, atol=1.1e-3)
    assert pooled(ops.roi_align, x, [0, 0, 1e15, 1e15], 1) < 1e-20
    assert pooled(ops.roi_align, x, [3, 3, 1, 1], 1) == 0


@pytest.mark.parametrize("function", [ops.roi_align, ops.roi_pool, ops.psroi_pool])
def test_a_nan_reaches_only_its_own_bin(function):
    x = np.ones([1, 4, 4, 4], "float32")
    x[..., 0, 0] = np.nan
    np.testing.assert_array_equal(
        pooled(function, x, [0, 0, 3.4, 3.4], 2)[0, 0], [[np.nan, 1], [1, 1]]
    )


def test_deformable_convolution_without_offsets_is_a_convolution():
    layer, x = ops.DeformConv2D(4, 6, (3, 2), 2, 1, groups=2), paddle.randn([2, 4, 5, 5])
    want = paddle.nn.functional.conv2d(x, layer.weight, layer.bias, 2, 1, groups=2)
    np.testing.assert_allclose(layer(x, paddle.zeros([2, 12, 3, 3])), want, atol=1e-5)


def test_nms_honours_top_k_and_categories_without_scores():
    boxes = paddle.to_tensor([[0.0, 0, 2, 2], [0, 0, 2, 2], [5, 5, 6, 6]])
    assert ops.nms(boxes, top_k=1).tolist() == [0]
    assert ops.nms(boxes, 0.3, None, paddle.to_tensor([0, 1, 0]), [0, 1]).tolist() == [0, 1, 2]


def test_a_detector_with_unknown_sizes():
    def detect(x, scores, deltas, limits, anchors, offset):
        boxes, _, counts = ops.generate_proposals(
            scores, deltas, limits, anchors, paddle.ones_like(anchors), return_rois_num=True
        )
        x = ops.deform_conv2d(x, offset, paddle.ones([4, 2, 1, 1]))
        levels, _, numbers = ops.distribute_fpn_proposals(boxes, 1, 2, 2, 3, rois_num=counts)
        pools = ops.roi_align, ops.roi_pool, ops.psroi_pool
        results = [pool(x, b, n, 2) for pool in pools for b, n in zip(levels, numbers)]
        head = paddle.concat([x, x], 1)
        return [*results, *ops.prior_box(x, x, 2.0), *ops.yolo_box(head, limits, [2, 3], 3, 0.1, 4)]

    shapes = [2, 2, 3, 5], [2, 1, 3, 5], [2, 4, 3, 5], [2, 2], [3, 5, 1, 4], [2, 2, 3, 5]
    inputs = [paddle.rand(shape) for shape in shapes]
    inputs[3:5] = inputs[3] + 9, inputs[4] * 3 + paddle.to_tensor([0.0, 0, 2, 2])
    with program() as main:
        unknown = [[-1 if n in (3, 5) or k == 0 else n for k, n in enumerate(s)] for s in shapes]
        fetched = detect(*[paddle.static.data(f"x{i}", shape) for i, shape in enumerate(unknown)])
    feed = {f"x{i}": x.numpy() for i, x in enumerate(inputs)}
    for got, want in zip(paddle.static.Executor().run(main, feed, fetched), detect(*inputs)):
        np.testing.assert_allclose(got, want.numpy(), atol=1e-5, strict=True)


def test_reading_and_decoding(tmp_path):
    path = tmp_path / "a.jpg"
    Image.new("RGB", (3, 2), (10, 100, 200)).save(path)
    data = ops.read_file(str(path))
    assert data.numpy().tobytes() == path.read_bytes()
    want = np.broadcast_to(np.reshape([10, 100, 200], (3, 1, 1)), (3, 2, 3))
    np.testing.assert_allclose(ops.decode_jpeg(data), want, atol=2)
    with program() as main:
        grey = ops.decode_jpeg(ops.read_file(path), "gray")
    assert paddle.static.Executor().run(main, {}, [grey])[0].tolist() == [[[84] * 3] * 2]
    with pytest.raises(ValueError, match=r"^decode_jpeg: "):
        ops.decode_jpeg(data[:200])
    with pytest.raises(FileNotFoundError):
        ops.read_file(tmp_path / "none")

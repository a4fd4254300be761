import colorsys
import random

import numpy as np
import pytest
from PIL import Image

import paddle
from paddle.vision import image
from paddle.vision import transforms as T
from paths import program

PIXELS = np.random.default_rng(0).integers(20, 200, (6, 8, 3), np.uint8)
KINDS = {"pillow": Image.fromarray, "array": np.array, "tensor": T.to_tensor}


@pytest.fixture(autouse=True)
def _seeded():
    random.seed(0)
    np.random.seed(0)


@pytest.fixture(params=KINDS)
def img(request):
    return KINDS[request.param](PIXELS)


def levels(result):
    if isinstance(result, paddle.Tensor):
        return result.numpy().transpose(1, 2, 0) * 255
    return np.atleast_3d(result).astype(float)


def same(result, want, slack=1e-3):
    assert levels(result).shape == np.shape(want)
    np.testing.assert_allclose(levels(result), want, atol=slack, rtol=0)


def padded(widths, mode="constant"):
    return np.pad(PIXELS, [*widths, (0, 0)], mode)


def test_flips_and_crops(img):
    for flipped in (T.hflip(img), T.RandomHorizontalFlip(1)(img)):
        same(flipped, PIXELS[:, ::-1])
    for flipped in (T.vflip(img), T.RandomVerticalFlip(1)(img)):
        same(flipped, PIXELS[::-1])
    same(T.RandomVerticalFlip(0)(img), PIXELS)
    same(T.crop(img, 1, 2, 3, 4), PIXELS[1:4, 2:6])
    for middle in (T.center_crop(img, (2, 4)), T.CenterCrop((2, 4))(img)):
        same(middle, PIXELS[2:4, 2:6])


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
def test_pad(img, mode):
    same(T.pad(img, (1, 2, 9, 0), 0, mode), padded([(2, 0), (1, 9)], mode))
    same(T.Pad((-1, 2), padding_mode=mode)(img), padded([(2, 2), (0, 0)], mode)[:, 1:-1])


def test_fill(img):
    white = 1 if isinstance(img, paddle.Tensor) else 255
    for fill, want in ((white, [255] * 3), ((0, white, 0), [0, 255, 0])):
        for result in (
            T.pad(img, 1, fill),
            T.rotate(img, 45, expand=True, fill=fill),
            T.affine(img, 0, (3, 3), 1, 0, "bilinear", fill),
        ):
            assert levels(result)[0, 0].tolist() == want


def test_resize(img):
    same(T.resize(img, 12, "nearest"), PIXELS.repeat(2, 0).repeat(2, 1))
    means = PIXELS.reshape(3, 2, 4, 2, 3).mean((1, 3))
    same(T.Resize((3, 4), "box" if isinstance(img, Image.Image) else "area")(img), means, 1)
    same(T.resize(img, (6, 16)), levels(T.resize(Image.fromarray(PIXELS), (6, 16))), 1)


def test_warps(img):
    corners, moved = np.array([[0, 0], [7, 0], [7, 5], [0, 5]]), padded([(1, 0), (2, 0)])[:6, :8]
    for mode in ("nearest", "bilinear"):
        same(T.affine(img, 0, (2, 1), 1, 0, mode), moved)
        same(T.perspective(img, corners, corners + np.array([2, 1]), mode), moved, 1)
    center = (3.5, 2.5) if isinstance(img, np.ndarray) else None  # OpenCV counts pixels' middles
    same(T.RandomRotation((180, 180), center=center)(img), PIXELS[::-1, ::-1])
    same(T.RandomAffine((180, 180), center=center)(img), PIXELS[::-1, ::-1])
    same(T.RandomPerspective(1, 0)(img), PIXELS)
    if center is None:
        same(T.rotate(img, 90, expand=True), np.rot90(PIXELS))
        same(T.affine(T.crop(img, 0, 0, 6, 6), 90, (0, 0), 1, 0), np.rot90(PIXELS[:, :6], -1))


def test_colours(img):
    is_array = isinstance(img, np.ndarray)
    order = slice(None, None, -1 if is_array else 1)
    luma = np.array([[0.299], [0.587], [0.114]])
    grey = PIXELS @ luma
    same(T.to_grayscale(img), grey, 1)
    same(T.Grayscale(3)(img), grey.repeat(3, 2), 1)
    half = (0.5, 0.5)
    for result in (T.adjust_brightness(img, 0.5), T.BrightnessTransform(half)(img)):
        same(result, PIXELS / 2, 1)
    for result in (T.adjust_contrast(img, 0.5), T.ContrastTransform(half)(img)):
        same(result, PIXELS / 2 + (74 if is_array else grey.mean()) / 2, 1)
    for result in (T.SaturationTransform(half)(img), T.ColorJitter(saturation=half)(img)):
        same(result, PIXELS / 2 + PIXELS @ luma[order] / 2, 1)

    def turned(pixel):
        hue, *rest = colorsys.rgb_to_hsv(*pixel[order])
        return colorsys.hsv_to_rgb((hue - 0.2) % 1, *rest)[order]

    for result in (T.adjust_hue(img, -0.2), T.HueTransform((-0.2, -0.2))(img)):
        want = np.apply_along_axis(turned, 2, PIXELS.astype(float))
        same(result, want, 5 if isinstance(img, Image.Image) else 0.51)


def test_erasing(img):
    want = PIXELS.copy()
    want[1:3, 2:6] = 0
    same(T.erase(img, 1, 2, 2, 4, 0), want)
    assert (levels(T.RandomErasing(1, (1 / 3, 1 / 3), (1, 1))(img)) == 0).sum() == 4 * 4 * 3
    noisy = T.RandomErasing(1, (1 / 3, 1 / 3), (1, 1), "random")(img)
    assert (abs(levels(noisy) - PIXELS) > 0.01).any(2).sum() == 4 * 4
    same(img, PIXELS)
    assert T.erase(img, 1, 2, 2, 4, 0, inplace=True) is img
    same(img, want)


def test_random_crops(img):
    whole = padded([(1, 1), (1, 1)])
    windows = {whole[i : i + 7, j : j + 9].tobytes() for i in (0, 1) for j in (0, 1)}
    drawn = [levels(T.RandomCrop((7, 9), 1)(img)).round().astype("uint8") for _ in range(30)]
    assert {crop.tobytes() for crop in drawn} == windows
    assert levels(T.RandomCrop(9, pad_if_needed=True)(img)).shape == (9, 9, 3)
    same(T.RandomResizedCrop(6, (2, 3), (1, 1))(img), PIXELS[:, 1:7])


def test_conversions():
    for img in (PIXELS, Image.fromarray(PIXELS)):
        np.testing.assert_allclose(T.ToTensor("HWC")(img), PIXELS / 255, 1e-6)
        np.testing.assert_array_equal(T.Transpose()(img), PIXELS.transpose(2, 0, 1), strict=True)
        got = T.normalize(img, [1, 2, 3], [2, 4, 8], "HWC", to_rgb=True)
        np.testing.assert_array_equal(got, (PIXELS[..., ::-1] - [1.0, 2, 3]) / [2, 4, 8])
    same(T.Compose([T.ToTensor(), T.Normalize(0.5, 2)])(PIXELS), (PIXELS - 127.5) / 2)
    assert T.Normalize([1], [2])(Image.fromarray(PIXELS[..., 0])).shape == (1, 6, 8)


def test_a_palette_survives():
    img = Image.fromarray(PIXELS).convert("P")
    same(
        T.pad(img, 1, padding_mode="edge").convert("RGB").crop((1, 1, 9, 7)),
        levels(img.convert("RGB")),
    )


@pytest.mark.parametrize(
    "transform",
    [T.Resize(4), T.Pad(1), T.CenterCrop(3), T.RandomRotation((9, 9)), T.ContrastTransform((2, 2))],
)
def test_batches_and_bytes(transform):
    x = T.to_tensor(PIXELS)
    same(transform(paddle.stack([x * 0, x]))[1], levels(transform(x)))
    result = transform(paddle.to_tensor(PIXELS.transpose(2, 0, 1)))
    assert result.dtype == paddle.uint8
    same(result.astype("float32") / 255, levels(transform(x)), 1.01)


def test_keys():
    class Move(T.BaseTransform):
        def _get_params(self, inputs):
            return inputs[0].shape[1]

        def _apply_image(self, img):
            return img[:, 1:]

        def _apply_boxes(self, boxes):
            return boxes + self.params

    moved, boxes, label = Move(("image", "boxes"))((PIXELS, 1, "cat"))
    assert (moved.shape, boxes, label) == ((6, 7, 3), 9, "cat")
    with pytest.raises(NotImplementedError, match="'mask'"):
        Move(("image", "mask"))((PIXELS, PIXELS))


def test_a_program_draws_at_each_run():
    steps = [T.Resize(7), T.Pad(1, 0, "reflect"), T.CenterCrop(8), T.RandomHorizontalFlip()]
    steps = T.Compose(
        [*steps, T.RandomCrop(5), T.RandomRotation(40, expand=True), T.Normalize(1, 2)]
    )
    x = T.to_tensor(PIXELS)
    with program() as main:
        result = steps(paddle.static.data("x", [3, -1, -1]))
    for seed in range(4):
        random.seed(seed)
        (got,) = paddle.static.Executor().run(main, {"x": x.numpy()}, [result])
        random.seed(seed)
        np.testing.assert_allclose(got, steps(x).numpy(), atol=1e-6)


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic", "area", "lanczos"])
def test_arrays_are_resampled_alike_without_opencv(mode, monkeypatch):
    pytest.importorskip("cv2")

    def results():
        sizes = (4, 5), (11, 7), (9, 13)
        return [T.resize(PIXELS, size, mode) for size in sizes] + [T.rotate(PIXELS, 33, mode)]

    wanted = results()
    monkeypatch.setattr(image, "opencv", lambda: None)
    for got, want in zip(results(), wanted):
        same(got, want, 6 if mode == "lanczos" else 1)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: T.hflip([x]), TypeError),
        (lambda x: T.resize(x, 2.5), TypeError),
        (lambda x: T.resize(x, 2, "smooth"), KeyError),
        (lambda x: T.pad(x, (1, 2, 3)), ValueError),
        (lambda x: T.pad(x, 1, (1, 2)), ValueError),
        (lambda x: T.affine(x, 0, (0, 0), 0, 0), ValueError),
        (lambda x: T.adjust_hue(x, 0.7), ValueError),
        (lambda x: T.to_grayscale(x, 2), ValueError),
        (lambda x: T.RandomCrop(9)(x), ValueError),
        (lambda x: T.RandomHorizontalFlip(2), AssertionError),
        (lambda x: T.BrightnessTransform(-1), ValueError),
        (lambda x: T.RandomRotation([1]), ValueError),
        (lambda x: T.RandomErasing(scale=(0, 2)), AssertionError),
    ],
)
def test_errors_name_the_transform(img, call, error):
    with pytest.raises(error, match=f"^{call.__code__.co_names[1]}: "):
        call(img)

import gzip
import io
import os
import pickle
import struct

import numpy as np
import pytest
import scipy.io
from PIL import Image

import paddle
from loopback import md5, serving, tar_of
from paddle.vision import datasets

PIXELS = np.random.default_rng(0).integers(0, 256, (3, 32, 32, 3), np.uint8)


def idx(array):
    header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
    return gzip.compress(header + array.astype("uint8").tobytes())


def png(array):
    buffer = io.BytesIO()
    Image.fromarray(array).save(buffer, "PNG")
    return buffer.getvalue()


@pytest.fixture
def write(tmp_path):
    def write(name, data):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
        return str(tmp_path / name)

    return write


def check(make, images, labels):
    """Both backends give these items, the transform sees the images, and the set pickles."""
    for backend in ("pil", "cv2"):
        dataset = pickle.loads(pickle.dumps(make(backend=backend, download=False)))
        assert len(dataset) == len(labels)
        for (image, label), want, want_label in zip(dataset, images, labels, strict=True):
            assert isinstance(image, Image.Image) if backend == "pil" else image.dtype == "float32"
            np.testing.assert_array_equal(image, want)
            assert np.array(label).tolist() == want_label
        flipped = make(backend=backend, download=False, transform=lambda x: np.array(x)[::-1])
        np.testing.assert_array_equal(flipped[0][0], images[0][::-1])


@pytest.mark.parametrize("kind", [datasets.MNIST, datasets.FashionMNIST])
def test_mnist(write, kind):
    images = PIXELS[:, :28, :28, 0]
    files = write("images", idx(images)), write("labels", idx(np.array([4, 0, 9])))
    check(lambda **options: kind(*files, **options), images, [[4], [0], [9]])
    for other in (write("short", idx(images)[:-30]), files[1], write("few", idx(images[:2]))):
        with pytest.raises(ValueError, match=f"^{kind.__name__}: "):
            kind(other, files[1], download=False)


def test_a_dataset_is_downloaded_once(tmp_path, monkeypatch):
    images, labels = idx(PIXELS[:, :28, :28, 0]), idx(np.array([4, 0, 9]))
    monkeypatch.setattr(datasets._published, "DATA_HOME", str(tmp_path))
    files = {"t10k-images-idx3-ubyte.gz": images, "t10k-labels-idx1-ubyte.gz": labels}
    with serving(files) as server:

        class Local(datasets.MNIST):
            URL_PREFIX, TEST_IMAGE_MD5, TEST_LABEL_MD5 = server.url, md5(images), md5(labels)

        assert [Local(mode="test")[2][1].item() for _ in range(2)] == [9, 9]
    assert server.requests == sorted(os.listdir(tmp_path / "mnist")) == list(files)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_cifar(write, protocol):
    def batch(rows, key, labels):
        planes = PIXELS[rows].transpose(0, 3, 1, 2).reshape(-1, 3072)
        return pickle.dumps({b"data": planes, key: labels, b"batch_label": b""}, protocol)

    parts = {
        "c/data_batch_2": batch([2], b"labels", [np.int64(7)]),
        "c/data_batch_1": batch([0, 1], b"labels", [5, 6]),
        "c/test_batch": batch([1], b"labels", np.array([8])),
    }
    ten = write("ten", tar_of(parts))
    hundred = write("hundred", tar_of({"c/train": batch([2], b"fine_labels", [99])}))
    check(lambda **options: datasets.Cifar10(ten, **options), PIXELS, [5, 6, 7])
    check(lambda **options: datasets.Cifar10(ten, "test", **options), PIXELS[1:2], [8])
    check(lambda **options: datasets.Cifar100(hundred, **options), PIXELS[2:], [99])


def test_cifar_runs_no_code(write, tmp_path):
    class Folder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    path = write("ten", tar_of({"data_batch_1": pickle.dumps(Folder())}))
    with pytest.raises(ValueError, match=r"asks to run \w+\.mkdir"):
        datasets.Cifar10(path, download=False)
    assert not (tmp_path / "made").exists()


def test_flowers(write, tmp_path):
    photos = write(
        "photos", tar_of({f"jpg/image_0000{i + 1}.jpg": png(PIXELS[i]) for i in range(3)})
    )
    labels, sets = tmp_path / "labels.mat", tmp_path / "sets.mat"
    scipy.io.savemat(labels, {"labels": [[7, 8, 102]]})
    scipy.io.savemat(sets, {"tstid": [[3, 1]], "trnid": [[2]], "valid": [[4]]})
    files = photos, labels, sets
    check(lambda **options: datasets.Flowers(*files, **options), PIXELS[[2, 0]], [[102], [7]])
    check(lambda **options: datasets.Flowers(*files, "test", **options), PIXELS[[1]], [[8]])
    with pytest.raises(ValueError, match="image_00004"):
        datasets.Flowers(*files, "valid", download=False)


def test_voc(write):
    classes = PIXELS[0, ..., 0] % 21
    parts = {
        "ImageSets/Segmentation/val.txt": b"a\n",
        "JPEGImages/a.jpg": png(PIXELS[0]),
        "SegmentationClass/a.png": png(classes),
    }
    path = write("voc", tar_of({f"VOCdevkit/VOC2012/{name}": data for name, data in parts.items()}))
    check(
        lambda **options: datasets.VOC2012(path, "valid", **options), PIXELS[:1], [classes.tolist()]
    )


@pytest.mark.parametrize("name", ["MNIST", "Cifar10", "Flowers", "VOC2012"])
def test_bad_arguments(name):
    for options, error, word in [
        ({}, AssertionError, "download=True"),
        ({"mode": "all"}, AssertionError, "mode"),
        ({"backend": "tensor"}, ValueError, "backend"),
    ]:
        with pytest.raises(error, match=f"^{name}: .*{word}"):
            getattr(datasets, name)(download=False, **options)


def test_folders(write, tmp_path):
    paths = [write(n, png(p)) for n, p in zip(["0.png", "ant/1.PNG", "bee/old/2.png"], PIXELS)]
    note = write("bee/note.txt", b"buzz")
    classes = datasets.DatasetFolder(str(tmp_path), transform=np.array)
    assert (classes.class_to_idx, classes.targets) == ({"ant": 0, "bee": 1}, [0, 1])
    np.testing.assert_array_equal([image for image, _ in classes], PIXELS[1:])
    plain = datasets.ImageFolder(str(tmp_path))
    assert plain.samples == paths
    np.testing.assert_array_equal([image for (image,) in plain], PIXELS)
    for choice in ({"extensions": [".txt"]}, {"is_valid_file": lambda path: path == note}):
        assert list(datasets.DatasetFolder(tmp_path, os.path.getsize, **choice)) == [(4, 1)]
    with pytest.raises(RuntimeError, match="no sample"):
        datasets.DatasetFolder(tmp_path / "ant")


def test_image_backends(write, tmp_path):
    vision, path = paddle.vision, write("a.png", png(PIXELS[0]))
    with vision.image_load(path) as image:
        np.testing.assert_array_equal(image, PIXELS[0])
    np.testing.assert_array_equal(vision.image_load(path, "tensor"), PIXELS[0].transpose(2, 0, 1))
    try:
        vision.set_image_backend("cv2")
        assert vision.get_image_backend() == "cv2"
        np.testing.assert_array_equal(vision.image_load(path), PIXELS[0, ..., ::-1])
        np.testing.assert_array_equal(datasets.ImageFolder(tmp_path)[0][0], PIXELS[0], strict=True)
    finally:
        vision.set_image_backend("pil")
    with pytest.raises(ValueError, match="backend"):
        vision.set_image_backend("png")

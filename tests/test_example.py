"""examples/train_digits.py learns, and turns bad data into a clear message."""

import gzip
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SCRIPT = Path(__file__).parents[1] / "examples" / "train_digits.py"
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"


def train(*arguments):
    """The accuracy that the script reports, in percent."""
    command = [sys.executable, "-W", "error::RuntimeWarning", SCRIPT, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    assert "training: 100%" in result.stderr
    return float(re.search(r"held-out images: ([\d.]+)%", result.stdout)[1])


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


@pytest.fixture
def folder(tmp_path):
    """Noisy 3x4 images whose label is their bright row. The test set is gzipped."""
    rng = np.random.default_rng(0)
    for part, count, suffix, pack in [
        ("train", 200, "", bytes),
        ("t10k", 50, ".gz", gzip.compress),
    ]:
        labels = rng.integers(0, 3, count, dtype="uint8")
        images = rng.integers(0, 100, (count, 3, 4), dtype="uint8")
        images[np.arange(count), labels] += 150
        (tmp_path / f"{part}-images-idx3-ubyte{suffix}").write_bytes(pack(idx(images)))
        (tmp_path / f"{part}-labels-idx1-ubyte{suffix}").write_bytes(pack(idx(labels)))
    return tmp_path


def test_learns_the_bundled_digits():
    assert train() >= 95


def test_learns_from_idx_files(folder):
    assert train("--data", folder, "--epochs", "10") == 100


@pytest.mark.slow
@pytest.mark.skipif(not FASHION_MNIST.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_learns_fashion_mnist():
    assert train("--data", FASHION_MNIST) >= 85


def test_is_an_ordinary_paddle_program():
    assert "oarlock" not in SCRIPT.read_text().lower()


@pytest.mark.parametrize(
    "name, damage, complaint",
    [
        (IMAGES, None, "holds neither"),
        (IMAGES, lambda _: b"", "is not an IDX file"),
        (IMAGES, lambda _: b"<html>Not found</html>", "is not an IDX file"),
        (IMAGES, lambda good: good[:-1], r"declares shape \[200, 3, 4\] but holds 2399"),
        (IMAGES, lambda good: good[:4] + b"\xff" * 12, "declares shape"),
        (IMAGES, lambda good: gzip.compress(good)[:-20], "cannot read"),
        (IMAGES, lambda good: gzip.compress(good)[:10] + b"\xff" * 40, "cannot read"),
        (IMAGES, lambda _: idx(np.zeros((0, 3, 4), "uint8")), "is empty"),
        (IMAGES, lambda _: idx(np.zeros((200, 5, 5), "uint8")), "differ in size"),
        (LABELS, lambda _: idx(np.zeros(7, "uint8")), "200 images but 7 labels"),
    ],
)
def test_bad_data_ends_with_a_message(folder, monkeypatch, name, damage, complaint):
    path = folder / name
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    monkeypatch.setattr(sys, "argv", [str(SCRIPT), "--data", str(folder)])
    with pytest.raises(SystemExit, match=complaint):
        runpy.run_path(str(SCRIPT), run_name="__main__")

"""Train a small image classifier under `paddle.jit.to_static` and report its held-out accuracy.

By default it learns the 8x8 handwritten digits that scikit-learn ships (E. Alpaydin and
C. Kaynak, UCI Machine Learning Repository). With `--data DIR` it reads the four IDX files of
MNIST or of Zalando Research's Fashion-MNIST instead.
"""

import argparse
import gzip
import math
import sys
import time
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

import paddle

BATCH_SIZE = 128
# Unless told otherwise, train for at least this many steps and this many epochs.
MIN_STEPS = 300
MIN_EPOCHS = 4


class DataError(Exception):
    """The data cannot be read, or is not what it should be."""


class Split(NamedTuple):
    images: np.ndarray  # float32, a row of pixels for each image
    labels: np.ndarray  # int64


def load_bundled_digits() -> tuple[Split, Split]:
    """scikit-learn's 1,797 digits, with a random fifth held out."""
    try:
        from sklearn.datasets import load_digits
    except ImportError:
        raise DataError("install scikit-learn for its digits, or pass --data DIR") from None
    pixels, labels = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(labels))
    test, train = (
        Split((pixels[rows] / 16).astype("float32"), labels[rows].astype("int64"))
        for rows in np.split(order, [len(order) // 5])
    )
    return train, test


def read_idx(folder: Path, stem: str, rank: int) -> np.ndarray:
    """The array of unsigned bytes in the IDX file `stem` or `stem.gz`."""
    path = next((p for p in (folder / stem, folder / f"{stem}.gz") if p.is_file()), None)
    if path is None:
        raise DataError(f"{folder} holds neither {stem} nor {stem}.gz")
    try:
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"cannot read {path}: {error}") from None
    start = 4 + 4 * rank
    if len(content) < start or content[:4] != bytes([0, 0, 8, rank]):
        raise DataError(f"{path} is not an IDX file of unsigned bytes with {rank} axes")
    shape = np.frombuffer(content, ">u4", rank, offset=4).tolist()
    if len(content) - start != math.prod(shape):
        raise DataError(f"{path} declares shape {shape} but holds {len(content) - start} values")
    if 0 in shape:
        raise DataError(f"{path} is empty: its shape is {shape}")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


def load_idx_folder(folder: Path) -> tuple[Split, Split]:
    """The training and test sets under MNIST's file names."""
    splits = []
    for part in ("train", "t10k"):
        images = read_idx(folder, f"{part}-images-idx3-ubyte", 3)
        labels = read_idx(folder, f"{part}-labels-idx1-ubyte", 1)
        if len(images) != len(labels):
            raise DataError(f"{folder}: {part} has {len(images)} images but {len(labels)} labels")
        rows = images.reshape(len(images), -1) / np.float32(255)
        splits.append(Split(rows, labels.astype("int64")))
    train, test = splits
    if train.images.shape[1] != test.images.shape[1]:
        sizes = f"{train.images.shape[1]} and {test.images.shape[1]}"
        raise DataError(f"{folder}: training and test images differ in size: {sizes} pixels")
    return train, test


def centre(train: Split, test: Split) -> tuple[Split, Split]:
    """Subtract the mean training image, which speeds up learning."""
    mean = train.images.mean(axis=0)
    return Split(train.images - mean, train.labels), Split(test.images - mean, test.labels)


def build_model(pixels: int, classes: int) -> paddle.nn.Layer:
    return paddle.nn.Sequential(
        paddle.nn.Linear(pixels, 256),
        paddle.nn.LayerNorm(256),
        paddle.nn.GELU(),
        paddle.nn.Linear(256, 128),
        paddle.nn.ReLU(),
        paddle.nn.Linear(128, classes),
    )


def fit(model: paddle.nn.Layer, data: Split, epochs: int, rng: np.random.Generator) -> None:
    optimizer = paddle.optimizer.Adam(learning_rate=1e-3, parameters=model.parameters())
    starts = range(0, len(data.labels), BATCH_SIZE)
    model.train()
    with tqdm(total=epochs * len(starts), desc="training", unit="step") as progress:
        for epoch in range(1, epochs + 1):
            order = rng.permutation(len(data.labels))
            for start in starts:
                rows = order[start : start + BATCH_SIZE]
                logits = model(paddle.to_tensor(data.images[rows]))
                labels = paddle.to_tensor(data.labels[rows])
                loss = paddle.nn.functional.cross_entropy(logits, labels)
                loss.backward()
                optimizer.step()
                optimizer.clear_grad()
                progress.set_postfix(epoch=epoch, loss=f"{loss.item():.3f}", refresh=False)
                progress.update()


def accuracy(model: paddle.nn.Layer, data: Split) -> float:
    model.eval()
    with paddle.no_grad():
        logits = model(paddle.to_tensor(data.images))
    return float(np.mean(logits.numpy().argmax(axis=1) == data.labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", help="IDX files, gzipped or not")
    parser.add_argument("--epochs", type=int, help="passes over the data (default: by its size)")
    parser.add_argument("--seed", type=int, default=0, help="for the weights and the batches")
    options = parser.parse_args()
    if options.epochs is not None and options.epochs < 1:
        parser.error(f"--epochs must be at least 1, not {options.epochs}")
    if options.seed < 0:
        parser.error(f"--seed must be at least 0, not {options.seed}")
    try:
        train, test = load_idx_folder(options.data) if options.data else load_bundled_digits()
    except DataError as error:
        sys.exit(f"{parser.prog}: {error}")

    train, test = centre(train, test)
    count, pixels = train.images.shape
    classes = int(max(train.labels.max(), test.labels.max())) + 1
    steps_per_epoch = math.ceil(count / BATCH_SIZE)
    epochs = options.epochs or max(MIN_EPOCHS, math.ceil(MIN_STEPS / steps_per_epoch))
    print(f"{count} training images of {pixels} pixels in {classes} classes", flush=True)

    paddle.seed(options.seed)
    model = paddle.jit.to_static(build_model(pixels, classes))
    started = time.perf_counter()
    fit(model, train, epochs, np.random.default_rng(options.seed))
    print(f"trained for {epochs} epochs in {time.perf_counter() - started:.1f} s")
    print(f"accuracy on {len(test.labels)} held-out images: {accuracy(model, test):.2%}")


if __name__ == "__main__":
    main()

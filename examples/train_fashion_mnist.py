"""Train a convolutional network on Zalando Research's Fashion-MNIST with `paddle.Model`.

It reports the accuracy on the 10,000 test images, and plots the curves with matplotlib.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from train_digits import DataError, Split, load_idx_folder

import paddle
from paddle import nn

BATCH_SIZE = 128
DEBIAN_DATA = Path("/usr/share/datasets/fashion-mnist")  # of the package dataset-fashion-mnist


def as_dataset(split: Split) -> paddle.io.Dataset:
    images = split.images.reshape(-1, 1, 28, 28)
    return paddle.io.TensorDataset([paddle.to_tensor(images), paddle.to_tensor(split.labels)])


def build_network() -> nn.Layer:
    def block(inputs: int, outputs: int) -> list[nn.Layer]:
        convolution = nn.Conv2D(inputs, outputs, 3, padding=1, bias_attr=False)
        return [convolution, nn.BatchNorm2D(outputs), nn.ReLU(), nn.MaxPool2D(2)]

    head = [nn.Linear(64 * 7 * 7, 128), nn.ReLU(), nn.Dropout(0.25), nn.Linear(128, 10)]
    return nn.Sequential(*block(1, 32), *block(32, 64), nn.Flatten(), *head)


class Curves(paddle.callbacks.Callback):
    """Keeps the loss of each batch, and the accuracies of each epoch."""

    def __init__(self) -> None:
        super().__init__()
        self.losses: list[float] = []
        self.accuracies: dict[str, list[float]] = {"training": [], "test": []}

    def on_train_batch_end(self, step: int, logs: dict) -> None:
        self.losses.append(logs["loss"][0])

    def on_epoch_end(self, epoch: int, logs: dict) -> None:
        self.accuracies["training"].append(logs["acc"])

    def on_eval_end(self, logs: dict) -> None:
        self.accuracies["test"].append(logs["acc"])

    def plot(self, path: Path) -> None:
        figure = Figure(figsize=(9, 3.5), layout="constrained")
        left, right = figure.subplots(1, 2)
        left.plot(self.losses, linewidth=0.5)
        left.set(xlabel="batch", ylabel="training loss", yscale="log")
        for name, values in self.accuracies.items():
            epochs = range(1, len(values) + 1)
            right.plot(epochs, 100 * np.array(values), marker="o", label=name)
        right.set(xlabel="epoch", ylabel="accuracy (%)", xticks=epochs)
        right.legend()
        figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEBIAN_DATA, metavar="DIR", help="IDX files")
    parser.add_argument("--epochs", type=int, default=4, help="passes over the data")
    parser.add_argument("--images", type=int, help="use only so many of each set")
    parser.add_argument("--plot", type=Path, default=Path("fashion_mnist.png"), metavar="FILE")
    options = parser.parse_args()
    if options.epochs < 1 or (options.images is not None and options.images < 1):
        parser.error("--epochs and --images must be at least 1")
    try:
        splits = load_idx_folder(options.data)
    except DataError as error:
        sys.exit(f"{parser.prog}: {error}")
    train, test = (as_dataset(Split(*(x[: options.images] for x in split))) for split in splits)

    paddle.seed(0)
    model, curves = paddle.Model(build_network()), Curves()
    steps = options.epochs * -(-len(train) // BATCH_SIZE)
    schedule = paddle.optimizer.lr.CosineAnnealingDecay(2e-3, steps)
    optimizer = paddle.optimizer.Adam(schedule, parameters=model.parameters())
    model.prepare(optimizer, nn.CrossEntropyLoss(), paddle.metric.Accuracy())
    started = time.perf_counter()
    model.fit(train, test, BATCH_SIZE, options.epochs, verbose=1, callbacks=curves)
    print(f"trained for {options.epochs} epochs in {time.perf_counter() - started:.1f} s")
    print(f"accuracy on {len(test)} test images: {curves.accuracies['test'][-1]:.2%}")
    curves.plot(options.plot)
    print(f"wrote {options.plot}")


if __name__ == "__main__":
    main()

"""What the rows of the losses share."""

import numpy as np

from operators.table import Row, T

REDUCTIONS = ("mean", "sum", "none")


def reduce(losses, reduction):
    return {"mean": np.mean, "sum": np.sum, "none": np.asarray}[reduction](losses)


def loss(name, reference, cases, **row):
    return Row(f"nn.functional.{name}", reference, cases, kinds="f", **row)


def labels(*shape, low=0, high="n", dtype="int64"):
    return T(*shape, low=low, high=high, dtype=dtype)


def shares(*shape):
    return T(*shape, low=0.05, high=0.95)

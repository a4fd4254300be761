"""Small exported models: those that PaddlePaddle wrote, and programs made by hand."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oarlock.core import dtypes
from oarlock.formats import pir_writer
from oarlock.formats.model import Model, Operation, Value

FOLDER = Path(__file__).parents[1] / "files" / "exported"
NAMES = sorted(path.stem for path in FOLDER.glob("*.npz"))
"""Classes of interop/exported_networks.py, with the release of PaddlePaddle that exported each."""


class Sample(NamedTuple):
    program: bytes
    parameters: bytes
    input: np.ndarray
    outputs: list[np.ndarray]

    def write(self, folder):
        """Returns the prefix."""
        (folder / "model.json").write_bytes(self.program)
        (folder / "model.pdiparams").write_bytes(self.parameters)
        return str(folder / "model")

    def check(self, outputs):
        for ours, theirs in zip(outputs, self.outputs, strict=True):
            np.testing.assert_allclose(np.asarray(ours), theirs, 1e-4, 1e-5, strict=True)


def sample(name):
    (path,) = FOLDER.glob(f"{name}*npz")
    with np.load(path) as arrays:
        outputs = [arrays[key] for key in arrays if key.startswith("output")]
        files = arrays["program"].tobytes(), arrays["parameters"].tobytes()
        return Sample(*files, arrays["input"], outputs)


class Builder:
    """A program from the input `x`."""

    def __init__(self, *shape):
        self.x = Value(shape, dtypes.float32)
        self.model, self.arrays = Model({"x": self.x}), {}

    def parameter(self, name, array):
        self.arrays[name] = array
        return self.model.parameters.setdefault(name, Value(array.shape, dtypes.of(array.dtype)))

    def add(self, name, *operands, into=None, blocks=(), **attributes):
        result = Value(self.x.shape, self.x.dtype)
        operation = Operation(name, list(operands), [result], attributes, list(blocks))
        (into or self.model).operations.append(operation)
        return result

    def files(self, output):
        self.model.outputs = {"y": output}
        parameters = io.BytesIO()
        pir_writer.write_parameters(parameters, self.arrays)
        return pir_writer.program_bytes(self.model), parameters.getvalue()

"""The docs list the primitives that a GPU's tensors pass through the host for."""

import importlib
import pkgutil
import re
from pathlib import Path

import oarlock
import paddle
from oarlock.core.primitive import Primitive
from oarlock.cuda import complexes, libraries

PAGE = Path(__file__).parents[2] / "docs/gpu-host.md"
# These give constants and states, or are the copy between devices itself.
NO_WORK = {"draw", "learning_rate", "literal", "stream_position", "transfer"}


def primitives():
    return [
        value
        for package in (oarlock, paddle)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        if not module.name.startswith(("oarlock.cpu", "paddle.onnx")) and "__" not in module.name
        for value in vars(importlib.import_module(module.name)).values()
        if issubclass(type(value), Primitive)
    ]


def test_the_docs_list_them_all():
    unfused = {one.name for one in primitives() if not (one.role or one.portable)} - NO_WORK
    on_host = unfused - {*libraries.KERNELS, *libraries.ROUTINES, *complexes.KERNELS}
    table = PAGE.read_text().partition("\n## By primitive")[2].partition("\n## ")[0]
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"\|([^|\n]*)\|$", table, re.M)))
    assert sorted(listed) == sorted(on_host)

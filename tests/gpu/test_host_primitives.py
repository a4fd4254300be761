"""The docs list the primitives that a GPU's tensors pass through the host for."""

import gc
import importlib
import pkgutil
import re
from pathlib import Path

import oarlock.primitives
import paddle
from oarlock.core.primitive import Primitive
from oarlock.cuda import complexes, libraries

PAGE = Path(__file__).parents[2] / "docs/gpu-host.md"
# These take no elements, or none of a GPU's: they give constants, sizes and states.
WITHOUT_OPERANDS = {"draw", "learning_rate", "literal", "stream_position", "transfer"}


def test_the_docs_list_them_all():
    for package in (oarlock.primitives, paddle):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
    found = [one for one in gc.get_objects() if issubclass(type(one), Primitive)]
    own = [one for one in found if not getattr(one.kernel, "__module__", "").startswith("test")]
    unfused = {one.name for one in own if not (one.role or one.portable)} - WITHOUT_OPERANDS
    on_host = unfused - {*libraries.KERNELS, *libraries.ROUTINES, *complexes.KERNELS}
    table = PAGE.read_text().partition("\n## By primitive")[2].partition("\n## ")[0]
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"\|([^|\n]*)\|$", table, re.M)))
    assert sorted(listed) == sorted(on_host)

"""Export networks with random weights: `python -m tests.ocr.export FOLDER [NAME...]`.

It needs PaddlePaddle and paddlex. Each network goes to FOLDER/NAME, unless that exists.
"""

import os
import sys
import tempfile
from pathlib import Path

os.environ["PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"] = "True"

import yaml

import paddle

from .networks import BUILDERS


def export(name, folder):
    with paddle.no_grad():
        network = BUILDERS[name]()
    network.layer.eval()
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, name)
        static = paddle.jit.to_static(network.layer, network.inputs, full_graph=True)
        paddle.jit.save(static, str(draft / "inference"))
        described = {"Global": {"model_name": name}, **network.settings}
        (draft / "inference.yml").write_text(yaml.safe_dump(described, allow_unicode=True), "utf-8")
        draft.rename(folder)


def main(root, *names):
    if "oarlock" in sys.modules:
        sys.exit("the networks must be exported by PaddlePaddle, but this paddle is Oarlock's")
    if unknown := set(names) - BUILDERS.keys():
        sys.exit(f"no network is named {sorted(unknown)}; there are {list(BUILDERS)}")
    Path(root).mkdir(parents=True, exist_ok=True)
    for name in names or BUILDERS:
        if not Path(root, name).exists():
            export(name, Path(root, name))
            print("exported", name, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Convert exported models with paddle2onnx: `python -m benchmarks.serving.to_onnx FOLDER...`."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import paddle2onnx


def _narrow_scales(node: dict[str, Any]) -> dict[str, Any]:
    """paddle2onnx 2.1 takes an interpolation's scales as float32; Paddle 3.3 writes float64."""
    if node.get("N") == "scale" and isinstance(items := node["AT"].get("D"), list):
        for item in items:
            item["#"] = item["#"].replace("f64", "f32")
    return node


def convert(folder: Path) -> None:
    program = json.loads((folder / "inference.json").read_text(), object_hook=_narrow_scales)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        source, draft = Path(scratch, "inference.json"), Path(scratch, "model.onnx")
        source.write_text(json.dumps(program))
        parameters = str(folder / "inference.pdiparams")
        paddle2onnx.export(str(source), parameters, str(draft), 17, optimize_tool="None")
        draft.rename(folder / "converted.onnx")


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        if not (folder / "converted.onnx").exists():
            convert(folder)

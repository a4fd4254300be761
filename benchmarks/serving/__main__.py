"""Time exported models and PaddleOCR on Oarlock and its peers, and print Markdown tables."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.libraries import PADDLE
from benchmarks.processes import BenchmarkError, Launcher, core_count
from benchmarks.serving import latency, pipeline
from benchmarks.serving.models import DETECTOR, MODELS, RECOGNISER
from benchmarks.serving.worker import ENGINES, ONEDNN, ONNX_RUNTIME

STUDIES = "startup", "memory"
PEERS = {"plain": PADDLE, "onednn": ONEDNN, "onnxruntime": ONNX_RUNTIME}


def _python(name: str) -> str:
    if not (path := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"cannot run {name}")
    return os.path.abspath(path)


def _count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parse() -> argparse.Namespace:
    known = [*MODELS, *STUDIES]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.serving", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"run only names that hold this, of {known}")
    add("--peer-python", type=_python, required=True, help="has the peers, paddleocr, paddle2onnx")
    add("--ocr-python", type=_python, help="has paddleocr and no PaddlePaddle; for the studies")
    add("--models", type=Path, default="build/models", help="where missing models are exported")
    add("--threads", type=_count, default=core_count(), help="default: %(default)s")
    add("--rounds", type=_count, default=5, help="default: %(default)s")
    add("--images", type=_count, default=2000, help="for memory; default: %(default)s")
    add("--peer-images", type=_count, help="fewer for PaddlePaddle, which takes seconds for each")
    add("--without", action="append", default=[], choices=PEERS, help="leave out of the models")
    options = parser.parse_args()
    for part in options.names:
        if not any(part in name for name in known):
            parser.error(f"no name holds {part!r}")
    options.names = [name for name in known if any(p in name for p in options.names or [""])]
    if set(STUDIES) & set(options.names) and not options.ocr_python:
        parser.error(f"{' and '.join(STUDIES)} need --ocr-python")
    return options


def _on_peer(launcher: Launcher, *words: object) -> None:
    done = subprocess.run(**launcher._command(PADDLE, *map(str, words)), capture_output=True)
    if done.returncode:
        raise BenchmarkError(f"{words[0]} failed:\n{done.stderr[-3000:]}")


def _reports(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    launcher = Launcher(options.peer_python, options.threads, scratch / "compiled")
    root = options.models.resolve()
    timed = [name for name in options.names if name in MODELS]
    needed = {*timed, *([DETECTOR, RECOGNISER] if timed != options.names else [])}
    if missing := [name for name in needed if not (root / name).exists()]:
        _on_peer(launcher, "tests.ocr.export", root, *missing)
    if folders := [root / name for name in timed]:
        left_out = {PEERS[name] for name in options.without}
        engines = [engine for engine in ENGINES if engine not in left_out]
        if ONNX_RUNTIME in engines and not all((f / "converted.onnx").exists() for f in folders):
            _on_peer(launcher, "benchmarks.serving.to_onnx", *folders)
        yield latency.report(launcher, folders, engines, scratch, options.rounds)
    sessions = pipeline.Sessions(launcher, options.ocr_python, root)
    if "startup" in options.names:
        yield pipeline.startup(sessions, options.rounds)
    if "memory" in options.names:
        yield pipeline.memory(sessions, options.images, options.peer_images or options.images)


def main() -> None:
    options = _parse()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for report in _reports(options, Path(scratch)):
                print(report, end="\n\n", flush=True)
        except BenchmarkError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()

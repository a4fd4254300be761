"""A process that runs PaddleOCR: `python -m benchmarks.serving.session LIBRARY MODELS IMAGES`.

It prints a line of JSON after each image. The first page is fixed, and the rest have random sizes.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from tests.ocr import pages, pipeline

from benchmarks.libraries import OARLOCK
from benchmarks.serving.models import DETECTOR, RECOGNISER

SIDES = 160, 960
MOST_LINES = 12


def memory(kind: str) -> int:
    with open("/proc/self/status") as status:
        return next(1024 * int(line.split()[1]) for line in status if line.startswith(kind))


def main(library: str, models: str, images: str) -> None:
    if library == OARLOCK:
        from oarlock.cpu import jit
    ocr = pipeline.build(Path(models), library == OARLOCK, DETECTOR, RECOGNISER)
    random = np.random.default_rng(0)
    for seed in range(int(images)):
        height, width = random.integers(*SIDES, 2).tolist() if seed else (480, 640)
        (result,) = ocr.predict(pages.draw(seed, height, width, MOST_LINES)[0])
        figures = {
            "time": time.time(),
            "texts": result["rec_texts"],
            "memory": memory("VmRSS"),
            "peak": memory("VmHWM"),
            "kernels": len(jit._loaded) if library == OARLOCK else 0,
        }
        print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

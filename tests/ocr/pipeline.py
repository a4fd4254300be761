"""The paddleocr package on local models: `python -m tests.ocr.pipeline REQUEST RESULT`, in JSON."""

import json
import os
import sys
from pathlib import Path

from PIL import Image

STAGES = {
    "doc_orientation_classify": "PP-LCNet_x1_0_doc_ori",
    "doc_unwarping": "UVDoc",
    "textline_orientation": "PP-LCNet_x1_0_textline_ori",
}


def _stay_offline(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise PermissionError(f"PaddleOCR must work from local folders, but it called {event}")


def check_library(on_oarlock):
    """Refuses an impostor, since both libraries import as `paddle`."""
    paddle = sys.modules["paddle"]
    is_native = any(Path(paddle.__file__).parent.glob("base/libpaddle*"))
    found = "oarlock" in sys.modules, not is_native, paddle.__version__
    if found != (on_oarlock, on_oarlock, "3.3.1"):
        raise RuntimeError(f"{paddle.__file__} is not {'Oarlock' if on_oarlock else 'Paddle'}")


def build(models, on_oarlock, detector, recogniser, stages=(), **options):
    """Oarlock gets the default engine settings.

    PaddlePaddle goes without oneDNN, which fails on the detectors, and with no more threads than
    OMP_NUM_THREADS: the default of 10 slows it down greatly where there are fewer cores.
    """
    os.environ["PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"] = "True"
    sys.addaudithook(_stay_offline)
    from paddleocr import PaddleOCR

    options |= {f"use_{stage}": stage in stages for stage in STAGES}
    chosen = {"text_detection": detector, "text_recognition": recogniser}
    for stage, name in (chosen | {stage: STAGES[stage] for stage in stages}).items():
        options |= {f"{stage}_model_name": name, f"{stage}_model_dir": str(models / name)}
    if not on_oarlock:
        threads = int(os.environ.get("OMP_NUM_THREADS", 1))
        options |= {"enable_mkldnn": False, "cpu_threads": threads}
    ocr = PaddleOCR(**options)
    check_library(on_oarlock)
    return ocr


def read(models, on_oarlock, images, flattened=None, **choices):
    """`flattened` is a file for the last page as the detector got it."""
    ocr = build(Path(models), on_oarlock, **choices)
    results = [result for image in images for result in ocr.predict(image)]
    if flattened:
        Image.fromarray(results[-1]["doc_preprocessor_res"]["output_img"][..., ::-1]).save(
            flattened
        )
    return [
        {
            "boxes": [box.tolist() for box in result["rec_polys"]],
            "texts": result["rec_texts"],
            "scores": list(map(float, result["rec_scores"])),
            "turns": list(map(int, result.get("textline_orientation_angles", ()))),
        }
        for result in results
    ]


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(read(**json.loads(sys.argv[1]))))

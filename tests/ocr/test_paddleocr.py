"""The unmodified paddleocr package reads the same on Oarlock as on PaddlePaddle."""

import json
import os
import subprocess

import numpy as np
import pytest
from PIL import Image

from . import pages
from .pipeline import STAGES

NOISY = {"text_det_thresh": 0.6, "text_det_box_thresh": 0.4}  # for the v6 detectors' random weights
TURNS = ["doc_orientation_classify", "textline_orientation"]
PIPELINES = {
    "v5 mobile": ("PP-OCRv5_mobile_det", "PP-OCRv5_mobile_rec", [], {}),
    "v6 medium": ("PP-OCRv6_medium_det", "PP-OCRv6_small_rec", [], NOISY),
    "v6 small, turned": ("PP-OCRv6_small_det", "PP-OCRv6_tiny_rec", TURNS, NOISY),
}
SIZES = [(352, 640), (517, 451)]


def test_oarlock_stands_alone_in_its_environment(pytestconfig):
    listing = "from importlib.metadata import distributions as d; print(*(x.name for x in d()))"
    command = [os.path.abspath(pytestconfig.getoption("--ocr-python")), "-Ic", listing]
    names = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "paddleocr" in names
    assert not [name for name in names if name.startswith(("paddlepaddle", "onnxruntime", "torch"))]


@pytest.fixture
def read(run, tmp_path):
    def read_pages(on_oarlock, **request):
        result = tmp_path / f"{on_oarlock}.json"
        run(on_oarlock, "pipeline", json.dumps(request | {"on_oarlock": on_oarlock}), result)
        return json.loads(result.read_text())

    return read_pages


@pytest.mark.parametrize("name", PIPELINES)
def test_boxes_strings_and_scores_match(name, exported, read, tmp_path):
    detector, recogniser, stages, thresholds = PIPELINES[name]
    images = [str(tmp_path / f"{at}.png") for at in range(len(SIZES))]
    for seed, (path, size) in enumerate(zip(images, SIZES), 20):
        Image.fromarray(pages.draw(seed, *size)[0]).save(path)
    models = exported(detector, recogniser, *map(STAGES.get, stages))
    request = {"models": str(models), "images": images, **thresholds}
    request |= {"detector": detector, "recogniser": recogniser, "stages": stages}

    found = list(zip(read(True, **request), read(False, **request), strict=True))
    assert len(found) == len(images)
    for ours, theirs in found:
        assert len({np.ptp(np.array(box)[:, 0]) for box in theirs["boxes"]}) >= 10
        assert len(set(theirs["texts"])) >= 10
        np.testing.assert_allclose(ours.pop("scores"), theirs.pop("scores"), rtol=1e-3)
        assert ours == theirs


def test_unwarping_differs_only_by_truncation_to_bytes(exported, read, tmp_path):
    """Random weights turn a grey level into other strings, so the two halves are compared apart."""
    detector, recogniser, *_ = PIPELINES["v5 mobile"]
    models = exported(detector, recogniser, STAGES["doc_unwarping"])
    request = {"models": str(models), "detector": detector, "recogniser": recogniser}
    page, ours, theirs = (str(tmp_path / f"{name}.png") for name in ("page", "ours", "theirs"))
    Image.fromarray(pages.draw(20, *SIZES[0])[0]).save(page)
    read(True, images=[page], stages=["doc_unwarping"], flattened=ours, **request)
    (wanted,) = read(False, images=[page], stages=["doc_unwarping"], flattened=theirs, **request)
    flat = [np.asarray(Image.open(path), int) for path in (ours, theirs)]
    assert np.abs(flat[0] - flat[1]).max() <= 1
    (found,) = read(True, images=[theirs], **request)
    assert wanted["texts"]
    np.testing.assert_allclose(found["scores"], wanted["scores"], rtol=1e-3)
    assert (found["boxes"], found["texts"]) == (wanted["boxes"], wanted["texts"])

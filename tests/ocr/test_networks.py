"""Each exported network gives PaddlePaddle's outputs, at several sizes on one predictor."""

import pickle

import numpy as np
import pytest

from . import pages
from .predict import predict

TOLERANCE = 1e-3  # of an output's largest value
PAGES = [(1, 160, 224), (2, 96, 64), (1, 32, 32), (1, 288, 352)]
LINES = [(1, 48, 320), (6, 48, 328), (2, 48, 651), (1, 48, 16)]
PHOTOS = [(1, 224, 224), (3, 97, 130)]
SIZES = {
    "PP-OCRv5_mobile_det": PAGES,
    "PP-OCRv5_server_det": PAGES[:3],
    "PP-OCRv6_small_det": PAGES,
    "PP-OCRv6_medium_det": PAGES,
    "PP-OCRv5_mobile_rec": LINES,
    "PP-OCRv5_server_rec": LINES[2:],
    "PP-OCRv6_small_rec": LINES,
    "PP-OCRv6_tiny_rec": LINES,
    "PP-LCNet_x1_0_doc_ori": [(1, 224, 224), (3, 224, 224)],
    "PP-LCNet_x1_0_textline_ori": [(1, 80, 160), (6, 80, 160)],
    "UVDoc": [(1, 300, 200), (1, 131, 257)],
    "ResNet50": PHOTOS,
    "MobileNetV3_large_x1_0": PHOTOS,
    "BERT-base": [(1, 32), (3, 7), (1, 1)],
}


def inputs(size):
    if len(size) == 2:
        random = np.random.default_rng(0)
        words = random.integers(1, 30000, size)
        words[1:, -2:] = 0  # padding
        return [words, random.integers(0, 2, size)]
    count, height, width = size
    drawn = [pages.draw(seed, height + 48, width + 96)[0] for seed in range(count)]
    return [pages.batch([page[8 : 8 + height, 40 : 40 + width] for page in drawn])]


@pytest.mark.parametrize("name", SIZES)
def test_outputs_match(name, exported, run, tmp_path):
    folder, calls = exported(name) / name, list(map(inputs, SIZES[name]))
    (tmp_path / "calls").write_bytes(pickle.dumps(calls))
    run(False, "predict", folder, tmp_path / "calls", tmp_path / "results")
    expected = pickle.loads((tmp_path / "results").read_bytes())
    for size, ours, theirs in zip(SIZES[name], predict(folder, calls), expected, strict=True):
        assert list(ours) == list(theirs)
        for output, wanted in theirs.items():
            assert np.isfinite(wanted).all() and np.ptp(wanted) > 0
            bound = TOLERANCE * np.abs(wanted).max()
            np.testing.assert_allclose(
                ours[output], wanted, 0, bound, err_msg=f"at {size}", strict=True
            )

"""The timed models and their inputs. `tests/ocr/export.py` makes the files."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from tests.ocr import pages

DETECTOR, RECOGNISER = "PP-OCRv5_mobile_det", "PP-OCRv5_mobile_rec"


@dataclass(frozen=True)
class Model:
    size: str
    inputs: Callable[[], list[np.ndarray]]


def _page(side: int) -> list[np.ndarray]:
    return [pages.batch([pages.draw(7, side, side)[0]])]


def _tokens() -> list[np.ndarray]:
    words = np.random.default_rng(7).integers(1, 30000, (1, 128))
    return [words, np.zeros_like(words)]


MODELS = {
    DETECTOR: Model("1x640x640", lambda: _page(640)),
    RECOGNISER: Model("6x48x320", lambda: [pages.batch(pages.lines(7, 6))]),
    "ResNet50": Model("1x224x224", lambda: _page(224)),
    "MobileNetV3_large_x1_0": Model("1x224x224", lambda: _page(224)),
    "BERT-base": Model("1x128", _tokens),
}

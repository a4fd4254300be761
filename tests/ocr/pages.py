"""Pages of made-up words, drawn with the font that is built into Pillow."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont

MARGIN = 16


def draw(seed, height, width, most_lines=None):
    """An RGB array, and the left, top, right and bottom of each line of text on it."""
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (width, height), tuple(random.integers(235, 256, 3).tolist()))
    pen, boxes = ImageDraw.Draw(image), []
    for top in range(MARGIN, height - 2 * MARGIN - 8, 52):
        left = MARGIN + int(random.integers(24))
        while len(boxes) != most_lines:
            text = "".join(random.choice(list(string.ascii_uppercase), random.integers(3, 16)))
            font = ImageFont.load_default(int(random.integers(18, 25)))
            while text and pen.textbbox((left, top), text, font)[2] > width - MARGIN:
                text = text[:-1]
            if len(text) < 3:
                break
            ink = tuple(random.integers(0, 40, 3).tolist())
            pen.text((left, top), text, ink, font, stroke_width=1)
            boxes.append(pen.textbbox((left, top), text, font))
            left = boxes[-1][2] + int(random.integers(56, 120))
    return np.array(image), boxes


def batch(images):
    """Arrays of one size as a network's input, from -1 to 1."""
    return (np.stack(images).transpose(0, 3, 1, 2) / 127.5 - 1).astype("float32", order="C")


def lines(seed, count, height=48, width=320):
    """Single lines of text, as a recogniser gets them."""
    page, boxes = draw(seed, 960, 640)
    crops = [Image.fromarray(page).crop((a - 4, b - 4, c + 4, d + 4)) for a, b, c, d in boxes]
    return [np.array(crop.resize((width, height))) for crop in crops[:count]]

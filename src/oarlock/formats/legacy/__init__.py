"""Paddle 2's protobuf programs (`.pdmodel`), read into Paddle 3's terms."""

from __future__ import annotations

from oarlock.formats.legacy.program import parse
from oarlock.formats.legacy.translation import translate
from oarlock.formats.model import Model


def read(data: bytes) -> Model:
    """An operator without a translation is kept, under a name that nothing can run."""
    return translate(parse(data))

"""Compiled objects on disk. A bad entry is a miss, and an unusable folder only costs time."""

from __future__ import annotations

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from oarlock.core import system

_LARGEST_ENTRY = 1 << 24
_DIGEST_SIZE = 32


def directory() -> Path:
    if chosen := os.environ.get("OARLOCK_CACHE_DIR"):
        return Path(chosen)
    try:
        return system.user_cache_folder() / "oarlock"
    except RuntimeError:  # there is no home folder; nothing can be made below this
        return Path(os.devnull)


def _digest(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()


def read(key: str) -> bytes | None:
    try:
        with open(directory() / key, "rb") as file:
            digest, code = file.read(_DIGEST_SIZE), file.read(_LARGEST_ENTRY)
    except OSError:
        return None
    return code if digest == _digest(key, code) else None


def write(key: str, code: bytes) -> None:
    """Readers see the whole entry or none, however many processes write it."""
    with suppress(OSError):
        folder = directory()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, temporary = tempfile.mkstemp(dir=folder, suffix=".part")
        try:
            with open(handle, "wb") as file:
                file.write(_digest(key, code) + code)
            os.replace(temporary, folder / key)
        finally:
            Path(temporary).unlink(missing_ok=True)

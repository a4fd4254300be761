"""Checksummed downloads into a cache."""

from __future__ import annotations

import hashlib
import http.client
import os
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from oarlock.core.errors import AssertedError
from paddle.utils._archives import extract, is_archive, replacing

__all__ = ["get_weights_path_from_url"]

WEIGHTS_HOME = os.path.expanduser("~/.cache/paddle/hapi/weights")
DOWNLOAD_RETRY_LIMIT = 3
_TIMEOUT = 60  # seconds of silence
_BLOCK = 1 << 18


def is_url(path: str) -> bool:
    """Whether `path` is an HTTP or HTTPS address."""
    return path.startswith(("http://", "https://"))


def get_weights_path_from_url(url: str, md5sum: str | None = None) -> str:
    """`get_path_from_url` into `WEIGHTS_HOME`."""
    return get_path_from_url(url, WEIGHTS_HOME, md5sum)


def get_path_from_url(
    url: str,
    root_dir: str,
    md5sum: str | None = None,
    check_exist: bool = True,
    decompress: bool = True,
    method: str = "get",
) -> str:
    """The path of the file from `url` in `root_dir`, or of its contents if it is an archive.

    With `check_exist`, a file that is there already and matches `md5sum` is not fetched again.
    A download that fails or does not match raises RuntimeError, and changes no file.
    """
    if not (isinstance(url, str) and is_url(url)):
        raise AssertedError(f"get_path_from_url: {url!r} is no HTTP or HTTPS address")
    if method != "get":
        raise AssertedError(f"get_path_from_url: method must be 'get', got {method!r}")
    name = os.path.basename(urllib.parse.urlsplit(url).path)
    if name in ("", ".", ".."):
        raise ValueError(f"get_path_from_url: {url!r} names no file")
    path = Path(root_dir, name)
    if not (check_exist and path.is_file() and (md5sum is None or _md5(path) == md5sum.lower())):
        _download(url, path, md5sum)
    return str(extract(path) if decompress and is_archive(path) else path)


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _download(url: str, path: Path, md5sum: str | None) -> None:
    failure: Exception | None = None
    for _ in range(DOWNLOAD_RETRY_LIMIT):
        try:
            return _fetch(url, path, md5sum)
        except urllib.error.HTTPError as error:
            error.close()
            failure = error
            if error.code < 500:
                break
        except (OSError, http.client.HTTPException) as error:
            failure = error
    raise RuntimeError(
        f"cannot download {url}: {failure}. If you have the file, put it at {path}"
    ) from failure


def _fetch(url: str, path: Path, md5sum: str | None) -> None:
    from tqdm import tqdm

    digest = hashlib.md5(usedforsecurity=False)
    with urllib.request.urlopen(url, timeout=_TIMEOUT) as response, replacing(path) as file:
        total = response.length
        with tqdm(desc=path.name, total=total, unit="B", unit_scale=True) as progress:
            while block := response.read(_BLOCK):
                digest.update(block)
                progress.update(file.write(block))
        if total not in (None, file.tell()):
            raise OSError(f"it ended after {file.tell()} of {total} bytes")
        if md5sum is not None and digest.hexdigest() != md5sum.lower():
            raise OSError(f"its MD5 sum is {digest.hexdigest()}, not {md5sum}")

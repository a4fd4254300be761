"""Files that appear whole or not at all, and archives that cannot write outside their folder."""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
import stat
import tarfile
import uuid
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import IO, Any

_Members = list[tuple[str, Callable[[], Any] | None]]  # a name, and how to open it if it is a file


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with partial.open("xb") as file:
            yield file
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def is_archive(path: Path) -> bool:
    return tarfile.is_tarfile(path) or zipfile.is_zipfile(path)


def extract(path: Path) -> Path:
    """Unpack a tar or zip file beside itself. Returns its only top entry, or else a new folder.

    Nothing is written if a member is a link or a device, or would land outside that folder.
    """
    members: _Members
    if tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            _refuse(path, [m.name for m in tar if not (m.isfile() or m.isdir())])
            members = [
                (m.name, functools.partial(tar.extractfile, m) if m.isfile() else None) for m in tar
            ]
            return _unpack(path, members)
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        _refuse(path, [m.filename for m in entries if stat.S_ISLNK(m.external_attr >> 16)])
        members = [
            (m.filename, None if m.is_dir() else functools.partial(archive.open, m))
            for m in entries
        ]
        return _unpack(path, members)


def _refuse(path: Path, names: list[str]) -> None:
    if names:
        raise ValueError(
            f"cannot unpack {path}: {names[0]!r} is no plain file or folder inside the archive"
        )


def _unpack(path: Path, members: _Members) -> Path:
    names = [
        PureWindowsPath(name) for name, _ in members
    ]  # which knows both separators, and drives
    _refuse(path, [name.as_posix() for name in names if name.anchor or ".." in name.parts])
    tops = {name.parts[0] for name in names if name.parts}
    folder = path.parent
    if len(tops) != 1:
        folder /= path.stem if path.suffix else f"{path.name}_files"
    targets = [folder.joinpath(*name.parts) for name in names]
    inside, own = folder.resolve(), path.resolve()
    resolved = zip(names, map(Path.resolve, targets))
    _refuse(path, [str(n) for n, to in resolved if to == own or not to.is_relative_to(inside)])
    folder.mkdir(exist_ok=True)
    for target, (_, opened) in zip(targets, members):
        if opened is None:
            target.mkdir(parents=True, exist_ok=True)
            continue
        with opened() as source, replacing(target) as file:
            shutil.copyfileobj(source, file)
    return folder / tops.pop() if len(tops) == 1 else folder

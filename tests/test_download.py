import io
import zipfile
from pathlib import Path

import pytest

from loopback import md5, serving, tar_of
from paddle.utils import download
from paddle.utils.download import get_path_from_url


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_file_is_fetched_once_with_a_progress_bar(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(download, "WEIGHTS_HOME", str(tmp_path / "weights"))
    with serving({"w.bin": b"abc"}) as server:
        for _ in range(2):
            path = download.get_weights_path_from_url(f"{server.url}w.bin?v=1", md5(b"abc"))
    assert path == str(tmp_path / "weights" / "w.bin")
    assert (contents(tmp_path), server.requests) == ({"weights/w.bin": b"abc"}, ["w.bin"])
    assert "w.bin: 100%" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{"md5sum": md5(b"new")}, {"check_exist": False}])
def test_a_stale_file_is_replaced(tmp_path, options):
    (tmp_path / "f").write_bytes(b"old")
    with serving({"f": [503, (b"n", 3), b"new"]}) as server:
        get_path_from_url(f"{server.url}f", tmp_path, **options)
    assert contents(tmp_path) == {"f": b"new"}


@pytest.mark.parametrize(
    ("answer", "reason", "tries"),
    [(b"bad", "MD5 sum", 3), ((b"n", 3), "1 of 3 bytes", 3), (500, "500", 3), (404, "404", 1)],
)
def test_a_failure_changes_nothing(tmp_path, answer, reason, tries):
    (tmp_path / "f").write_bytes(b"old")
    with serving({"f": answer}) as server, pytest.raises(RuntimeError, match=reason):
        get_path_from_url(f"{server.url}f", tmp_path, md5(b"new"))
    assert (contents(tmp_path), len(server.requests)) == ({"f": b"old"}, tries)


@pytest.mark.parametrize("pack", [tar_of, zip_of])
@pytest.mark.parametrize(
    ("names", "result", "folder"),
    [(["a"], "a", ""), (["d/a", "d/e/b"], "d", ""), (["a", "b"], "set", "set/")],
)
def test_archives_are_unpacked(tmp_path, pack, names, result, folder):
    data = pack({name: name.encode() for name in names})
    with serving({"set.pack": data}) as server:
        url = f"{server.url}set.pack"
        assert Path(get_path_from_url(url, tmp_path, decompress=False)).read_bytes() == data
        assert len(contents(tmp_path)) == 1
        assert get_path_from_url(url, tmp_path) == str(tmp_path / result)
    assert contents(tmp_path) == {"set.pack": data} | {folder + n: n.encode() for n in names}


@pytest.mark.parametrize(
    "pack",
    [
        lambda root: tar_of({"a": b"", "../../out": b""}),
        lambda root: zip_of({"a": b"", "../../out": b""}),
        lambda root: tar_of({"a": b"", str(root / "out"): b""}),
        lambda root: tar_of({"link": "..", "link/out": b""}),
        lambda root: tar_of({"set.pack": b""}),
    ],
)
def test_an_archive_cannot_write_elsewhere(tmp_path, pack):
    data = pack(tmp_path)
    with serving({"set.pack": data}) as server, pytest.raises(ValueError, match="cannot unpack"):
        get_path_from_url(f"{server.url}set.pack", tmp_path / "cache")
    assert contents(tmp_path) == {"cache/set.pack": data}


def test_bad_arguments(tmp_path):
    with pytest.raises(AssertionError, match="no HTTP"):
        get_path_from_url(tmp_path.as_uri(), tmp_path)
    with serving({}) as server:
        with pytest.raises(ValueError, match="names no file"):
            get_path_from_url(server.url, tmp_path)
        with pytest.raises(AssertionError, match="method"):
            get_path_from_url(f"{server.url}f", tmp_path, method="post")
    assert not server.requests

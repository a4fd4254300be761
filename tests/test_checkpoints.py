"""paddle.save and paddle.load: what survives the trip, and what a failure leaves behind."""

import argparse
import collections
import io
import os
import pickle
import random
import stat
import subprocess
import sys
import threading
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import paddle
from oarlock.core import dtypes
from paddle.framework import _checkpoint

NAMES = "StructuredToParameterName@@"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


def saved(value, **options):
    file = io.BytesIO()
    paddle.save(value, file, **options)
    return file.getvalue()


def loaded(content, **options):
    return paddle.load(io.BytesIO(content), **options)


class Call:
    """Pickles as the call, and then the state, that it is given."""

    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_a_state_dict_keeps_values_names_and_order(tmp_path, protocol):
    state = paddle.nn.BatchNorm1D(300).state_dict()
    paddle.save(state, tmp_path / "new/folder/a.pdparams", protocol)
    back = paddle.load(str(tmp_path / "new/folder/a.pdparams"))
    assert list(back) == list(state)
    for key, tensor in back.items():
        assert (tensor.name, tensor.stop_gradient) == (state[key].name, True)
        assert tensor.add_(paddle.ones([300])).tolist() == (state[key] + 1).tolist()


@pytest.mark.parametrize("dtype", [*dtypes.ALL, paddle.float8_e5m2, paddle.uint16], ids=str)
@pytest.mark.parametrize("shape", [[], [0, 3], [2, 200]], ids=str)
def test_every_dtype_and_layout(dtype, shape):
    x = (paddle.rand(shape) * 4).floor().astype(dtype).T
    twins = [loaded(saved(x)), loaded(saved({"x": x}, protocol=2))["x"]]
    if dtype is not paddle.uint16:
        twins.append(loaded(saved(x, use_binary_format=True)))
    if dtype is not paddle.complex128:
        twins.append(loaded(saved({"x": x}, safetensors=True), safetensors=True)["x"])
    for twin in twins:
        assert (twin.dtype, twin.shape, twin.tolist()) == (dtype, x.shape, x.tolist())


@pytest.mark.parametrize("protocol", [2, 4])
@pytest.mark.parametrize("weights_only", [True, False])
def test_nested_objects(protocol, weights_only):
    x = paddle.to_tensor([1.0, 2.0])
    plain = [
        *({1, 2}, frozenset("a"), 1j, b"\xff", b"", bytearray(b"a"), None, 2**80, {(1, "a"): 2}),
        *(np.float32(2), np.str_(""), np.dtype("f2"), np.int32, slice(1), random.getstate()),
        *(collections.Counter("aab"), collections.defaultdict(list, a=[1])),
        *(collections.deque([1], 3), paddle.bfloat16, x.shape, paddle.get_rng_state()),
    ]
    arrays = [np.array(["é"]), np.array([1, None]), np.ones((2, 3), ">f4").T]
    value = {"model": collections.OrderedDict(x=x), "more": [(x, 1)], "plain": plain, "np": arrays}
    value["self"] = value
    back = loaded(saved(value, protocol=protocol), weights_only=weights_only)
    assert type(back["model"]) is collections.OrderedDict and back["self"] is back
    assert back["model"]["x"].tolist() == back["more"][0][0].tolist() == [1, 2]
    assert back["model"]["x"].name == x.name and back["plain"] == plain
    assert [(type(a), a.tolist()) for a in back["np"]] == [(np.ndarray, a.tolist()) for a in arrays]


def test_options_of_load():
    weight = paddle.ones([2], "bfloat16")
    content = saved({"w": weight, "schedule": {"epoch": 3}})
    assert loaded(content, keep_name_table=True)[NAMES] == {"w": weight.name}
    back = loaded(content, return_numpy=True)
    assert back["w"].dtype == np.uint16 and back["schedule"] == {"epoch": 3} and NAMES not in back
    assert type(loaded(saved([weight]), return_numpy=True)[0]) is np.ndarray
    assert loaded(saved(weight, use_binary_format=True), return_numpy=True).tolist() == [16256] * 2


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_become_tensors_in_a_file_without_tensors(protocol):
    value = {"w": np.eye(2, 3, dtype=">f4").T, "rng": np.random.RandomState(0).get_state()}
    back = loaded(pickle.dumps(value, protocol))
    assert back["w"].dtype is paddle.float32 and back["w"].tolist() == value["w"].tolist()
    assert back["rng"][1].dtype == np.uint32


def test_a_buffer_holds_several_objects():
    x = paddle.ones([1])
    file = io.BytesIO(saved(x) + saved(x * 2, use_binary_format=True) + saved({"x": x * 3}))
    assert [paddle.load(file).item(), paddle.load(file).item()] == [1, 2]
    assert paddle.load(file)["x"].item() == 3
    with pytest.raises(EOFError, match="the buffer: it is empty"):
        paddle.load(file)


def test_big_parameters_are_split_before_protocol_4(monkeypatch):
    monkeypatch.setattr(_checkpoint, "_LARGEST_PIECE", 19)
    state = {"w": paddle.arange(10.0).reshape([2, 5])}
    raw = pickle.loads(content := saved(state, protocol=3))
    slices = ["w@@.0", "w@@.1", "w@@.2"]
    assert raw["UnpackBigParamInfor@@"] == {"w": {"OriginShape": (2, 5), "slices": slices}}
    assert {k: v.tolist() for k, v in loaded(content).items()} == {"w": state["w"].tolist()}
    assert "w" in pickle.loads(saved(state))
    del raw["w@@.1"]
    with pytest.raises(ValueError, match="saved in pieces"):
        loaded(pickle.dumps(raw))


def test_forms_of_paddle_2():
    array = np.array([1.5, -2], "float32")
    static = pickle.dumps({"w": Call(eval, ("data", {"data": array}))}, 2)
    assert loaded(static.replace(b"numpy._core", b"numpy.core"))["w"].tolist() == [1.5, -2]
    python_2 = (
        b"\x80\x02}U\x01wcnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x02\x85cnumpy\ndtype\nU\x02f4K\x00K\x01\x87R(K\x03U\x01<NNNJ\xff\xff\xff\xff"
        b"J\xff\xff\xff\xffK\x00tb\x89U\x08" + array.tobytes() + b"tbs."
    )
    assert loaded(python_2)["w"].tolist() == [1.5, -2]


def test_the_file_of_the_first_release_opens():
    back = paddle.load(Path(__file__).with_name("files") / "checkpoint.pdparams")
    assert back["model"]["weight"].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert back["model"]["weight"].name == "linear_0.w_0"
    assert [(x.dtype, x.item()) for x in back["narrow"]] == [
        (paddle.bfloat16, 1.5),
        (paddle.float8_e4m3fn, 1.5),
    ]
    assert (back["epoch"], back["dtype"], back["rng"][0].current_seed()) == (3, paddle.int8, 7)


def test_safetensors_agree_with_their_library():
    arrays = {"small": np.arange(3, dtype="int8"), "wide": np.eye(2)}
    ours = saved({k: paddle.to_tensor(v) for k, v in arrays.items()}, safetensors=True)
    theirs = safetensors.numpy.save(arrays, {"about": "this"})
    for back in (safetensors.numpy.load(ours), loaded(theirs, safetensors=True, return_numpy=True)):
        np.testing.assert_equal(back, arrays)


@pytest.mark.parametrize(
    ("value", "options", "error", "message"),
    [
        ({"net": paddle.nn.ReLU()}, {}, ValueError, "save: a Layer"),
        (paddle.static.Program(), {}, NotImplementedError, "Program"),
        ({}, {"protocol": 5}, ValueError, "2, 3 or 4"),
        ({}, {"colour": 1}, ValueError, "no option 'colour'"),
        ({}, {"use_binary_format": 1}, TypeError, "must be a bool"),
        ({}, {"use_binary_format": True}, NotImplementedError, "needs a Tensor"),
        ({"a": 1}, {"safetensors": True}, ValueError, "dict of tensors"),
        ([paddle.ones([99999]), threading.Lock()], {}, TypeError, "cannot pickle"),
    ],
)
def test_a_refused_save_leaves_the_old_file(tmp_path, value, options, error, message):
    (path := tmp_path / "a").write_text("old")
    with pytest.raises(error, match=message):
        paddle.save(value, path, **options)
    assert path.read_text() == "old" and os.listdir(tmp_path) == ["a"]


def test_bad_paths(tmp_path):
    for path in (f"{tmp_path}/", 3, io.StringIO()):
        with pytest.raises(ValueError, match="save: "):
            paddle.save({}, path)
    with pytest.raises(IsADirectoryError):
        paddle.save({}, tmp_path)
    for path in (tmp_path / "absent", tmp_path, 3):
        with pytest.raises(ValueError, match="load: "):
            paddle.load(path)


@posix
def test_a_full_disk_or_a_kill_leaves_the_old_checkpoint(tmp_path):
    paddle.save({"w": paddle.ones([2])}, path := tmp_path / "a")
    script = """if True:
        import os, resource, signal, sys, paddle
        class Killer:
            def __reduce__(self):
                os.kill(os.getpid(), signal.SIGKILL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
        try:
            paddle.save({"w": paddle.zeros([99_999])}, sys.argv[1])
        except OSError as error:
            print(error.filename, os.listdir(os.path.dirname(sys.argv[1])), flush=True)
        paddle.save([paddle.zeros([30_000]), Killer()], sys.argv[1])
    """
    child = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert (child.returncode, child.stdout) == (-9, f"{path} ['a']\n")
    assert paddle.load(path)["w"].tolist() == [1, 1]


@posix
def test_saving_follows_links_and_keeps_permissions(tmp_path):
    real, link, plain = tmp_path / "real", tmp_path / "link", tmp_path / "plain"
    link.symlink_to("real")
    plain.touch()
    paddle.save(1, link)
    assert real.stat().st_mode == plain.stat().st_mode
    real.chmod(0o606)
    paddle.save(2, link)
    assert link.is_symlink() and paddle.load(real) == 2
    assert stat.S_IMODE(real.stat().st_mode) == 0o606


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=paddle.save, args=([1, 2], pipe))
    writer.start()
    assert paddle.load(pipe) == [1, 2] and pipe.is_fifo()
    writer.join()


def test_async_save_takes_a_snapshot_and_keeps_the_order(tmp_path):
    x = paddle.zeros([50_000])
    for _ in range(3):
        paddle.async_save({"x": x}, tmp_path / "a")
        x.add_(paddle.ones([1]))
    paddle.async_save(x, tmp_path / "b", sync_other_task=True)
    assert paddle.load(tmp_path / "a")["x"].mean().item() == 2
    paddle.async_save(x, tmp_path / "a" / "below_a_file")
    with pytest.raises(OSError, match="exists"):
        paddle.clear_async_save_task_queue()
    assert paddle.load(tmp_path / "b").mean().item() == 3
    with pytest.raises(TypeError, match="dict or a Tensor"):
        paddle.async_save([x], tmp_path / "c")


def test_code_runs_only_if_the_caller_opts_in(tmp_path):
    for call in (Call(os.mkdir, (str(tmp_path / "ran"),)), Call(eval, ("1 + 1", {}))):
        with pytest.raises(ValueError, match=r"global \w+\.(mkdir|eval).*weights_only=False"):
            loaded(pickle.dumps(call))
    assert not os.listdir(tmp_path)
    content = saved(argparse.Namespace(x=paddle.ones([1])))
    with pytest.raises(ValueError, match=r"argparse\.Namespace"):
        loaded(content)
    assert loaded(content, weights_only=False).x.tolist() == [1]


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", b"")
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "text"),
        (zipped(), "PyTorch"),
        (safetensors.numpy.save({"a": np.ones(2)}), "safetensors=True"),
        (pickle.dumps(np.ones(99))[:-50], "truncated"),
        (bytes(99), "no valid description"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_foreign_files_are_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "model.pdparams").write_bytes(content)
    with pytest.raises(ValueError, match=rf"model\.pdparams.*{cause}"):
        paddle.load(tmp_path / "model.pdparams")


def test_damage_anywhere_is_a_value_error():
    x, dice = paddle.ones([2, 3]), random.Random(0)
    forms = [({"x": x}, {}), ([x, paddle.get_rng_state(), np.float32(1)], {"protocol": 2})]
    forms += [(x, {"use_binary_format": True}), ({"x": x}, {"safetensors": True})]
    for value, options in forms:
        content, reading = saved(value, **options), {"safetensors": "safetensors" in options}
        for end in range(len(content)):
            with pytest.raises(ValueError, match="load: cannot read"):
                loaded(content[:end], **reading)
        for _ in range(300):
            damaged = bytearray(content)
            damaged[dice.randrange(len(content))] = dice.randrange(256)
            try:
                loaded(damaged, **reading)
            except ValueError as error:
                assert "load: cannot read" in str(error)


def test_lengths_in_a_file_set_no_memory_aside():
    make, start, _ = np.ones(1).__reduce__()
    text, giga = "a" * 100_000, 2**30
    contents = [
        b"\x80\x04\x8e" + giga.to_bytes(8, "little"),
        b"\x80\x04Nr" + giga.to_bytes(4, "little"),
        b"\x80\x04})" + b"\x85" * 5000 + b"Ns.",
        bytes(16) + b"\x08\0\0\0\x08\x05\x10\x80\x80\x80\x80\x01",
        pickle.dumps(Call(bytearray, (giga,))),
        pickle.dumps(Call(np.ndarray, ((giga,),))),
        pickle.dumps(Call(list, (np.ones((giga, 0)),))),
        pickle.dumps(Call(make, start, (1, (giga,), np.dtype("O"), False, []))),
        pickle.dumps([Call(bytes, (text, "latin1")) for _ in range(1000)]),
    ]
    tracemalloc.start()
    try:
        for content in contents:
            with pytest.raises(ValueError, match="load: cannot read"):
                loaded(content)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()

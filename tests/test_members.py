"""Tensor's members that are not operators."""

import copy
import hashlib
import pickle

import numpy as np
import pytest

import paddle

NICKNAMES = {
    "byte": "uint8",
    "char": "int8",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}
OWN_NAMES = [*NICKNAMES.values(), "bfloat16", "bool"]


@pytest.fixture
def x():
    return paddle.to_tensor([[1.0, 2, 3], [4, 5, 6]])


@pytest.fixture
def w():
    return paddle.to_tensor([1.0, 2.0], stop_gradient=False)


@pytest.mark.parametrize(("method", "dtype"), [*NICKNAMES.items(), *zip(OWN_NAMES, OWN_NAMES)])
def test_a_method_for_each_dtype(method, dtype):
    result = getattr(paddle.to_tensor([0.0, 1.0]), method)()
    assert result.dtype is getattr(paddle, dtype)
    assert result.tolist() == [0, 1]
    assert getattr(result, method)() is result


def test_casts_carry_gradients(w):
    y = w.double().type_as(paddle.ones([1], "float16"))
    assert y.dtype is paddle.float16
    (y * 3).sum().backward()
    assert w.grad.tolist() == [3, 3]
    assert w._to("cpu", "float64").dtype is paddle.float64


def test_facts_of_a_dense_cpu_tensor(x):
    assert (x.device, x.device.type, x.device.index, x.get_device()) == ("cpu", "cpu", None, -1)
    assert not (x.is_cuda or x.is_dist() or x.is_selected_rows())
    assert x.placements is x.process_mesh is x.num_shard is x.get_selected_rows() is None
    assert (x.itemsize, x.layout, x._numel(), x._holder_size()) == (4, "NCHW", 6, 24)
    assert x.type is paddle.base.core.VarDesc.VarType.DENSE_TENSOR
    assert x.block.program is paddle.static.default_main_program()
    assert x.value() is x
    assert x.is_same_shape(x + 1) and not x.is_same_shape(x.T)
    assert x._md5sum() == hashlib.md5(x.numpy().tobytes()).hexdigest()
    for name in ("rows", "get_map_tensor", "set_vocab", "set_string_list"):
        with pytest.raises(SystemError, match=name):
            getattr(x, name)()
    with pytest.raises(RuntimeError, match="cannot use"):
        x.pin_memory()


def test_a_shape_makes_a_parameter():
    made = paddle.to_tensor([1, 2]).create_parameter("float64", is_bias=True)
    assert (made.dtype, made.tolist(), made.trainable) == (paddle.float64, [[0, 0]], True)


def test_strides_and_offset(x):
    assert x.stride() == x.get_strides() == [3, 1]
    assert (x.T.stride(0), x.T.stride(-1)) == (1, 3)
    assert (x.offset, x[1].offset, x.T[2, 1]._offset()) == (0, 12, 20)
    assert x.view("int8")[1, 1:].offset == 13
    with pytest.raises(ValueError, match="no axis 2"):
        x.stride(2)


def test_inplace_version_counts_every_write(x):
    versions = [x.inplace_version]
    for write in (x.exp_, lambda: x.__setitem__(0, 1), lambda: x.reshape_([6]), x.zero_):
        write()
        versions.append(x.inplace_version)
    view = x[:2]
    view.add_(view)
    x.set_value(np.ones(6, "float32"))
    assert [*versions, x.inplace_version, view._inplace_version()] == [0, 1, 2, 3, 4, 5, 5]


def test_apply(x, w):
    row = x[0]
    assert x.apply(lambda t: t.sum()).item() == 21
    assert x.apply_(lambda t: t * 2) is x
    assert row.tolist() == [2, 4, 6]
    with pytest.raises(RuntimeError, match="stop_gradient"):
        w.apply_(abs)
    with pytest.raises(TypeError, match="must return a Tensor"):
        x.apply(lambda t: 3)


def test_grad_fn_walks_the_graph(w):
    node = (w * paddle.ones([2])).exp().grad_fn
    (product,) = node.next_functions
    assert (node.name(), product.name()) == ("ExpGradNode", "MultiplyGradNode")
    assert product.next_functions == [w.grad_fn, None]
    assert w.grad_fn.name() == "GradNodeAccumulation"
    assert w.detach().grad_fn is None


def test_detach_in_place_makes_a_new_leaf(w):
    y = w * 2
    assert y.detach_() is y and y.stop_gradient
    assert y.requires_grad_() is y and y.is_leaf
    (y * 3).sum().backward()
    assert w.grad is None and y.grad_.tolist() == y._grad_ivar().tolist() == [3, 3]
    assert np.array(y._grad_value()).tolist() == [3, 3]
    with pytest.raises(TypeError, match="bool"):
        y.requires_grad_(1)


def test_get_tensor_reads_and_replaces(x):
    handle, row = x.get_tensor(), x[0]
    assert (handle.shape(), int(handle._dtype()), handle._place()) == ([2, 3], 5, x.place)
    handle.set(np.zeros((2, 3), "float32"), paddle.CPUPlace())
    assert row.tolist() == [0, 0, 0]
    handle.set(np.arange(2, dtype="int32"), paddle.CPUPlace())
    assert (x.dtype, np.array(handle).tolist()) == (paddle.int32, [0, 1])


def test_sharing_a_buffer(x):
    start, empty = paddle.zeros([2, 2]), paddle.Tensor()
    x._share_buffer_to(start)
    x._share_buffer_to(empty)
    start[1, 1] = 9
    assert x.tolist() == empty.tolist() == [[1, 2, 3], [9, 5, 6]]
    assert start._is_shared_buffer_with(x) and not x._is_shared_buffer_with(x + 0)
    assert not x._copy_to(paddle.CPUPlace(), True)._is_shared_buffer_with(x)
    assert x._slice(1, 2).tolist() == [[9, 5, 6]]
    with pytest.raises(ValueError, match="does not fit"):
        x._share_buffer_to(paddle.zeros([7]))


def test_becoming_another_tensor(x, w):
    other = paddle.zeros([1], "int32")
    other.set_tensor(x)
    x.zero_()
    assert other.tolist() == [[0] * 3] * 2
    other.reconstruct_from_(w, False)
    (other * other).sum().backward()
    assert w.grad.tolist() == [2, 4]


@pytest.mark.parametrize("size", [3, 1 << 16])
def test_a_cleared_tensor_refuses_work_until_it_is_set(size):
    x = paddle.ones([size])
    alias = x[:2]
    x._clear_data()
    assert (x.shape, x._is_initialized(), repr(x)) == ([size], False, "Tensor(Not initialized)")
    for use in (x.numpy, x.exp, x.sum, x.data_ptr, lambda: x + x, lambda: x[0], lambda: x @ x):
        with pytest.raises(RuntimeError, match="cleared"):
            use()
    x.set_value(np.full(size, 2, "float32"))
    assert (x._is_initialized(), x.sum().item(), alias.tolist()) == (True, 2 * size, [1, 1])


def test_the_constructor_takes_a_place_and_can_share():
    array = np.arange(3.0)
    copied = paddle.Tensor(array, paddle.CPUPlace())
    shared = paddle.Tensor(value=array, zero_copy=True, persistable=True, name="kept")
    array[0] = 7
    assert (copied.tolist(), shared.tolist()) == ([0, 1, 2], [7, 1, 2])
    assert (shared.name, shared.persistable, copied.persistable) == ("kept", True, False)


@pytest.mark.parametrize("dtype", ["bool", "bfloat16", "complex64", "float8_e5m2", "uint16"])
@pytest.mark.parametrize(
    "twin", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))]
)
def test_copies_keep_the_dtype_and_share_nothing(x, dtype, twin):
    x = x.astype(getattr(paddle, dtype)).T
    before, other = x.tolist(), twin(x)
    x.zero_()
    assert (other.dtype, other.tolist()) == (x.dtype, before)


def test_a_deep_copy_is_a_leaf_with_its_own_name(w):
    y = w * 2
    y.name, y.notes = "y", [y]
    twin = copy.deepcopy(y)
    assert twin.is_leaf and not twin.stop_gradient and twin.name.startswith("y_deepcopy_")
    assert twin.notes[0] is twin


def test_a_copy_made_in_static_mode_has_elements(x):
    with paddle.IrGuard():
        twin = copy.deepcopy(x)
    assert twin.tolist() == x.tolist()


def test_pickles_without_a_dtype_open():
    x = object.__new__(paddle.Tensor)
    x.__setstate__((np.array([0x3F80], "uint16"), True, {}))
    assert (x.dtype, x.tolist()) == (paddle.bfloat16, [1])


def test_numpy_functions_take_tensors(x):
    assert np.concatenate([x, x]).shape == (4, 3)
    assert np.transpose(x).tolist() == x.T.tolist()
    assert (np.sum(x).item(), np.mean(x).item()) == (21, 3.5)
    assert np.asarray(x, "uint16").tolist() == x.tolist()
    np.asarray(x)[0, 0] = 8
    np.asarray(x, copy=False)[0, 1] = 9
    assert x[0].tolist() == [1, 9, 3]
    with pytest.raises(ValueError, match="copy"):
        np.asarray(x, "float64", copy=False)

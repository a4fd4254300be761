"""Layer's tables, paths, casts and state, and the containers."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.nn import initializer as init


def block():
    net = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm(2))
    net.register_buffer("steps", paddle.to_tensor([1]))
    net.register_buffer("cache", paddle.ones([1]), persistent=False)
    return net


def parameter(*values):
    return nn.Parameter(paddle.to_tensor(values, "float32"))


@pytest.mark.parametrize(
    "clone", [lambda n: n, copy.copy, copy.deepcopy, lambda n: pickle.loads(pickle.dumps(n))]
)
def test_attributes_follow_direct_changes_to_the_tables(clone):
    original = nn.Sequential(("a", nn.ReLU()), ("b", nn.Tanh()))
    net, new = clone(original), nn.Sigmoid()
    net._sub_layers["a"] = new
    net._modules.update(c=new)
    assert net.a is net.c is net.__getattr__("c") is new and "c" in dir(net)
    assert net is original or type(original.a) is nn.ReLU
    del net._sub_layers["a"]
    assert net._sub_layers.pop("c") is new and net._sub_layers.popitem()[0] == "b"
    assert not any(hasattr(net, name) for name in "abc")
    net.d = new
    net._sub_layers = {"e": new}
    assert net.e is new and not hasattr(net, "d")


def test_members_hide_neither_methods_nor_settings():
    layers = nn.LayerDict(dict.fromkeys(["keys", "train", "training", "to"], nn.ReLU()))
    assert list(layers.to("cpu").keys()) == ["keys", "train", "training", "to"]
    assert type(layers["training"]) is nn.ReLU and layers.training is True


def test_a_layer_is_freed_without_the_cycle_collector():
    gc.disable()
    try:
        weight = weakref.ref(block()[0].weight)
        assert weight() is None
    finally:
        gc.enable()


def test_a_property_keeps_its_error():
    class Broken(nn.Layer):
        size = property(lambda self: self.missing)

    with pytest.raises(AttributeError, match="missing"):
        _ = Broken().size


def test_paths():
    net, relu = nn.Sequential(("inner", block())), nn.ReLU()
    assert net.get_sublayer("") is net and net.get_submodule("inner.0") is net.inner[0]
    assert net.get_parameter("inner.0.bias") is net.inner[0].bias
    assert net.get_buffer("inner.steps") is net.inner.steps
    net.set_sublayer("inner.1", relu, strict=True)
    net.set_submodule("inner.last", relu)
    assert list(net.inner)[1:] == [relu, relu]
    for wrong in (
        lambda: net.get_sublayer("inner.0.bias"),
        lambda: net.get_parameter("inner.steps"),
        lambda: net.get_buffer("inner.0.bias"),
        lambda: net.set_sublayer("inner.other", relu, strict=True),
        lambda: net.set_sublayer("inner.steps", relu),
    ):
        with pytest.raises(AttributeError):
            wrong()
    with pytest.raises(ValueError, match="set_sublayer"):
        net.set_sublayer("", relu)


def test_the_names_from_pytorch():
    net = nn.Module()
    net.add_module("a", nn.Linear(1, 1))
    net.register_module("b", None)
    net.register_parameter("p", parameter(2))
    assert [name for name, _ in net.named_modules()] == ["", "a"]
    assert list(net.modules()) == [net, net.a] and net.parameters(recurse=False)[0] is net.p
    net.a.register_forward_hook(lambda layer, inputs, output: output * 0 + net.p)
    net.a(paddle.ones([1])).backward()
    assert net.p.grad.tolist() == [1]
    net.zero_grad(set_to_none=False)
    assert net.p.grad.tolist() == [0]
    net.zero_grad()
    assert net.p.grad is None
    assert all(p.stop_gradient for p in net.requires_grad_(False).parameters())
    assert nn.modules.container.ModuleList(modules=[net])[0] is nn.ModuleDict({"k": net})["k"]


@pytest.mark.parametrize(
    ("cast", "linear", "norm", "steps"),
    [
        (lambda n: n.to("cpu", "float64"), "float64", "float64", "float64"),
        (lambda n: n.astype("float16"), "float16", "float16", "float16"),
        (lambda n: n.type(paddle.float64), "float64", "float64", "float64"),
        (lambda n: n.double().cpu(), "float64", "float64", "int64"),
        (lambda n: n.half(), "float16", "float16", "int64"),
        (lambda n: n.float16(), "float16", "float32", "int64"),
        (lambda n: n.bfloat16(excluded_layers=[nn.Linear]), "float32", "bfloat16", "int64"),
        (lambda n: n.double().float(nn.Linear), "float64", "float32", "int64"),
    ],
)
def test_casts_keep_the_tensors(cast, linear, norm, steps):
    net = block()
    weight, before = net[0].weight, net[0].weight.numpy()
    weight.sum().backward()
    assert cast(net) is net and net[0].weight is weight
    found = [x.dtype for x in (weight, weight.grad, net[1]._mean, net.steps)]
    assert found == [getattr(paddle, name) for name in (linear, linear, norm, steps)]
    np.testing.assert_allclose(weight.astype("float32").numpy(), before, atol=1e-2)
    weight.sum().backward()
    assert weight.grad.tolist() == [[2, 2], [2, 2]]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda n: n.to("gpu"), ValueError),
        (lambda n: n.cuda(), ValueError),
        (lambda n: n.xpu(), ValueError),
        (lambda n: n.to(blocking=1), AssertionError),
        (lambda n: n.astype(), ValueError),
        (lambda n: n.float(3), TypeError),
        (lambda n: n.backward(), ValueError),
        (lambda n: n.get_extra_state(), RuntimeError),
        (lambda n: n.sharded_state_dict(), NotImplementedError),
        (lambda n: n.full({}), NotImplementedError),
        (lambda n: n.set_state_dict({"steps": np.ones(1, "float32")}), AssertionError),
    ],
)
def test_refusals(call, error):
    with pytest.raises(error):
        call(block())


def test_forms_of_the_state():
    net = block()
    assert net.to_static_state_dict().keys() - net.state_dict().keys() == {"cache"}
    assert [key for key, _ in net.full()] == sorted(net.state_dict())
    for detached in (net.state_dict(prefix="x."), net.state_dict(None, "x.", False)):
        assert detached["x.0.weight"].stop_gradient
    assert net.state_dict(None, True, "x.")["x.0.weight"] is net[0].weight


def test_state_dict_hooks():
    net = block()
    net[0].register_state_dict_hook(lambda state: state.update(extra=1))
    handle = net.register_state_dict_hook(lambda state: {"count": state["extra"]})
    assert net.state_dict() == {"count": 1}
    assert net.set_state_dict(net.state_dict(use_hook=False)) == ([], [])
    handle.remove()
    assert "steps" in net.state_dict()


def test_load_state_dict():
    layer, given = nn.Linear(1, 1), {"weight": paddle.ones([1, 1]), "bias": paddle.ones([1])}
    assert repr(layer.load_state_dict(given)) == "<All keys matched successfully>"
    assert layer(paddle.ones([1])).tolist() == [2]
    given = {key: value.astype("float64") for key, value in given.items()}
    layer.load_state_dict(given, assign=True)
    given["bias"][0] = 5
    assert layer(paddle.ones([1], "float64")).tolist() == [6] and layer.bias.trainable
    assert layer.load_state_dict(given | {"x": 1}, strict=False).unexpected_keys == ["x"]
    with pytest.raises(RuntimeError, match=r"Unexpected key.*'x'"):
        layer.load_state_dict(given | {"x": 1})


def test_a_layer_pickled_by_the_first_release():
    hook = nn.layer.layers._Hook()
    vars(hook).update(function=lambda _, x, y: y * 2, with_kwargs=False, always_call=False)
    layer = object.__new__(nn.LeakyReLU)
    tables = {"_parameters": {}, "_sub_layers": {}, "_buffers": {"a": paddle.ones([1])}}
    hooks = {"_forward_pre_hooks": [], "_forward_post_hooks": [hook]}
    own = {"_unsaved_buffers": {"a"}, "_options": {"negative_slope": 0.5}, "_name": None}
    layer.__setstate__({"_full_name": "old", "_dtype": "float32", **tables, **hooks, **own})
    assert layer(-layer.a).tolist() == [-1] and not layer.state_dict()


def test_create_tensor():
    layer = nn.Layer("scope")
    made = layer.create_tensor("out", persistable=True)
    paddle.assign(paddle.ones([2]), made)
    assert (made.name, made.tolist()) == (f"{layer.full_name()}.out", [1, 1]) and made.persistable
    assert layer.create_variable(dtype="int32").dtype == paddle.int32
    assert layer._helper.get_default_dtype() == "float32"


def test_dicts():
    a, b = nn.ReLU(), nn.Linear(1, 1)
    layers = nn.LayerDict([("z", a)])
    layers.update(nn.LayerDict({"y": b, "x": a}))
    del layers["x"]
    assert list(layers.items()) == [("z", a), ("y", b)] and "y" in layers
    assert list(layers.state_dict()) == ["y.weight", "y.bias"] and layers.pop("z") is a
    layers.clear()
    assert not len(layers) and not list(layers.values())
    with pytest.raises(ValueError, match="pairs"):
        nn.LayerDict([("a", a, b)])
    named = nn.ParameterDict({"b": parameter(1)})
    named.update([("a", parameter(2))])
    assert list(named) == list(named.state_dict()) == ["b", "a"] and named["a"].tolist() == [2]
    with pytest.raises(TypeError, match="Parameter"):
        named["c"] = paddle.ones([1])


def test_parameter_list():
    row = nn.ParameterList([parameter(1), parameter(2)]).append(parameter(3))
    row[0] = parameter(4)
    assert [p.item() for p in row] == [4, 2, 3] and list(row.state_dict()) == ["0", "1", "2"]
    assert row[-1].item() == 3 and len(row[1:]) == 2
    with pytest.raises(IndexError, match="3"):
        row[3]


def test_lazy_parameters():
    with paddle.LazyGuard():
        layer = nn.Embedding(3, 2, padding_idx=1, weight_attr=init.Constant(2))
    twin = copy.deepcopy(layer).double()
    assert layer.weight.shape == [3, 2] and not layer.weight._is_initialized()
    assert layer.weight.numpy().size == 0 and "Not initialized" in repr(layer.weight)
    for use in (lambda: layer(paddle.to_tensor([0])), lambda: pickle.dumps(layer.weight)):
        with pytest.raises(RuntimeError):
            use()
    for each in (layer, twin):
        each.weight.initialize()
        assert each(paddle.to_tensor([0, 1])).tolist() == [[2, 2], [0, 0]]
    with pytest.raises(AssertionError, match="initialize"):
        layer.weight.initialize()


def test_a_parameter_of_a_given_shape():
    made = nn.Parameter([2], "float64", name="given", trainable=False)
    made.set_value(np.ones(2))
    assert (made.name, made.stop_gradient, made.tolist()) == ("given", True, [1, 1])

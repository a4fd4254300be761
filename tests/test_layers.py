import copy
import pickle
import re

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.nn import functional as F
from paddle.nn import initializer as init
from paths import path, program

INF = float("inf")


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(3, 3)
        self.scale = self.create_parameter([3], default_initializer=init.Constant(2))
        self.rest = nn.Sequential(nn.LayerNorm(3), self.first)
        self.register_buffer("count", paddle.zeros([1]))
        self.offset = paddle.ones([3])

    def forward(self, x):
        return self.rest(self.first(x) * self.scale) + self.offset


def names(pairs):
    return [name for name, _ in pairs]


def test_walks_give_a_shared_member_once():
    net = Net()
    own = ["scale", "first.weight", "first.bias", "rest.0.weight", "rest.0.bias"]
    every = [*own, "rest.1.weight", "rest.1.bias"]
    assert names(net.named_parameters()) == own
    assert names(net.named_parameters(remove_duplicate=False)) == every
    assert names(net.named_parameters("net", include_sublayers=False)) == ["net.scale"]
    assert names(net.named_sublayers()) == ["first", "rest", "rest.0"]
    assert names(net.named_buffers()) == ["count", "offset"]
    assert list(net.state_dict()) == ["scale", "count", *every[1:]]
    visited = []
    assert net.rest.apply(visited.append) is net.rest
    assert visited == [net.rest[0], net.first, net.rest]


def test_members_are_replaced_and_deleted():
    net = Net()
    for name, wrong in (("scale", paddle.ones([3])), ("first", 1), ("count", 1)):
        with pytest.raises(TypeError, match=name):
            setattr(net, name, wrong)
    net.scale = None
    net.count = nn.Parameter(paddle.ones([1]))
    del net.rest
    assert list(net.state_dict()) == ["count", "first.weight", "first.bias"]
    assert net.scale is None and not hasattr(net, "rest")
    assert net.add_parameter("extra", nn.Parameter(paddle.ones([1]))) is net.extra
    with pytest.raises(KeyError, match="exists"):
        net.register_buffer("first", None)
    with pytest.raises(ValueError, match="__init__"):
        object.__new__(Net).first = nn.ReLU()


def test_modes_and_gradients():
    net = Net()
    assert not any(layer.training for layer in net.eval().sublayers(include_self=True))
    assert all(layer.training for layer in net.train().sublayers(include_self=True))
    net(paddle.randn([4, 3])).square().sum().backward()
    assert all(p.grad.numpy().any() for p in net.parameters())
    net.clear_gradients()
    assert not any(p.grad.numpy().any() for p in net.parameters())


def loaded(net):
    twin = Net()
    assert twin.set_state_dict({k: v.numpy() for k, v in net.state_dict().items()}) == ([], [])
    return twin


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda n: pickle.loads(pickle.dumps(n)), loaded])
def test_copies_are_equal_and_independent(clone):
    net, x = Net(), paddle.randn([4, 3])
    twin, expected = clone(net), net(x).numpy()
    net.first.weight.set_value(paddle.zeros([3, 3]))
    np.testing.assert_array_equal(twin(x).numpy(), expected)
    assert twin.rest[1] is twin.first and twin.parameters()[0] is twin.scale
    twin(x).sum().backward()
    assert twin.scale.grad is not None and net.scale.grad is None


def test_set_state_dict_reports_what_does_not_fit():
    with pytest.warns(UserWarning, match="skipped"):
        result = nn.Linear(2, 2).set_state_dict({"weight": paddle.ones([3]), "other": 1})
    assert result == (["weight", "bias"], ["weight", "other"])


def test_hooks():
    layer, calls = nn.Identity(), []
    double = layer.register_forward_pre_hook(lambda _, inputs: inputs[0] * 2)
    layer.register_forward_pre_hook(
        lambda _, inputs, kwargs: ((inputs[0] + 1,), kwargs), prepend=True, with_kwargs=True
    )
    layer.register_forward_post_hook(lambda _, inputs, output: -output)
    layer.register_forward_post_hook(lambda *given: calls.append(given[2]), always_call=True)
    assert layer(1) == -4
    double.remove()
    assert layer(1) == -2
    layer.forward = lambda x: x / 0
    with pytest.raises(ZeroDivisionError):
        layer(1)
    assert calls == [-4, -2, None]


@pytest.mark.parametrize("build", [nn.LayerList, lambda layers: nn.Sequential(*layers)])
def test_containers_act_as_lists(build):
    a, b, c, d = (nn.Linear(1, 1) for _ in range(4))
    row = build([a, b]).append(c)
    row.insert(-1, d)
    del row[0]
    row[-1] = a
    assert list(row) == [b, d, a] == row.sublayers() and list(row[1:]) == [d, a]
    first = 0 if isinstance(row, nn.LayerList) else 1  # a Sequential's layers keep their names
    assert names(row.named_children()) == [str(first + i) for i in range(3)]
    with pytest.raises(IndexError, match="3"):
        row[3]


def test_names_and_reprs():
    net = nn.Sequential(
        ("a", nn.Linear(2, 3)), ("b", nn.LayerList([nn.ELU(name="e"), nn.Flatten()]))
    )
    assert re.fullmatch(
        r"linear_\d+\.w_0 linear_\d+\.b_0", f"{net.a.weight.name} {net.a.bias.name}"
    )
    assert repr(net.a.bias).startswith("Parameter containing:\nTensor(shape=[3]")
    assert repr(net).splitlines() == [
        "Sequential(",
        "  (a): Linear(in_features=2, out_features=3, dtype=float32)",
        "  (b): LayerList(",
        "    (0): ELU(alpha=1.0, name=e)",
        "    (1): Flatten()",
        "  )",
        ")",
    ]


def test_param_attr():
    attr = paddle.ParamAttr("frozen", init.Assign([[1, 2]]), trainable=False)
    layer = nn.Linear(1, 2, attr, bias_attr=False)
    assert (layer.weight.name, layer.weight.stop_gradient, layer.bias) == ("frozen", True, None)
    assert layer(paddle.to_tensor([[3.0]])).tolist() == [[3, 6]]
    with pytest.raises(ValueError, match="frozen"):
        nn.Linear(1, 2, attr)
    assert nn.Linear(2, 2, attr.initializer).weight.tolist() == [[1, 2]]


def test_a_parameter_aliases_its_data():
    data = paddle.zeros([2])
    parameter = nn.Parameter(data)
    data[0] = 5
    assert parameter.tolist() == [5, 0] and parameter.trainable and data.stop_gradient


@pytest.mark.parametrize(
    ("initializer", "shape", "mean", "variance", "uniform"),
    [
        (None, [100, 300], 0, 2 / 400, True),
        (init.Normal(1, 3), [30000], 1, 9, False),
        (init.Uniform(2, 5), [30000], 3.5, 9 / 12, True),
        (init.XavierNormal(gain=2), [50, 100, 3, 3], 0, 8 / 1350, False),
        (init.XavierUniform(3, 5), [30000], 0, 2 / 8, True),
        (init.KaimingNormal(), [50, 100, 3, 3], 0, 2 / 900, False),
        (init.KaimingUniform(None, 1, "leaky_relu", "fan_out"), [100, 300], 0, 1 / 300, True),
    ],
)
def test_initial_distributions(initializer, shape, mean, variance, uniform):
    made = paddle.create_parameter(shape, "float32", default_initializer=initializer)
    standard = (made.numpy() - mean) / variance**0.5
    assert abs(standard.mean()) < 0.03 and abs(standard.var() - 1) < 0.03
    assert (abs(standard).max() < 1.733) == uniform


def test_a_program_reads_parameters_when_it_runs():
    x = np.arange(6, dtype="float32").reshape(2, 3)
    with program() as main:
        layer = nn.Linear(3, 2)
        y = layer(paddle.static.data("x", [-1, 3]))
    layer.bias.set_value([1, 2])
    (got,) = paddle.static.Executor().run(main, {"x": x}, [y])
    np.testing.assert_allclose(got, x @ layer.weight.numpy() + [1, 2], atol=1e-5)


@pytest.mark.parametrize(
    ("layer", "function", "options"),
    [
        (nn.ReLU, F.relu, ()),
        (nn.ReLU6, F.relu6, ()),
        (nn.LeakyReLU, F.leaky_relu, (0.2,)),
        (nn.ELU, F.elu, (0.2,)),
        (nn.GELU, F.gelu, (True,)),
        (nn.Silu, F.silu, (True,)),
        (nn.Swish, F.silu, ()),
        (nn.Sigmoid, paddle.sigmoid, ()),
        (nn.Tanh, paddle.tanh, ()),
        (nn.Softplus, F.softplus, (2, 3)),
        (nn.Hardswish, F.hardswish, ()),
        (nn.Hardsigmoid, F.hardsigmoid, ()),
        (nn.Softmax, F.softmax, (0,)),
        (nn.LogSoftmax, F.log_softmax, (0,)),
        (nn.CELU, F.celu, (0.2,)),
        (nn.SELU, F.selu, (1.5, 0.2)),
        (nn.GLU, F.glu, (0,)),
        (nn.Hardshrink, F.hardshrink, (2,)),
        (nn.Softshrink, F.softshrink, (2,)),
        (nn.Hardtanh, F.hardtanh, (-2, 3)),
        (nn.ThresholdedReLU, F.thresholded_relu, (2, 3)),
        (nn.LogSigmoid, F.log_sigmoid, ()),
        (nn.Mish, F.mish, ()),
        (nn.Softsign, F.softsign, ()),
        (nn.Tanhshrink, F.tanhshrink, ()),
        (nn.Maxout, F.maxout, (2, -1)),
        (nn.RReLU, F.rrelu, (0.5, 0.5)),
        (nn.Softmax2D, lambda x: F.softmax(x, 1), ()),
        (nn.PReLU, lambda x, count, slope: F.leaky_relu(x, slope), (3, 0.5)),
        (nn.Unflatten, paddle.unflatten, (-1, [2, -1])),
    ],
)
def test_activation_layers(layer, function, options):
    x = paddle.randn([2, 3, 5, 4]) * 4
    assert layer(*options)(x.clone()).tolist() == function(x, *options).tolist()


def test_loss_layers():
    x, y = paddle.rand([3, 4]), paddle.to_tensor([0, 1, 2, 1])
    options = (paddle.rand([3]), 2, "sum", False, 0, False, 0.1)
    assert nn.CrossEntropyLoss(*options)(x, target=y) == F.cross_entropy(x, y, *options)
    assert nn.MSELoss("sum")(x, 2 * x) == F.mse_loss(x, 2 * x, "sum")


def test_one_hot_fits_the_largest_class():
    assert F.one_hot(paddle.to_tensor([2, 0])).tolist() == [[0, 0, 1], [1, 0, 0]]


def soft_loss(x):
    return F.cross_entropy(x, paddle.to_tensor([0.0, 1.0]), soft_label=True)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    ("function", "x", "value", "gradient"),
    [
        *[
            (function, [-INF, -1e30, 2.0**100, INF], [0, 0, 2.0**100, INF], [0, 0, 1, 1])
            for function in (F.gelu, nn.GELU(True), F.silu, F.hardswish, F.softplus, F.mish)
        ],
        (F.log_sigmoid, [-INF, -500, 500, INF], [-INF, -500, 0, 0], [1, 1, 0, 0]),
        (F.softsign, [-INF, 0, INF], [-1, 0, 1], [0, 1, 0]),
        (
            lambda x: F.maxout(x.reshape([1, 4, 1, 1]), 2).flatten(),
            [3, 3, -INF, -INF],
            [3, -INF],
            [1, 0, 1, 0],
        ),
        (lambda x: F.normalize(x, axis=0, epsilon=0.5), [0, 0], [0, 0], [2, 2]),
        (lambda x: F.pairwise_distance(x, x.detach(), epsilon=0), [1, 2], 0, [0, 0]),
        (F.elu, [-INF, 500, INF], [-1, 500, INF], [0, 1, 1]),
        (F.softmax, [-INF, 900, 900], [0, 0.5, 0.5], [0, 0, 0]),
        (F.log_softmax, [-INF, 900], [-INF, 0], [1, -1]),
        (soft_loss, [-INF, 3], 0, [0, 0]),
        (lambda x: F.cross_entropy(x, paddle.to_tensor(1)), [-INF, 0, 500], 500, [0, -1, 1]),
        (lambda x: F.cross_entropy(x, paddle.to_tensor(-100)), [-INF, -INF], 0, [0, 0]),
    ],
)
def test_extreme_inputs(function, x, value, gradient, compiled):
    x = paddle.to_tensor(x, "float32", stop_gradient=False)
    with path(compiled):
        y = function(x)
        y.backward()
    np.testing.assert_allclose(y.numpy(), value, atol=1e-7)
    np.testing.assert_allclose(x.grad.numpy(), gradient, atol=1e-7)

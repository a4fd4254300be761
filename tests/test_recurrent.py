"""Recurrent cells and networks, against a plain NumPy loop."""

import numpy as np
import pytest

import paddle
from operators import test_table as table
from operators.table import SMALL, Case, Row, T
from paddle import nn
from paddle.nn.layer import rnn
from paths import path, program

NETWORKS = {
    "tanh": nn.SimpleRNN,
    "relu": lambda *args, **kwargs: nn.SimpleRNN(*args, **kwargs, activation="relu"),
    "gru": nn.GRU,
    "lstm": nn.LSTM,
    "projected": lambda *args, **kwargs: nn.LSTM(*args, **kwargs, proj_size=2),
}
each_network = pytest.mark.parametrize("kind", NETWORKS)
flatten = paddle.utils.flatten


@pytest.fixture(autouse=True)
def seeded():
    paddle.seed(0)


def assert_all_close(got, want, tolerance=2e-5):
    for a, b in zip(flatten(got), flatten(want), strict=True):
        assert tuple(a.shape) == tuple(b.shape)
        np.testing.assert_allclose(np.array(a), np.array(b), tolerance, tolerance, equal_nan=False)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def step(cell, x, h, c=None):
    w = {name: value.numpy() for name, value in cell.named_parameters()}
    a, b = x @ w["weight_ih"].T + w["bias_ih"], h @ w["weight_hh"].T + w["bias_hh"]
    if isinstance(cell, nn.SimpleRNNCell):
        return [np.tanh(a + b) if cell.activation == "tanh" else np.maximum(a + b, 0)]
    if isinstance(cell, nn.GRUCell):
        (r, z, _), (*_, new), (*_, old) = (np.split(v, 3, -1) for v in (sigmoid(a + b), a, b))
        return [z * h + (1 - z) * np.tanh(new + r * old)]
    i, f, g, o = np.split(a + b, 4, -1)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return [sigmoid(o) * np.tanh(c) @ w.get("weight_ho", np.eye(c.shape[-1])), c]


def reference(network, x, states, lengths):
    """One sequence at a time, without its padding."""
    states, cells = [s.numpy() for s in states], iter(range(len(states[0])))
    for layer in network:
        outputs = []
        for cell, order, index in zip(layer.children(), (1, -1), cells):
            outputs.append(np.zeros((*x.shape[:2], states[0].shape[2])))
            for row, length in enumerate(lengths):
                for time in range(length)[::order]:
                    after = step(cell, x[row, time], *(s[index, row] for s in states))
                    outputs[-1][row, time] = after[0]
                    for s, value in zip(states, after):
                        s[index, row] = value
        x = np.concatenate(outputs, -1)
    return [x, *states]


@each_network
@pytest.mark.parametrize("time_major", [False, True])
def test_networks_follow_the_reference(kind, time_major):
    network = NETWORKS[kind](4, 3, 2, "bidirect", time_major)
    x, lengths = paddle.randn([3, 19, 4]), [19, 0, 7]
    swap = (lambda x: x.transpose([1, 0, 2])) if time_major else (lambda x: x)
    states = [paddle.randn([4, 3, s.shape[2]]) for s in flatten(network(swap(x))[1])]
    y, last = network(swap(x), states, paddle.to_tensor(lengths))
    if kind == "projected":
        y = y * swap(nn.functional.sequence_mask(paddle.to_tensor(lengths), 19, y.dtype)[..., None])
    assert_all_close([swap(y), last], reference(network, x.numpy(), states, lengths))


@each_network
def test_a_cell_takes_one_step(kind):
    cell, x = NETWORKS[kind](4, 3)[0].cell, paddle.randn([2, 4])
    zeros = cell.get_initial_states(x)
    y, states = cell(x)
    assert_all_close(states, step(cell, x.numpy(), *(s.numpy() for s in flatten(zeros))))
    assert_all_close(y, flatten(states)[0])
    assert_all_close(cell(x, states)[1], step(cell, x.numpy(), *map(np.array, flatten(states))))


def as_row(kind, time, direction="bidirect"):
    """The network as a function of its input, states and parameters, for the table's checks."""
    network = NETWORKS[kind](2, 3, direction=direction)
    cells = list(network[0].children())
    slots = [(cell, name, p.shape) for cell in cells for name, p in cell.named_parameters()]
    states = [T(len(cells), "m", shape[0]) for shape in np.reshape(cells[0].state_shape, (-1, 1))]

    def call(x, lengths, states, *parameters):
        for (cell, name, _), value in zip(slots, parameters):
            vars(cell)[name] = value
        return flatten(network(x, states, lengths))

    weights = [T(*shape, low=-0.7, high=0.7) for *_, shape in slots]
    case = Case(T("m", time, 2), T("m", low=1, high=12, dtype="int32"), states, *weights)
    return Row(kind, None, [case], "f", call, tolerance=10)


@each_network
def test_derivatives_to_second_order(kind):
    row = as_row(kind, 3)
    table.check_derivatives(row, row.cases[0], "float64", kind)


@pytest.mark.parametrize("kind", ["gru", "lstm", "projected"])
def test_programs_with_unknown_batch_and_time(kind):
    table.check_program(as_row(kind, "m", "forward"), [SMALL, SMALL | {"m": 1}, SMALL | {"m": 0}])


@pytest.mark.slow
@each_network
def test_compiled_steps_equal_numpy(kind):
    with path(compiled=True):
        table.check_program(as_row(kind, "m"), [SMALL | {"m": 19}])
        row = as_row(kind, 9, "forward")
        table.check_derivatives(row, row.cases[0], "float64", kind)


def results_and_gradients(function, layer, *inputs):
    results = flatten(function(*inputs))
    return results, paddle.grad(sum(y.sin().sum() for y in results), layer.parameters())


class Wrapped(nn.RNNCellBase):
    """A cell of the user's own, which hides a built-in one."""

    def __init__(self, inner):
        super().__init__()
        self.inner, self.input_size = inner, inner.input_size

    @property
    def state_shape(self):
        return self.inner.state_shape

    def forward(self, inputs, states, factor=1.0):
        return self.inner(inputs * factor, states)


@pytest.mark.parametrize("cell", [nn.LSTMCell, nn.GRUCell, nn.SimpleRNNCell])
def test_any_cell_runs_as_a_built_in_one_does(cell):
    cells = cell(4, 3), cell(4, 3)
    fast, slow = nn.BiRNN(*cells), nn.BiRNN(*map(Wrapped, cells))
    x, lengths = paddle.randn([2, 5, 4]), paddle.to_tensor([5, 2])
    got = results_and_gradients(lambda: slow(x, None, lengths, factor=2.0), slow)
    assert_all_close(got, results_and_gradients(fast, fast, x * 2, None, lengths))


@pytest.mark.parametrize("wrap", [Wrapped, lambda cell: cell], ids=["own", "built-in"])
def test_traced_and_static_runs_for_changing_sizes(wrap):
    layer = nn.RNN(wrap(nn.LSTMCell(4, 3)), is_reverse=True)
    traced = paddle.jit.to_static(lambda x, n: layer(x, None, n), full_graph=True)
    with program() as main:
        inputs = paddle.static.data("x", [-1, -1, 4]), paddle.static.data("n", [-1], "int64")
        fetched = flatten(layer(inputs[0], None, inputs[1]))
    for batch, time in ((2, 3), (3, 4), (4, 1)):
        x, n = paddle.randn([batch, time, 4]), paddle.arange(batch) + 1
        want = results_and_gradients(layer, layer, x, None, n)
        assert_all_close(results_and_gradients(traced, layer, x, n), want)
        assert_all_close(paddle.static.Executor().run(main, {"x": x, "n": n}, fetched), want[0])


def test_a_network_is_one_operator_in_a_program():
    network = nn.GRU(4, 3, 2)
    with program() as main:
        network(paddle.static.data("x", [-1, -1, 4]))
    assert str(main).count("rnn(") == 1


def test_hooks_on_a_cell_run_in_each_step():
    cell, calls = nn.GRUCell(4, 3), []
    cell.register_forward_post_hook(lambda *_: calls.append(1))
    nn.RNN(cell)(paddle.ones([2, 5, 4]))
    assert len(calls) == 5


def test_nested_inputs_states_and_outputs():
    class Sums(nn.RNNCellBase):
        state_shape, state_dtype = {"a": [2], "b": ([-1], [-1, 1])}, "int64"

        def forward(self, inputs, states):
            total = states["a"] + inputs[0] * inputs[1]
            return {"total": total}, {"a": total, "b": tuple(x + 1 for x in states["b"])}

    x = paddle.arange(6).reshape([3, 1, 2])
    outputs, states = nn.RNN(Sums(), time_major=True)((x, x), None, paddle.to_tensor([2]))
    assert outputs["total"].tolist() == [[[0, 1]], [[4, 10]], [[20, 35]]]
    assert [x.tolist() for x in flatten(states)] == [[[4, 10]], [2], [[2]]]


def test_dropout_lies_between_layers_and_only_in_training():
    network, (x, y) = nn.GRU(4, 3, 2, dropout=1.0), paddle.randn([2, 2, 5, 4])
    assert_all_close(network(x)[0], network[1](paddle.zeros([2, 5, 3]))[0])
    assert not paddle.allclose(network(x)[1][0], network(y)[1][0])
    assert_all_close(network.eval()(x)[0], network[1](network[0](x)[0])[0])


def test_padding_reaches_neither_results_nor_gradients():
    network, x = nn.LSTM(4, 3, direction="bidirect"), paddle.randn([2, 5, 4])
    lengths = paddle.to_tensor([5, 2])
    want = results_and_gradients(network, network, x, None, lengths)
    x[1, 2:] = np.nan
    assert_all_close(results_and_gradients(network, network, x, None, lengths), want)


def test_results_may_be_written_to_before_backward():
    network = nn.LSTM(4, 3)
    for result in flatten(network(paddle.randn([2, 5, 4]))):
        result.scale_(2.0).sum().backward(retain_graph=True)
    assert network.weight_hh_l0.grad.abs().sum() > 0


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_other_dtypes(dtype):
    network, x = nn.LSTM(4, 3), paddle.randn([2, 5, 4])
    paddle.set_default_dtype(dtype)
    try:
        other = nn.LSTM(4, 3)
    finally:
        paddle.set_default_dtype("float32")
    other.set_state_dict({key: p.astype(dtype) for key, p in network.state_dict().items()})
    got = flatten(results_and_gradients(other, other, x.astype(dtype)))
    assert {y.dtype for y in got} == {getattr(paddle, dtype)}
    want = results_and_gradients(network, network, x)
    assert_all_close([y.astype("float32") for y in got], want, 0.05)


@pytest.mark.parametrize("level", ["O1", "O2"])
def test_half_inputs_meet_float32_weights_under_auto_cast(level, monkeypatch):
    monkeypatch.setenv("OARLOCK_AMP", "1")
    network, x = nn.LSTM(4, 3), paddle.randn([2, 5, 4])
    with paddle.amp.auto_cast(level=level, dtype="bfloat16", use_promote=False):
        got = flatten(results_and_gradients(network, network, x.astype("bfloat16")))
    want = results_and_gradients(network, network, x)
    assert_all_close([y.astype("float32") for y in got], want, 0.1)


def test_parameters_have_two_names():
    network = nn.GRU(2, 3, direction="bidirect", bias_ih_attr=False)
    state = network.state_dict()
    assert state["weight_hh_l0_reverse"] is state["0.cell_bw.weight_hh"]
    assert len(network.parameters()) == 8 and "bias_ih_l0" not in state
    assert state["0.cell_fw.bias_ih"].stop_gradient and not state["0.cell_fw.bias_ih"].any()
    assert repr(nn.LSTM(2, 3, 2)).startswith("LSTM(2, 3, num_layers=2\n  (0): RNN(\n")
    assert network.flatten_parameters() is None


def test_split_states_and_concat_states():
    states = tuple(paddle.randn([2, 4, 5, 3]))
    parts = rnn.split_states(states, True, 2)
    assert_all_close(parts[1][0][1], states[1][2])
    assert_all_close(rnn.concat_states(parts, True, 2), states)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: nn.LSTMCell(4, 0),
        lambda x: nn.LSTMCell(4, 3, proj_size=3),
        lambda x: nn.SimpleRNN(4, 3, activation="gelu"),
        lambda x: nn.GRU(4, 3, direction="backward"),
        lambda x: nn.GRU(4, 3, 0),
        lambda x: nn.GRU(4, 3, dropout=2),
        lambda x: nn.BiRNN(nn.GRUCell(4, 3), nn.GRUCell(3, 3)),
        lambda x: nn.GRU(3, 3)(x),
        lambda x: nn.GRU(4, 3)(x[0]),
        lambda x: nn.GRU(4, 3)(x.astype("float64")),
        lambda x: nn.GRU(4, 3)(x, paddle.zeros([1, 1, 3])),
        lambda x: nn.LSTM(4, 3)(x, paddle.zeros([1, 2, 3])),
        lambda x: nn.GRU(4, 3)(x, None, paddle.to_tensor([1])),
        lambda x: nn.GRU(4, 3)(x, None, paddle.ones([2])),
        lambda x: nn.GRUCell(4, 3)(x[0], paddle.zeros([5, 2])),
        lambda x: nn.RNN(Wrapped(nn.GRUCell(4, 3)))(x[:, :0]),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ValueError, match=r"^\w+: "):
        call(paddle.ones([2, 5, 4]))

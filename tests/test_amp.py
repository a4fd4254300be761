import numpy as np
import pytest

import paddle
from paddle import amp, nn
from paddle.amp import debugging


@pytest.fixture
def on(monkeypatch):
    monkeypatch.setenv("OARLOCK_AMP", "1")


def labels(*tensors):
    return " ".join(str(x.dtype).removeprefix("paddle.") for x in tensors)


def test_it_is_off_on_the_cpu(monkeypatch):
    monkeypatch.delenv("OARLOCK_AMP", raising=False)
    layer, x = nn.Linear(2, 2), paddle.ones([2, 2])
    assert amp.decorate(layer, level="O2") is layer
    with pytest.warns(UserWarning, match="no effect"), amp.auto_cast(level="O2"):
        assert labels(layer.weight, layer(x)) == "float32 float32"
        assert not amp.is_autocast_enabled()
    with pytest.warns(UserWarning, match="no effect"):
        scaler = amp.GradScaler()
    assert scaler.scale(x) is x and scaler.state_dict() == {} and not scaler.is_enable()
    assert not amp.is_float16_supported() and not amp.is_bfloat16_supported()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "float16 float16 float32 float32 float32"),
        ({"level": "O0"}, "float32 float32 float32 float32 float32"),
        ({"level": "OD"}, "float16 float32 float32 float32 float32"),
        ({"level": "O2", "dtype": "bfloat16"}, "bfloat16 bfloat16 bfloat16 float32 float32"),
        ({"level": "O2", "use_promote": False}, "float16 float16 float16 float16 float16"),
        ({"custom_black_list": {"matmul_v2"}}, "float32 float32 float32 float32 float32"),
        ({"custom_white_list": ["exp", "tanh"]}, "float16 float16 float16 float32 float16"),
    ],
)
def test_levels_and_lists(on, options, expected):
    x = paddle.full([2, 2], 0.5)
    with amp.auto_cast(**options):
        y = x @ x
        results = y, y.abs(), y.exp(), paddle.concat([y, x]), paddle.tanh(x=x)
    assert labels(*results) == expected and y.astype("float32").tolist() == x.tolist()


def test_a_write_in_place_keeps_its_dtype(on):
    x = paddle.zeros([2], "float16")
    with amp.auto_cast():
        assert labels(x.exp_(), x.exp()) == "float16 float32" and x.tolist() == [1, 1]


def test_blocks_nest_and_traces_follow_them(on):
    x = paddle.ones([2, 2])
    x.stop_gradient = False
    square = paddle.jit.to_static(lambda x: paddle.matmul(x, x), full_graph=True)
    with paddle.autocast("cpu", paddle.bfloat16):
        assert paddle.is_autocast_enabled() and amp.is_bfloat16_supported()
        names = {paddle.get_autocast_cpu_dtype(), paddle.get_autocast_gpu_dtype()}
        assert names == {paddle.get_autocast_dtype()} == {"bfloat16"}
        with amp.auto_cast(False):
            wide = square(x)
        narrow = square(x)
    narrow.sum().backward()
    assert labels(wide, narrow, square(x), x.grad) == "float32 bfloat16 float32 float32"
    assert x.grad.tolist() == [[4, 4], [4, 4]] and amp.get_autocast_dtype() == "float16"


def test_refusals():
    both = {"custom_white_list": ["exp"], "custom_black_list": ["exp"]}
    for options in ({"level": "O3"}, {"dtype": "float32"}, both):
        with pytest.raises(ValueError, match=r"^auto_cast: "):
            amp.auto_cast(**options)
    with pytest.raises(ValueError, match=r"^decorate: "):
        amp.decorate(nn.Linear(1, 1), level="OD")


def test_a_decorated_model_trains_as_in_float32(on):
    def run(level):
        paddle.seed(0)
        x, last = paddle.randn([16, 4]), nn.Linear(8, 4)
        model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1D(8), nn.LayerNorm(8), last)
        optimizer = paddle.optimizer.Momentum(0.05, parameters=model.parameters())
        if level == "O2":
            options = {"save_dtype": "float64", "master_grad": True, "excluded_layers": last}
            assert amp.decorate(model, optimizer, level, **options) == (model, optimizer)
        scaler = amp.GradScaler(level != "O0", 256.0)
        for _ in range(10):
            optimizer.clear_grad()
            with amp.auto_cast(level=level):
                loss = (model(x) - x).square().mean()
            scaled = scaler.scale(loss)
            scaled.backward()
            scaler.minimize(optimizer, scaled)
        return loss.item(), model, optimizer

    loss, model, optimizer = run("O2")
    assert [loss, run("O1")[0]] == pytest.approx([run("O0")[0]] * 2, rel=0.01)
    assert labels(*(layer.weight for layer in model)) == "float16 float32 float32 float32"
    master = optimizer.state_dict()["master_weights"][model[0].weight.name]
    saved = model.state_dict()["0.weight"]
    assert labels(model[0].weight.grad, master, saved) == "float32 float32 float64"


def test_the_scale_adapts_and_overflows_are_skipped(on):
    p = nn.Parameter(paddle.zeros([2]))
    optimizer = paddle.optimizer.SGD(1.0, [p])
    scaler, scales = amp.GradScaler(True, 8.0, 4.0, 0.5, 2, 2), []
    for slope in (1, np.inf, 1, 1, np.nan, np.inf, 1):
        state, scaler = scaler.state_dict(), amp.GradScaler()
        scaler.load_state_dict(state)
        scaler.scale((p * slope).sum()).backward()
        scaler.unscale_(optimizer)
        np.testing.assert_array_equal(p.grad.numpy(), slope)
        scaler.step(optimizer)
        with pytest.raises(RuntimeError, match="update"):
            scaler.step(optimizer)
        scaler.update()
        optimizer.clear_grad()
        scales.append(scaler.state_dict()["scale"].item())
    assert p.tolist() == [-4, -4] and scales == [8, 8, 8, 32, 32, 16, 16]


def test_a_scalers_settings(on):
    scaler = amp.GradScaler()
    assert scaler.is_enable() and scaler.is_use_dynamic_loss_scaling()
    scaler.set_init_loss_scaling(4.0), scaler.set_incr_ratio(3.0), scaler.set_decr_ratio(0.1)
    scaler.set_incr_every_n_steps(5), scaler.set_decr_every_n_nan_or_inf(6)
    assert scaler.get_init_loss_scaling() == scaler.scale(paddle.ones([])).item() == 4
    assert (scaler.get_incr_ratio(), scaler.get_decr_ratio()) == (3, 0.1)
    assert (scaler.get_incr_every_n_steps(), scaler.get_decr_every_n_nan_or_inf()) == (5, 6)
    with pytest.raises(AssertionError, match="incr_ratio"):
        scaler.set_incr_ratio(1.0)


def test_numerics_are_checked(capsys):
    x = paddle.to_tensor([0, np.inf, -2, 0.0])
    counts, values = debugging.check_numerics(x, "op", "x", debugging.DebugMode.CHECK_NAN_INF)
    assert (counts.tolist(), values.tolist()) == ([0, 1, 2], [np.inf, -2, np.inf])
    assert "1 infinite" in capsys.readouterr().out
    with pytest.raises(RuntimeError, match="an output"):
        debugging.check_layer_numerics(lambda self, x: x.log())(None, x[2:])
    debugging.enable_tensor_checker(debugging.TensorCheckerConfig(True, skipped_op_list=["log"]))
    try:
        x.log()
        with pytest.raises(RuntimeError, match=r"^sqrt: "):
            x.sqrt()
    finally:
        debugging.disable_tensor_checker()
    assert x.sqrt()[1].item() == np.inf


def test_operators_are_counted(on, capsys):
    x = paddle.ones([2, 2])
    with debugging.collect_operator_stats(), amp.auto_cast():
        paddle.matmul(x, x).exp().exp()
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert rows == [["exp", *"0020"], ["matmul", *"1000"]]

import copy
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import paddle
from paddle import nn, static
from paddle.nn.initializer import Constant
from paddle.static import Executor, data
from programs import building, held

X = np.linspace(-1, 2, 12, dtype="float32").reshape(4, 3)
run = Executor().run


def regression(optimizer=None):
    attr = paddle.ParamAttr("w", Constant(0.5))
    loss = static.nn.fc(data("x", [None, 3]), 1, weight_attr=attr, bias_attr=False).square().mean()
    return loss, optimizer and optimizer.minimize(loss)


def descended(steps, rate=0.1):
    w = np.full((3, 1), 0.5)
    for _ in range(steps):
        w -= rate * X.T @ X @ w / 2
    return w


def test_startup_initialises_parameters_and_optimizer_state_again():
    with building() as (main, startup):
        loss, _ = regression(paddle.optimizer.Adam(0.1))
        losses = []
        for _ in range(2):
            assert run(startup) == []
            assert not held("w_moment1_0").any()
            losses.append([run(main, {"x": X}, [loss])[0] for _ in range(3)])
    assert losses[0] == losses[1]
    assert losses[0][2] < losses[0][0]


def test_training_without_startup_shows_in_the_layer():
    with (
        paddle.base.framework.dynamic_mode(False),
        static.program_guard(static.Program(), static.Program()),
    ):
        layer = nn.Linear(3, 1, Constant(0.5), bias_attr=False)
        paddle.optimizer.SGD(0.1).minimize(layer(data("x", [None, 3])).square().mean())
        run(feed={"x": X})
    assert_allclose(layer.weight.numpy(), descended(1), 1e-5)


def test_an_eager_layer_trains_in_a_program():
    layer = nn.Linear(3, 1, Constant(0.5), bias_attr=False)
    with building() as (main, startup):
        paddle.optimizer.Momentum(0.1, 0.0).minimize(layer(data("x", [4, 3])).square().mean())
        run(startup)
        run(main, [{"x": X}])
    assert_allclose(layer.weight.numpy(), descended(1), 1e-5)


def test_scopes_hold_separate_values():
    scopes = static.Scope(), static.Scope()
    with building() as (main, startup):
        regression(paddle.optimizer.SGD(0.1))
    for steps, scope in enumerate(scopes, 1):
        run(startup, scope=scope)
        for _ in range(steps):
            run(static.CompiledProgram(main, static.BuildStrategy()), {"x": X}, scope=scope)
    for steps, scope in enumerate(scopes, 1):
        assert_allclose(np.array(scope.find_var("w").get_tensor()), descended(steps), 1e-5)
    tensor, kid = scopes[0].find_var("w").get_tensor(), scopes[0].new_scope()
    tensor.set(np.full((3, 1), 0.5, "float32"), paddle.CPUPlace())
    assert_allclose(run(main, {"x": X}, "w", scope=kid)[0], descended(1), 1e-5)
    assert kid.local_var_names() == [] and kid.find_var("absent") is None
    tensor.set(np.ones((3, 1), "int32"), paddle.CPUPlace())
    with pytest.raises(ValueError, match="'w' is float32"):
        run(main, {"x": X}, scope=kid)


def test_a_name_is_shared_within_and_between_programs():
    with building() as (main, startup):
        regression(paddle.optimizer.SGD(0.1))
        with static.program_guard(other := static.Program(), startup):
            x = data("x", [None, 3])
            y = sum(static.nn.fc(x, 1, weight_attr="w", bias_attr=False) for _ in range(2))
            with pytest.raises(ValueError, match="named 'w'"):
                static.nn.fc(x, 2, weight_attr="w")
        assert [p.name for p in other.all_parameters()] == ["w"]
        run(startup)
        main.all_parameters()[0].set_value(np.full((3, 1), 0.5, "float32"))
        run(main, {"x": X})
        assert_allclose(run(other, {"x": X}, y)[0], 2 * X @ descended(1), 1e-5)


def test_seeds_and_later_initializers():
    with building() as (main, startup):
        layer = nn.Linear(3, 3)
        Constant(7)(layer.bias)
        twin = copy.deepcopy(layer)
        drawn = paddle.rand([3])
        startup.random_seed = main.random_seed = 5
        weights = [run(startup, fetch_list=layer.weight.name)[0] for _ in range(2)]
        assert_array_equal(*weights)
        assert_array_equal(twin.weight.numpy(), weights[0])
        assert layer.bias.numpy().tolist() == [7] * 3
        first, second = (run(main, fetch_list=drawn)[0] for _ in range(2))
        assert_array_equal(run(main.clone(), fetch_list=drawn)[0], first)
        assert (first != second).all()


def test_fetched_variables_are_copies_and_updates_are_in_place():
    with building() as (main, startup):
        w = static.create_parameter([64, 64], "float32", "w", default_initializer=Constant(1))
        paddle.optimizer.SGD(0.25).minimize((w * w).sum())
        run(startup)
        (first,) = run(main, fetch_list=[w])
        address = static.global_scope()._find("w")._data.ctypes.data
        (second,) = run(main, fetch_list=[w])
        assert static.global_scope()._find("w")._data.ctypes.data == address
    assert (first == 0.5).all() and (second == 0.25).all()


def test_append_backward_and_fetching_by_name():
    with building() as (main, _):
        loss, _ = regression()
        unused = static.create_parameter([1], "float32")
        (w, gradient), (other, none) = static.append_backward(loss)
        assert (w.name, gradient.name, other is unused, none) == ("w", "w@GRAD", True, None)
        assert static.append_backward(loss, ["w"], no_grad_set={"w"})[0][1] is None
        loss.persistable = True
        found, value = run(main, {"x": X}, ["w@GRAD", loss.name])
        assert held(loss.name) == value
    assert_allclose(found, (0.5 - descended(1)) * 10, 1e-5)


@pytest.mark.parametrize("in_branch", [False, True])
@pytest.mark.parametrize("early", [False, True])
def test_clone_for_test(early, in_branch):
    with building() as (main, startup):
        x, norm = data("x", [None, 3]), nn.BatchNorm1D(3)

        def layers():
            return nn.functional.dropout(norm(x), 0.5)

        y = static.nn.cond(x.sum() > 0, layers, lambda: x) if in_branch else layers()
        test = main.clone(for_test=True) if early else None
        paddle.optimizer.Adam(0.1).minimize(y.square().mean())
        test = test or main.clone(for_test=True)
        run(startup)
        run(main, {"x": X})
        state = {name: np.array(value) for name, value in main.state_dict().items()}
        (found,) = run(test, {"x": X}, y)
        for name, value in state.items():
            assert_array_equal(held(name), value)
        assert set(test.state_dict()) == set(main.state_dict("param"))
    weight, bias, mean, variance = (state[p.name] for p in norm.parameters())
    assert_allclose(mean, X.mean(0) / 10, 1e-5)
    assert_allclose(found, (X - mean) / np.sqrt(variance + 1e-5) * weight + bias, 1e-5)


def test_a_clone_grows_apart():
    with building() as (main, _):
        loss, _ = regression()
        with static.program_guard(twin := main.clone()):
            paddle.optimizer.SGD(0.1).minimize(loss)
        later = loss + 1
        run(main, {"x": X}, later)
        assert (held("w") == 0.5).all()
        run(twin, {"x": X})
        assert_allclose(held("w"), descended(1), 1e-5)
        with pytest.raises(ValueError, match="does not compute"):
            run(twin, {"x": X}, later)


def test_pruning_chooses_among_optimizers_and_drops_other_writes():
    with building() as (main, startup):
        count = static.create_global_var([1], 0, "int64", True, name="count")
        paddle.increment(count)
        loss, first = regression(paddle.optimizer.SGD(0.1))
        v = static.create_parameter([1], "float32", "v", default_initializer=Constant(1))
        paddle.optimizer.SGD(0.5).minimize((v * data("y", [1])).sum())
        run(startup)
        assert len(run(main, {"x": X}, [loss, first], use_prune=True)) == 1
        assert (held("v"), held("count")) == (1, 0)
        assert_allclose(held("w"), descended(1), 1e-5)
        run(main, {"x": X, "y": X[0, :1]}, [loss])
        assert (held("v"), held("count")) == (1.5, 1)


def test_a_schedule_is_read_in_each_run():
    schedule = paddle.optimizer.lr.StepDecay(0.5, 1, 0.5)
    with building() as (main, _):
        v = static.create_parameter([1], "float32", "v", default_initializer=Constant(1))
        paddle.optimizer.SGD(schedule).minimize(v.sum())
        seen = []
        for _ in range(2):
            seen += [x.item() for x in run(main, fetch_list=[v, "learning_rate_0"])]
            main.lr_scheduler.step()
    assert seen == [0.5, 0.5, 0.25, 0.25]


def test_checkpoints(tmp_path):
    path = tmp_path / "new" / "model"
    with building() as (main, startup):
        regression(paddle.optimizer.Adam(0.1))
        run(main, {"x": X})
        static.save(main, path)
        state = static.load_program_state(path)
        assert state["w_beta1_pow_acc_0"].shape == (1,)
        assert list(static.load_program_state(f"{path}.pdparams", main.all_parameters())) == ["w"]
        wanted = run(main, {"x": X}, "w")
        for restore in (
            lambda: static.load(main, path),
            lambda: static.set_program_state(main, state),
            lambda: main.set_state_dict(state),
        ):
            run(startup)
            with warnings.catch_warnings(action="error"):
                restore()
            assert_array_equal(run(main, {"x": X}, "w"), wanted)
        with pytest.raises(ValueError, match="'w' is float32"):
            static.set_program_state(main, {"w": np.ones(2, "float32")})
        with pytest.warns(UserWarning, match="absent"):
            main.set_state_dict({"absent": X})
        static.create_parameter([1], "float32", "late")
        with pytest.raises(RuntimeError, match="late"):
            static.load(main, path)


def test_exponential_moving_average():
    with building() as (main, _):
        regression(paddle.optimizer.SGD(0.1))
        average = static.ExponentialMovingAverage(0.5)
        average.update()
        for _ in range(2):
            run(main, {"x": X})
        with average.apply(Executor()):
            assert_allclose(held("w"), (descended(1) + 2 * descended(2)) / 3, 1e-5)
        assert_allclose(held("w"), descended(2), 1e-5)


def test_weight_norm():
    with building() as (main, startup):
        attr = static.WeightNormParamAttr(1, "w", Constant(2))
        y = static.nn.fc(data("x", [4, 3]), 2, weight_attr=attr)
        run(startup)
        assert_allclose(held("w_g"), [[12**0.5] * 2], 1e-6)
        static.global_scope().find_var("w_g").get_tensor().set(np.float32([[3**0.5, 0]]))
        assert_allclose(run(main, {"x": X}, y)[0], X.sum(1)[:, None] * [1, 0], 1e-5)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.TransformerEncoderLayer(4, 2, 4, dropout=0.5),
        lambda: nn.LSTM(4, 3, 2, dropout=0.5),
        lambda: nn.Sequential(nn.RReLU(), nn.AlphaDropout(), nn.Dropout(mode="downscale_in_infer")),
    ],
)
def test_a_clone_for_test_is_the_layer_in_eval(make):
    x, layer = np.linspace(-1, 1, 24, dtype="float32").reshape(2, 3, 4), make()
    with building() as (main, _):
        y = paddle.utils.flatten(layer(data("x", [None, 3, 4])))[0]
    layer.eval()
    wanted = paddle.utils.flatten(layer(paddle.to_tensor(x)))[0].numpy()
    assert_allclose(run(main.clone(for_test=True), {"x": x}, y)[0], wanted, 1e-4, 1e-5)
    assert not np.allclose(run(main, {"x": x}, y)[0], wanted, 1e-4, 1e-5)


def test_a_frozen_parameter_can_be_thawed():
    with building() as (main, _):
        v = static.create_global_var([1], 3, "float32")
        v.stop_gradient = False
        assert run(main, fetch_list=static.gradients(v * v, v))[0] == 6


def test_a_layer_saves_what_its_scope_holds(tmp_path):
    with building() as (main, _):
        layer = nn.Linear(3, 1, Constant(0.5), bias_attr=False)
        paddle.optimizer.SGD(0.1).minimize(layer(data("x", [4, 3])).square().mean())
        run(main, {"x": X})
        paddle.save(layer.state_dict(), str(tmp_path / "layer"))
        layer.set_state_dict({"weight": np.zeros((3, 1), "float32")})
        assert not held(layer.weight.name).any()
    assert_allclose(paddle.load(str(tmp_path / "layer"))["weight"].numpy(), descended(1), 1e-5)

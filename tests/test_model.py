"""paddle.Model, its callbacks, summary and flops."""

import copy
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import paddle
from paddle import callbacks, nn
from paddle.static import InputSpec
from paths import program

X = np.random.default_rng(0).normal(size=(10, 2)).astype("float32")
Y = (X[:, :1] > 0).astype("int64")


def data():
    return paddle.io.TensorDataset([paddle.to_tensor(X), paddle.to_tensor(Y)])


def prepared(rate=0.1, net=None, optimizer=paddle.optimizer.SGD, **options):
    model = paddle.Model(net or nn.Linear(2, 2))
    options = {"loss": nn.CrossEntropyLoss(), "metrics": paddle.metric.Accuracy()} | options
    model.prepare(optimizer(rate, parameters=model.parameters()), **options)
    return model


class Record(callbacks.Callback):
    def __init__(self):
        self.sizes, self.rates, self.evaluated = [], [], []

    def on_epoch_begin(self, epoch, logs=None):
        self.sizes.append([])
        self.rates.append(self.model._optimizer.get_lr())

    def on_train_batch_end(self, step, logs=None):
        self.sizes[-1].append(logs["batch_size"])

    def on_eval_end(self, logs=None):
        self.evaluated.append((len(self.sizes) - 1, logs["batch_size"]))


def fit(model, *more, train=None, **options):
    record = Record()
    model.fit(train or data(), data(), callbacks=[record, *more], **{"verbose": 0} | options)
    return record


def test_fit_evaluate_and_predict():
    model = prepared(1.0)
    record = fit(model, batch_size=[4, 10], epochs=12, eval_freq=5, drop_last=True)
    assert record.sizes == [[4, 4]] * 12 and record.evaluated == [(0, 10), (5, 10), (10, 10)]
    logits = model.network(paddle.to_tensor(X))
    last = nn.functional.cross_entropy(logits[6:], paddle.to_tensor(Y[6:])).item()
    assert model.evaluate(data(), 6, verbose=0) == {"loss": [pytest.approx(last)], "acc": 1}
    (batches,) = model.predict(data(), 6, verbose=0)
    (whole,) = model.predict(data(), 6, num_workers=1, stack_outputs=True, verbose=0)
    assert [len(batch) for batch in batches] == [6, 4]
    np.testing.assert_allclose(whole, logits.numpy(), 1e-5)


def test_single_batches_and_modes():
    model = prepared(net=nn.Sequential(nn.Dropout(1.0), nn.Linear(2, 2)))
    assert model.predict_batch(X)[0].any() and not model.network.training
    ((loss,), (accuracy,)) = model.train_batch([X], [Y])
    assert loss == pytest.approx(np.log(2)) and accuracy == np.mean(Y == 0)
    assert len(prepared(metrics=None).eval_batch(X, Y)) == 1
    assert prepared(loss=None).eval_batch(X[:1], Y[:1]) in ([0], [1])


class Stream(paddle.io.IterableDataset):
    def __iter__(self):
        return zip(X, Y)


@pytest.mark.parametrize("train", [data, Stream])
def test_accumulated_gradients_are_those_of_a_larger_batch(train):
    net, loss = nn.Linear(2, 2), nn.CrossEntropyLoss(reduction="sum")
    twin = copy.deepcopy(net)
    prepared(net=net, loss=loss).fit(data(), batch_size=4, shuffle=False, verbose=0)
    options = {"batch_size": 2, "shuffle": False, "accumulate_grad_batches": 2, "verbose": 0}
    prepared(net=twin, loss=loss).fit(train(), **options)
    np.testing.assert_allclose(twin.weight.numpy(), net.weight.numpy(), 1e-5)


def test_num_iters():
    assert fit(prepared(), batch_size=4, num_iters=7).sizes == [[4, 4, 2], [4, 4, 2], [4]]
    assert fit(prepared(), batch_size=4, num_iters=2, epochs=9).sizes == [[4, 4]]
    model = prepared()
    assert (
        model.evaluate(data(), 3, verbose=0, num_iters=1)["loss"]
        == model.eval_batch(X[:3], Y[:3])[0]
    )


def test_several_inputs_outputs_and_losses_in_static_mode():
    class Two(nn.Layer):
        def __init__(self):
            super().__init__()
            self.w = self.create_parameter([1], is_bias=True)

        def forward(self, a, b, unused=None):
            return self.w * a, self.w + b

    with program():
        model = paddle.Model(Two(), {"b": InputSpec([1]), "a": InputSpec([1])}, InputSpec([1]))
        optimizer = paddle.optimizer.SGD(1.0, parameters=model.parameters())
        model.prepare(optimizer, lambda p, q, label: [p.sum(), (q * label).sum()])
        batch = {"c": np.float32([5]), "a": np.float32([2]), "b": np.float32([3])}
        model.fit([batch], verbose=0)
        assert model.evaluate([batch], verbose=0) == {"loss": [-14, -20]}


def test_checkpoints_resume_training(tmp_path):
    model, twin = (prepared(optimizer=paddle.optimizer.Adam) for _ in range(2))
    fit(model, batch_size=10, epochs=3, save_dir=tmp_path, save_freq=2)
    names = [f"{name}.{kind}" for name in (0, 2, "final") for kind in ("pdopt", "pdparams")]
    assert sorted(os.listdir(tmp_path)) == names
    for reset in (True, False):
        model.load(tmp_path / "2")
        twin.load(str(tmp_path / "final.pdparams"), reset_optimizer=reset)
        for each in (model, twin):
            each.train_batch(X, Y)
        assert np.allclose(model.network.weight, twin.network.weight) != reset
    wider = paddle.Model(nn.Linear(3, 2))
    with pytest.raises(ValueError, match=r"weight has shape \[2, 2\], not \[3, 2\]"):
        wider.load(tmp_path / "2")
    with pytest.warns(UserWarning, match="weight has shape"):
        wider.load(tmp_path / "2", skip_mismatch=True)
    assert wider.network.bias.tolist() == paddle.load(tmp_path / "2.pdparams")["bias"].tolist()


def test_export_passes_the_inputs_that_were_seen(monkeypatch):
    monkeypatch.setattr(paddle.jit, "save", save := mock.Mock(), raising=False)
    model = prepared()
    with pytest.raises(RuntimeError, match="inputs are unknown"):
        model.save("m", training=False)
    model.predict_batch(X)
    model.save("m", training=False)
    assert save.call_args.args == (model.network, "m")
    assert [spec.shape for spec in save.call_args.kwargs["input_spec"]] == [(-1, 2)]


@pytest.mark.parametrize("level", ["O1", "O2"])
def test_mixed_precision(tmp_path, monkeypatch, level):
    monkeypatch.setenv("OARLOCK_AMP", "1")
    model = prepared(1.0, amp_configs={"level": level, "dtype": "bfloat16"})
    seen = []
    model.network.register_forward_post_hook(lambda layer, x, y: seen.append(y.dtype))
    fit(model, batch_size=5, epochs=12, save_dir=tmp_path)
    model.load(tmp_path / "final")
    assert set(seen) == {paddle.bfloat16} and model.evaluate(data(), verbose=0)["acc"] == 1
    assert (model.network.weight.dtype is paddle.bfloat16) == (level == "O2")


def test_progress(capsys):
    fit(prepared(), batch_size=4, verbose=2, log_freq=2)
    lines = re.sub(r"\d\.\d{4}|[\d.]+m?s", "#", capsys.readouterr().out).splitlines()
    steps = [f"step {n}/3 - loss: # - acc: # - #/step" for n in (2, 3)]
    assert lines == ["Epoch 1/1", *steps, "Eval begin...", *steps, "Eval samples: 10"]
    fit(prepared(), callbacks.ProgBarLogger(verbose=1), batch_size=4)
    assert re.search(r"100%.*3/3.*loss: .* acc: ", capsys.readouterr().out)
    fit(prepared(), batch_size=4)
    assert not capsys.readouterr().out


def test_schedules_step_by_batch_or_by_epoch():
    for more, rates in (([], [1, 0.25]), ([callbacks.LRScheduler(False, True)], [1, 0.5])):
        model = prepared(paddle.optimizer.lr.ExponentialDecay(1.0, 0.5))
        assert fit(model, *more, batch_size=5, epochs=2).rates == rates


class Script(callbacks.Callback):
    """Replaces the results of the evaluations."""

    def __init__(self, name, values):
        self.name, self.values = name, iter(values)

    def on_eval_end(self, logs=None):
        logs[self.name] = next(self.values)


@pytest.mark.parametrize(
    ("options", "values", "best"),
    [
        ({}, [3, 2, 2], 1),
        ({"patience": 2, "min_delta": 0.5}, [3, 4, 2, 1.6, 1.5], 2),
        ({"monitor": "acc", "patience": 2, "baseline": 2}, [1, 3, 3, 2], 1),
    ],
)
def test_early_stopping(tmp_path, options, values, best):
    script = Script(options.get("monitor", "loss"), values)
    stopper = callbacks.EarlyStopping(verbose=0, **options)
    saver = callbacks.ModelCheckpoint(save_dir=tmp_path / "all")
    record = fit(prepared(), script, stopper, saver, batch_size=10, epochs=9, save_dir=tmp_path)
    assert len(record.sizes) == len(values) == stopper.stopped_epoch + 1
    kept, then = (paddle.load(tmp_path / f"{n}.pdparams") for n in ("best_model", f"all/{best}"))
    assert kept["weight"].tolist() == then["weight"].tolist()


def test_the_rate_falls_on_a_plateau():
    reducer = callbacks.ReduceLROnPlateau(factor=0.5, patience=2, cooldown=2, min_lr=0.3, verbose=0)
    record = fit(prepared(1.0), Script("loss", [1] * 8), reducer, batch_size=10, epochs=8)
    assert record.rates == [1, 1, 1, 0.5, 0.5, 0.5, 0.3, 0.3]
    with pytest.warns(UserWarning, match="'f1' is not among"):
        fit(prepared(), callbacks.ReduceLROnPlateau("f1"))


def test_trackers(monkeypatch):
    visualdl, wandb = mock.Mock(), mock.Mock(run=None)
    monkeypatch.setitem(sys.modules, "visualdl", visualdl)
    monkeypatch.setitem(sys.modules, "wandb", wandb)
    model = prepared()
    fit(model, callbacks.VisualDL("logs"), callbacks.WandbCallback("p", tags=["t"]), batch_size=5)
    final = model.evaluate(data(), 5, verbose=0)
    writer, run = visualdl.LogWriter.return_value, wandb.init.return_value
    scalars = [call.kwargs for call in writer.add_scalar.call_args_list]
    assert [(s["tag"], s["step"]) for s in scalars[::2]] == [
        ("train/loss", 0),
        ("train/loss", 1),
        ("eval/loss", 0),
    ]
    assert scalars[-1]["value"] == final["acc"] and wandb.init.call_args.kwargs["tags"] == ["t"]
    run.log.assert_called_with(
        {"eval/loss": final["loss"][0], "eval/acc": final["acc"], "epoch": 0}
    )
    assert writer.close.call_count == run.finish.call_count == 1


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: paddle.Model(nn.ReLU(), 3), AssertionError),
        (lambda: paddle.Model(nn.ReLU()).train_batch(X), AssertionError),
        (lambda: prepared(loss=3), TypeError),
        (lambda: prepared(metrics=3), AssertionError),
        (lambda: prepared(amp_configs="O3"), ValueError),
        (lambda: prepared(amp_configs={"colour": 1}), ValueError),
        (lambda: prepared().fit(), AssertionError),
        (lambda: prepared().fit(data(), num_iters=0), AssertionError),
        (lambda: prepared().fit(iter([(X, Y)]), epochs=2, verbose=0), ValueError),
        (lambda: prepared().load("absent"), AssertionError),
        (lambda: callbacks.LRScheduler(True, True), ValueError),
        (lambda: callbacks.ReduceLROnPlateau(factor=1), ValueError),
        (lambda: paddle.summary(nn.ReLU()), ValueError),
        (lambda: paddle.summary(nn.ReLU(), (None, -1)), ValueError),
        (lambda: paddle.flops(paddle.static.Program(), [1]), NotImplementedError),
    ],
)
def test_refusals(call, error):
    with pytest.raises(error, match=r"^(Model|LRScheduler|ReduceLROnPlateau|summary|flops)"):
        call()


def convnet():
    layers = [nn.Conv2D(2, 4, 3), nn.BatchNorm2D(4), nn.Tanh(), nn.AvgPool2D(2), nn.Flatten()]
    return nn.Sequential(nn.Sequential(*layers), nn.Linear(36, 5))


def test_summary(capsys):
    net, expected = convnet(), {"total_params": 277, "trainable_params": 269}
    net[1].eval()
    assert paddle.summary(net, (None, 2, 8, 8)) == expected
    assert re.search(r"Conv2D-1 +\[\[1, 2, 8, 8\]\] +\[1, 4, 6, 6\] +76\n", capsys.readouterr().out)
    assert net[0][1].training and not net[1].training and not net[0][1]._mean.any()
    assert paddle.summary(net, input=paddle.ones([3, 2, 8, 8])) == expected
    assert paddle.Model(net, InputSpec([None, 2, 8, 8])).summary() == expected
    assert paddle.summary(nn.Embedding(3, 2), [(1, 4)], ["int64"])["total_params"] == 6


def test_flops(capsys):
    def count_tanh(layer, inputs, output):
        layer.total_ops += int(output.numel())

    net, expected = convnet(), 144 * 19 + 144 * 2 + 36 + 36 * 5
    assert paddle.flops(net, [1, 2, 8, 8]) == expected
    assert "Not counted: Flatten, Tanh" in capsys.readouterr().out
    assert paddle.flops(net, [1, 2, 8, 8], {nn.Tanh: count_tanh}, True) == expected + 144
    assert re.search(r"tanh_\d+ .* 144\n", capsys.readouterr().out)
    assert len(net.state_dict()) == 8


@pytest.mark.slow
@pytest.mark.skipif(not os.path.isdir("/usr/share/datasets/fashion-mnist"), reason="needs the data")
def test_the_example_learns_and_plots(tmp_path):
    script = Path(__file__).parents[1] / "examples/train_fashion_mnist.py"
    options = ["--images", "1024", "--epochs", "4", "--plot", tmp_path / "curves.png"]
    output = subprocess.check_output([sys.executable, script, *options], encoding="utf-8")
    assert float(re.search(r"test images: ([\d.]+)%", output)[1]) > 50
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")

"""Static Programs train alike, and each implementation reads the other's checkpoints."""

import numpy as np
import pytest

import paddle
from paddle import nn, optimizer, static
from programs import building, held

OPTIMIZERS = {
    "sgd": lambda rate: optimizer.SGD(rate, weight_decay=paddle.regularizer.L1Decay(0.01)),
    "momentum": lambda rate: optimizer.Momentum(
        rate, weight_decay=0.01, grad_clip=nn.ClipGradByGlobalNorm(0.5)
    ),
    "adam": lambda rate: optimizer.Adam(rate, epsilon=1e-3, grad_clip=nn.ClipGradByGlobalNorm(0.1)),
    "adamw": lambda rate: optimizer.AdamW(rate, epsilon=1e-3, weight_decay=0.1),
    "rmsprop": lambda rate: optimizer.RMSProp(rate, epsilon=1e-2),
}


def fc(x, size, name, **options):
    """With names of its own, since PaddlePaddle's `unique_name.guard` does not reach `fc`."""
    return static.nn.fc(x, size, 1, paddle.ParamAttr(f"{name}.w", **options), f"{name}.b")


def mlp(x):
    decay = paddle.regularizer.L2Decay(0.1)
    return fc(fc(x, 8, "first", learning_rate=0.5, regularizer=decay).tanh(), 3, "last")


def convnet(x):
    conv = nn.Conv2D(2, 4, 3, weight_attr="conv", bias_attr=False)
    norm = nn.BatchNorm2D(4, weight_attr="scale", bias_attr="shift", name="norm")
    return fc(nn.Sequential(conv, norm, nn.ReLU(), nn.MaxPool2D(2))(x), 3, "last")


def branching(x):
    hidden, cell = fc(x, 3, "first"), nn.Linear(3, 3, "cell.w", "cell.b")
    hidden = static.nn.cond(x.mean() > 0, lambda: hidden.tanh(), lambda: cell(hidden))
    start = [paddle.zeros([1], "int64"), hidden]
    return static.nn.while_loop(lambda i, h: i < 3, lambda i, h: [i + 1, h + cell(h).sin()], start)[
        1
    ]


def build(model, kind, rate):
    x, label = static.data("x", [None, 2, 6, 6]), static.data("label", [None, 1], "int64")
    loss = nn.functional.cross_entropy(model(x), label)
    if kind:
        OPTIMIZERS[kind](rate).minimize(loss)
    return loss


def batch(step):
    dice = np.random.default_rng(step)
    x = dice.normal((-1) ** step / 4, size=(6, 2, 6, 6)).astype("float32")
    return {"x": x, "label": dice.integers(3, size=(6, 1))}


def weights(main):
    """PaddlePaddle counts a scheduled learning rate among the parameters."""
    found = [p for p in main.global_block().all_parameters() if "learning_rate" not in p.name]
    return sorted(found, key=lambda p: p.name)


def start(executor, main, startup):
    executor.run(startup)
    dice = np.random.default_rng(0)
    for p in weights(main):
        if not p.stop_gradient:
            value = dice.normal(0, 0.2, p.shape).astype("float32")
            static.global_scope().find_var(p.name).get_tensor().set(value, paddle.CPUPlace())


def for_test(main, loss, model):
    """PaddlePaddle's `clone` has no `for_test`: there the Program is built twice."""
    if hasattr(main, "all_parameters"):
        return main.clone(for_test=True), loss
    with static.program_guard(test := static.Program(), static.Program()):
        loss = build(model, None, None)
    test.set_is_test_attr()
    return test, loss


def train(model, kind):
    schedule, executor = optimizer.lr.StepDecay(0.05, 2, 0.5), static.Executor()
    with building() as (main, startup):
        loss = build(model, kind, schedule)
        test, test_loss = for_test(main, loss, model)
        start(executor, main, startup)
        losses = []
        for step in range(6):
            losses += executor.run(main, batch(step), [loss])
            losses += executor.run(test, batch(9), [test_loss])
            schedule.step()
        return losses, {p.name: held(p.name) for p in weights(main)}


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        *((mlp, kind) for kind in OPTIMIZERS),
        (convnet, "momentum"),
        (convnet, "adam"),
        (branching, "sgd"),
        (branching, "adamw"),
    ],
)
def test_training(agree, model, kind):
    agree(train, model, kind, tolerance=10)


def resume(path, saves, scheduled):
    executor = static.Executor()
    with building() as (main, startup):
        loss = build(mlp, "adam", optimizer.lr.StepDecay(0.05, 2) if scheduled else 0.05)
        start(executor, main, startup)
        if saves:
            executor.run(main, batch(0), [loss])
            static.save(main, path)
        else:
            static.load(main, path)
        return [float(executor.run(main, batch(step), [loss])[0]) for step in (1, 2)]


@pytest.mark.parametrize("scheduled", [False, True])
def test_checkpoints_go_both_ways(peer, tmp_path, scheduled):
    ours, theirs = str(tmp_path / "ours"), str(tmp_path / "theirs")
    wanted = peer.run(resume, theirs, True, scheduled)
    found = [resume(theirs, False, scheduled), resume(ours, True, scheduled)]
    found.append(peer.run(resume, ours, False, scheduled))
    np.testing.assert_allclose(found, [wanted] * 3, 1e-4)

"""Optimizers, schedules and mixed precision, on both implementations."""

import warnings

import numpy as np
import pytest

import paddle

OPTIMIZERS = [
    "SGD(0.1, weight_decay=L1Decay(0.01), grad_clip=ClipGradByValue(0.1))",
    "SGD(lr.CosineAnnealingDecay(0.1, 7), grad_clip=ClipGradByNorm(0.3))",
    "Momentum(0.05, weight_decay=0.1, grad_clip=ClipGradByGlobalNorm(0.5))",
    "Momentum(0.05, 0.8, use_nesterov=True)",
    "Adagrad(0.1, 0.01, weight_decay=0.1, initial_accumulator_value=0.2)",
    "Adadelta(0.7, 0.001, 0.8, weight_decay=0.1)",
    "RMSProp(0.01, epsilon=0.01)",
    "RMSProp(0.01, 0.8, momentum=0.5, centered=True, weight_decay=0.1)",
    "Rprop(0.01, (0.005, 0.03), etas=(0.6, 1.3))",
    "ASGD(0.1, weight_decay=0.1)",
    "ASGD(0.1, 3)",
    "Adam(0.02, epsilon=0.01, weight_decay=L2Decay(0.1))",
    "Adam(lr.LinearWarmup(0.05, 5, 0, 0.05), 0.8, 0.5, amsgrad=True)",
    "AdamW(0.02, weight_decay=0.5, grad_clip=ClipGradByGlobalNorm(0.5))",
    "AdamW(0.02, weight_decay=0.5, apply_decay_param_fun=lambda name: '.w' in name, amsgrad=True)",
    "Adamax(0.02, 0.8, 0.9, 0.01, weight_decay=0.1)",
    "Lamb(0.02, 0.1, exclude_from_weight_decay_fn=lambda p: p.ndim == 1)",
    "Lamb(0.02, 0.0, always_adapt=True)",
    "NAdam(0.02, epsilon=0.01, momentum_decay=0.5, weight_decay=0.1)",
    "RAdam(0.05, epsilon=0.01)",
    "RAdam(0.05, 0.8, 0.9, weight_decay=0.1)",
]


def names():
    return vars(paddle.optimizer) | vars(paddle.regularizer) | vars(paddle.nn)


def problem(dtype="float32"):
    """Two parameters, and a function that leaves their gradients and returns the loss."""
    rng = np.random.default_rng(0)
    x, y, *starts = (rng.normal(size=shape) for shape in ((9, 4), (9, 3), (4, 3), (3,)))
    x, y = paddle.to_tensor(x, dtype), paddle.to_tensor(y, dtype)
    w, b = (
        paddle.create_parameter(
            start.shape,
            dtype,
            is_bias=start.ndim == 1,
            default_initializer=paddle.nn.initializer.Assign(start),
        )
        for start in starts
    )

    def closure():
        w.clear_grad(), b.clear_grad()
        loss = (paddle.tanh(x @ w + b) - y).square().mean()
        loss.backward()
        return loss

    return w, b, closure


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("call", OPTIMIZERS)
def test_twenty_steps_and_their_state(agree, call, grouped):
    def run(call, grouped):
        with paddle.utils.unique_name.guard():
            w, b, closure = problem()
            given = [w, b]
            if grouped and not call.startswith(("Rprop", "ASGD")):
                given = [{"params": [w]}, {"params": [b], "learning_rate": 0.5}]
            optimizer = eval(f"{call[:-1]}, parameters=given)", names() | {"given": given})
            for _ in range(20):
                closure()
                optimizer.step()
                if callable(optimizer._learning_rate):
                    optimizer._learning_rate.step()
        state = {k: x for k, x in optimizer.state_dict().items() if not k.endswith("_step_0")}
        return w, b, w.grad, state

    agree(run, call, grouped, tolerance=3)


@pytest.mark.parametrize("rate", [0.01, 1.0, 30.0])
@pytest.mark.parametrize("search", [None, "strong_wolfe"])
def test_lbfgs(agree, search, rate):
    def run(search, rate):
        w, b, closure = problem("float64")
        optimizer = paddle.optimizer.LBFGS(
            rate, 4, history_size=3, line_search_fn=search, parameters=[w, b]
        )
        losses = [optimizer.step(closure) for _ in range(3)]
        state = optimizer.state_dict()["state"]
        keys = sorted(state.keys() - {"al"})  # scratch space of PaddlePaddle's
        return w, b, losses, keys, state["n_iter"], state["func_evals"], state["old_sk"]

    agree(run, search, rate if search else min(rate, 0.3), tolerance=100)


@pytest.mark.parametrize(
    "call",
    [
        "ExponentialDecay(0.5, 0.9, last_epoch=3)",
        "NaturalExpDecay(0.5, 0.1)",
        "InverseTimeDecay(0.5, 0.1)",
        "PolynomialDecay(0.5, 7, power=2)",
        "PolynomialDecay(0.5, 7, cycle=True)",
        "StepDecay(0.5, 4, 0.7)",
        "MultiStepDecay(0.5, [3, 9])",
        "PiecewiseDecay([3, 9], [0.5, 0.2, 0.1])",
        "LambdaDecay(0.5, lambda t: 1 / (t + 1))",
        "MultiplicativeDecay(0.5, lambda t: 1 - t / 100)",
        "NoamDecay(16, 5, 2.0)",
        "LinearLR(0.5, 9, 0.2, 0.9)",
        "LinearWarmup(0.3, 5, 0.1, 0.5)",
        "LinearWarmup(CosineAnnealingDecay(0.5, 9), 5, 0.1, 0.5)",
        "LinearWarmup(LinearLR(0.5, 9), 5, 0.1, 0.5)",
        "CosineAnnealingDecay(0.5, 7, 0.1)",
        "CosineAnnealingWarmRestarts(0.5, 4, 1, 0.1)",
        "CosineAnnealingWarmRestarts(0.5, 3, 2)",
        "OneCycleLR(0.5, 24)",
        "OneCycleLR(0.5, 25, 10, 0.01, 0.25, 'linear', True)",
        "CyclicLR(0.1, 0.5, 3, 5)",
        "CyclicLR(0.1, 0.5, 3, mode='triangular2')",
        "CyclicLR(0.1, 0.5, 3, mode='exp_range', exp_gamma=0.9)",
        "CyclicLR(0.1, 0.5, 3, scale_fn=lambda t: 1 / (t + 1), scale_mode='iterations')",
        "ReduceOnPlateau(0.5, factor=0.5, patience=1, cooldown=2, min_lr=0.05)",
        "ReduceOnPlateau(0.5, 'max', 0.5, 2, 0.3, 'abs')",
    ],
)
def test_schedules(agree, call):
    def run(call):
        schedule, states = eval(call, dict(vars(paddle.optimizer.lr))), []
        for metric in np.random.default_rng(0).normal(size=24).tolist():
            schedule.step(metric) if "Plateau" in call else schedule.step()
            states.append(schedule.state_dict())
        return states

    agree(run, call, tolerance=1e-6)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("level", ["O1", "O2"])
def test_mixed_precision_on_the_cpu(agree, level, dtype):
    def run(level, dtype):
        amp, x = paddle.amp, paddle.ones([2, 2])
        model = paddle.nn.Linear(2, 2, paddle.nn.initializer.Constant(0.5))
        optimizer = paddle.optimizer.SGD(0.1, model.parameters())
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model, optimizer = amp.decorate(model, optimizer, level, dtype)
            scaler = amp.GradScaler()
            with amp.auto_cast(level=level, dtype=dtype):
                y, inside = model(x), [amp.is_autocast_enabled(), amp.get_autocast_dtype()]
        loss = scaler.scale(y.sum())
        loss.backward()
        scaler.step(optimizer)
        scaler.update()
        facts = amp.is_float16_supported(), amp.is_bfloat16_supported(), scaler.is_enable()
        return y, loss, model.weight, inside, facts, scaler.state_dict(), len(caught)

    agree(run, level, dtype)

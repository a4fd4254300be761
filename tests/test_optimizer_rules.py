"""Every optimizer against its published rule, eagerly, in one graph, and across a checkpoint."""

import copy
import pickle

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle import optimizer as optim
from paddle.regularizer import L1Decay, L2Decay, WeightDecayRegularizer
from paths import path
from test_optimizers import GRADIENTS, START, adam, parameter, sgd, train

RATE = 0.01


def momentum(nesterov=False, scale=1, l2=0):
    w, v = START, 0
    for g in GRADIENTS:
        g = scale * g + l2 * w
        v = 0.9 * v + g
        w = w - RATE * (g + 0.9 * v if nesterov else v)
    return w


def adagrad(start):
    totals = start + np.cumsum(GRADIENTS**2, 0)
    return START - RATE * (GRADIENTS / (np.sqrt(totals) + 1e-6)).sum(0)


def adadelta():
    w, a, b = START, 0, 0
    for g in GRADIENTS:
        a = 0.95 * a + 0.05 * g**2
        move = np.sqrt((b + 1e-6) / (a + 1e-6)) * g
        w, b = w - RATE * move, 0.95 * b + 0.05 * move**2
    return w


def rmsprop(mu=0, centered=False):
    w, m, s, v = START, 0, 0, 0
    for g in GRADIENTS:
        m, s = 0.95 * m + 0.05 * g, 0.95 * s + 0.05 * g**2
        v = mu * v + RATE * g / np.sqrt(s - centered * m**2 + 1e-6)
        w = w - v
    return w


def rprop():
    w, last, size = START, 0, RATE
    for g in GRADIENTS:
        size = np.clip(size * np.select([g * last > 0, g * last < 0], [1.2, 0.5], 1), 0.002, 0.015)
        last = np.where(g * last < 0, 0, g)
        w = w - np.sign(last) * size
    return w


def asgd(n):
    return START - RATE * sum(GRADIENTS[max(0, t - n) : t].mean(0) for t in range(1, 21))


def adamax():
    w, m, peak = START, 0, 0
    for t, g in enumerate(GRADIENTS, 1):
        m, peak = 0.9 * m + 0.1 * g, np.maximum(0.999 * peak + 1e-8, abs(g))
        w = w - RATE / (1 - 0.9**t) * m / peak
    return w


def with_moments(move):
    w, m, v = START, 0, 0
    for t, g in enumerate(GRADIENTS, 1):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        w = w - RATE * move(t, w, g, m, np.sqrt(v / (1 - 0.999**t)))
    return w


def adamw(t, w, g, m, root):
    return 0.3 * w + m / (1 - 0.9**t) / (root + 1e-8)


def lamb(t, w, g, m, root):
    move = 0.01 * w + m / (1 - 0.9**t) / (root + 1e-6)
    return move * np.linalg.norm(w) / np.linalg.norm(move)


def nadam(t, w, g, m, root):
    mu = 0.9 * (1 - 0.5 * 0.96 ** (0.004 * np.arange(1, t + 2)))
    return (mu[-1] * m / (1 - mu.prod()) + (1 - mu[-2]) * g / (1 - mu[:-1].prod())) / (root + 1e-8)


def radam(t, w, g, m, root):
    rho, m = 1999 - 2 * t * 0.999**t / (1 - 0.999**t), m / (1 - 0.9**t)
    if rho <= 5:
        return m
    ratio = (rho - 4) * (rho - 2) * 1999 / (1995 * 1997 * rho)
    return m * ratio**0.5 / (root + 1e-8 / (1 - 0.999**t) ** 0.5)


RULES = [
    (optim.SGD, {"weight_decay": 0.1}, sgd(RATE, l2=0.1)),
    (optim.Momentum, {"rescale_grad": 0.5, "weight_decay": 0.1}, momentum(scale=0.5, l2=0.1)),
    (optim.Momentum, {"use_nesterov": True}, momentum(nesterov=True)),
    (optim.Adagrad, {"initial_accumulator_value": 0.5}, adagrad(0.5)),
    (optim.Adadelta, {}, adadelta()),
    (optim.RMSProp, {}, rmsprop()),
    (optim.RMSProp, {"momentum": 0.5, "centered": True}, rmsprop(0.5, centered=True)),
    (optim.Rprop, {"learning_rate_range": (0.002, 0.015)}, rprop()),
    (optim.ASGD, {"batch_num": 3}, asgd(3)),
    (optim.Adam, {"amsgrad": True}, adam(RATE, amsgrad=True)),
    (optim.AdamW, {"weight_decay": 0.3}, with_moments(adamw)),
    (optim.Adamax, {}, adamax()),
    (optim.Lamb, {}, with_moments(lamb)),
    (optim.NAdam, {}, with_moments(nadam)),
    (optim.RAdam, {}, with_moments(radam)),
]
each_rule = pytest.mark.parametrize(
    ("kind", "options", "expected"), RULES, ids=[rule[0].__name__ for rule in RULES]
)


@each_rule
@pytest.mark.parametrize("compiled", [False, True])
def test_rule(kind, options, expected, compiled):
    p = parameter()
    with path(compiled):
        train(kind(RATE, parameters=[p], **options), [p])
    np.testing.assert_allclose(p.numpy(), expected, atol=1e-10, rtol=0)


@each_rule
@pytest.mark.parametrize("dtype", ["float32", "float16", "complex64"])
def test_every_shape_and_dtype_resumes_bit_for_bit(kind, options, expected, dtype):
    def build():
        values = (START[0, 0], START[:0], START[0], START[1])
        parameters = [nn.Parameter(paddle.to_tensor(x, dtype)) for x in values]
        rate = RATE if kind is optim.Rprop else optim.lr.ExponentialDecay(RATE, 0.9)
        made = kind(rate, parameters=parameters, **options)
        made._multi_precision = True
        return parameters, made

    def run(parameters, optimizer, steps):
        for step in steps:
            optimizer.zero_grad()
            sum((p * p).abs().sum() for p in parameters[: 3 + step % 2]).backward()
            optimizer.step()
            if kind is not optim.Rprop:
                optimizer._learning_rate.step()

    (old, first), (new, second) = build(), build()
    run(old, first, range(3))
    run(new, second, range(1))
    for source, target in zip(old, new):
        target.set_value(source)
    state = first.state_dict()
    run(old, first, range(3, 6))
    second.load_state_dict(pickle.loads(pickle.dumps(state)))
    run(new, second, range(3, 6))
    assert [p.tolist() for p in new] == [p.tolist() for p in old]
    assert [(p.dtype, p.shape) for p in new[:2]] == [(old[2].dtype, []), (old[2].dtype, [0, 7])]
    assert new[2].dtype == getattr(paddle, dtype)
    assert (abs(new[2].numpy()) < abs(START[0]) + 1e-3).all()


@each_rule
def test_a_whole_step_is_one_graph(kind, options, expected):
    def run(wrap):
        paddle.seed(0)
        model, x = nn.Linear(3, 2), paddle.randn([4, 3])
        schedule = RATE if kind is optim.Rprop else optim.lr.StepDecay(RATE, 2, 0.5)
        groups = [{"params": model.weight}, {"params": model.bias, "learning_rate": 0.5}]
        clip = nn.ClipGradByGlobalNorm(0.5)
        optimizer = kind(schedule, parameters=groups, grad_clip=clip, **options)

        @wrap
        def step(x):
            loss = getattr(model, "forward")(x).square().sum()  # noqa: B009 (all is watched then)
            loss.backward()
            optimizer.step()
            optimizer.clear_grad(set_to_zero=False)
            return loss

        losses, state = [], optimizer.state_dict()
        for count in range(8):
            losses.append(step(x).item())
            if kind is not optim.Rprop:
                schedule.step()
            if count == 5:
                optimizer.set_state_dict(state)
        return step, [*losses, *model.weight.flatten().tolist(), *model.bias.tolist()]

    step, traced = run(paddle.jit.to_static(full_graph=True))
    assert step.get_traced_count() == 1
    np.testing.assert_allclose(traced, run(lambda function: function)[1], rtol=1e-5)


def test_a_graph_follows_set_lr_and_options():
    p = nn.Parameter(paddle.zeros([3000], "float16"))
    optimizer = optim.Momentum(1.0, 0.0, [p], multi_precision=True)

    @paddle.jit.to_static(full_graph=True)
    def step():
        p.sum().backward()
        optimizer.step()
        optimizer.clear_grad()

    step(), step()
    traces = step.get_traced_count()
    optimizer.set_lr(0.5)
    step()
    optimizer.set_lr_scheduler(optim.lr.PiecewiseDecay([1], [4, 8]))
    step()
    assert (p[0].item(), optimizer.get_lr(), step.get_traced_count()) == (-6.5, 4, traces)
    optimizer._momentum = 1.0
    step()
    assert p[0].item() == optimizer._master_weights[p.name][0].item() == -14.5
    with pytest.raises(RuntimeError, match="scheduler"):
        optimizer.set_lr(1.0)


def test_a_function_that_changes_the_rate_runs_eagerly():
    p = nn.Parameter(paddle.zeros([]))
    optimizer = optim.SGD(optim.lr.ExponentialDecay(1.0, 0.5), [p])

    @paddle.jit.to_static
    def step():
        optimizer.apply_gradients([(p, paddle.ones([]))])
        optimizer._learning_rate.step()

    step(), step(), step()
    assert p.item() == -1.75


def test_adamw_chooses_decay_and_rate_by_parameter():
    a, b, c = parameter(), parameter(regularizer=L1Decay(0.2)), parameter()
    optimizer = optim.AdamW(
        RATE / 2,
        parameters=[{"params": [a, b], "weight_decay": paddle.to_tensor(0.3, "float64")}],
        apply_decay_param_fun=lambda name: name == a.name,
        lr_ratio=lambda p: 2,
    )
    optimizer._add_param_group({"params": c, "beta1": 0.5})
    train(optimizer, [a, b, c])
    np.testing.assert_allclose(a.numpy(), with_moments(adamw))
    np.testing.assert_allclose(b.numpy(), adam(RATE, l1=0.2))
    np.testing.assert_allclose(c.numpy(), adam(RATE, beta1=0.5))


def test_low_precision_moments():
    p = parameter("bfloat16")
    optimizer = optim.AdamW(RATE, parameters=[p], use_lowprecision_moment=True)
    train(optimizer, [p], np.ones((1, 5, 7)))
    moment = optimizer._accumulators["moment1"][p.name]
    assert moment.dtype == paddle.bfloat16 and moment[0, 0].item() == pytest.approx(0.1, 0.01)


def test_a_complex_number_is_two_real_ones():
    z = nn.Parameter(paddle.to_tensor(START[0] + 1j * START[1]))
    parts = nn.Parameter(paddle.to_tensor(START[:2]))
    optimizer = optim.Adam(0.1, parameters=[z, parts], grad_clip=nn.ClipGradByValue(1))
    for _ in range(5):
        (z.abs().square().sum() + parts.square().sum()).backward()
        optimizer.step()
        optimizer.clear_gradients()
    np.testing.assert_allclose([z.numpy().real, z.numpy().imag], parts.numpy())


def test_nadam_counts_the_steps_of_paddles_state():
    p = parameter()
    optimizer = optim.NAdam(RATE, parameters=[p])
    train(optimizer, [p], GRADIENTS[:7])
    state = optimizer.state_dict()
    assert list(state) == optimizer.get_opti_var_name_list()
    del state[f"{p.name}_step_0"]
    optimizer.set_state_dict(state)
    p, optimizer = copy.deepcopy((p, optimizer))
    train(optimizer, [p], GRADIENTS[7:])
    np.testing.assert_allclose(p.numpy(), with_moments(nadam))


class Heavy(optim.Optimizer):
    """Momentum, as it would be written for Paddle."""

    def _create_accumulators(self, block, parameters):
        for p in parameters:
            self._add_accumulator("speed", p)

    def _append_optimize_op(self, block, param_and_grad):
        p, gradient = param_and_grad
        speed = self._get_accumulator("speed", p)
        paddle.assign(0.9 * speed + gradient, speed)
        p.subtract_(self._create_param_lr(param_and_grad) * speed)


def test_subclasses_written_for_paddle():
    class Halved(optim.Adam):
        def _append_optimize_op(self, block, param_and_grad):
            param_and_grad[0].optimize_attr["learning_rate"] = 0.5
            return super()._append_optimize_op(block, param_and_grad)

    class Square(WeightDecayRegularizer):
        def __call__(self, param, grad, block):
            return 0.1 * param

    a, b, c = parameter(), parameter(), parameter()
    first, second = (Heavy(RATE, [a], L2Decay(0.1)) for _ in range(2))
    train(first, [a], GRADIENTS[:5])
    second.set_state_dict(first.state_dict())
    train(second, [a], GRADIENTS[5:])
    train(Halved(2 * RATE, parameters=[{"params": b}], weight_decay=0.1), [b])
    train(optim.SGD(RATE, [c], Square()), [c])
    np.testing.assert_allclose(a.numpy(), momentum(l2=0.1))
    np.testing.assert_allclose(b.numpy(), adam(RATE, l2=0.1))
    np.testing.assert_allclose(c.numpy(), sgd(RATE, l2=0.1))


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    ("clip", "expected"),
    [
        (nn.ClipGradByValue(3.5), [3, -3.5, 3.5]),
        (nn.ClipGradByValue(5, min=-1), [3, -1, 5]),
        (nn.ClipGradByNorm(10), [3, -4, 10]),
        (nn.ClipGradByGlobalNorm(6.5), [1.5, -2, 6]),
        (nn.ClipGradByGlobalNorm(14), [3, -4, 12]),
    ],
    ids=str,
)
def test_clipping(clip, expected, compiled):
    a, b, spared = (nn.Parameter(paddle.zeros(shape)) for shape in ([2], [], []))
    spared.need_clip = False
    (3 * a[0] - 4 * a[1] + 12 * b + 100 * spared).backward()
    with path(compiled):
        optim.SGD(1.0, [a, b, spared], grad_clip=clip).step()
    assert [-x for x in (*a.tolist(), b.item(), spared.item())] == pytest.approx([*expected, 100])


@pytest.mark.parametrize(
    ("error", "kind", "options"),
    [
        (ValueError, optim.Momentum, {"momentum": None}),
        (ValueError, optim.RMSProp, {"rho": -1.0}),
        (ValueError, optim.ASGD, {"batch_num": 0}),
        (ValueError, optim.Rprop, {"etas": (1, 2)}),
        (ValueError, optim.Rprop, {"learning_rate": 100.0}),
        (ValueError, optim.NAdam, {"learning_rate": -1.0}),
        (TypeError, optim.AdamW, {"weight_decay": L2Decay(0.1)}),
        (ValueError, optim.LBFGS, {"history_size": 0}),
    ],
)
def test_refusals(error, kind, options):
    with pytest.raises(error, match=f"^{kind.__name__}: "):
        kind(**{"learning_rate": RATE, "parameters": [parameter()]} | options)


def valley(**options):
    x, y = (nn.Parameter(paddle.to_tensor(start, "float64")) for start in (-1.2, [1.0]))
    optimizer = optim.LBFGS(parameters=[x, y], line_search_fn="strong_wolfe", **options)

    def closure():
        optimizer.clear_grad()
        loss = (1 - x) ** 2 + 100 * (y[0] - x * x) ** 2
        loss.backward()
        return loss

    return x, y, optimizer, closure


def test_lbfgs_finds_the_minimum_and_resumes():
    x, y, first, closure = valley(max_iter=10, history_size=5)
    assert first.step(closure).item() == pytest.approx(24.2)
    u, v, second, other = valley(max_iter=10, history_size=5)
    u.set_value(x), v.set_value(y)
    second.set_state_dict(pickle.loads(pickle.dumps(first.state_dict())))
    for _ in range(5):
        first.step(closure), second.step(other)
    assert [x.item(), y.item()] == [u.item(), v.item()] == pytest.approx([1, 1], abs=1e-4)
    with pytest.raises(NotImplementedError, match="closure"):
        first.minimize(closure())


@pytest.mark.parametrize("search", [None, "strong_wolfe"])
def test_lbfgs_minimizes_the_penalty_too(search):
    p = parameter()
    optimizer = optim.LBFGS(1, parameters=[p], weight_decay=2.0, line_search_fn=search)

    def closure():
        optimizer.clear_grad()
        loss = (p - 3).square().sum()
        loss.backward()
        return loss

    optimizer.step(closure)
    np.testing.assert_allclose(p.numpy(), 1.5)

import pickle

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.optimizer import SGD, Adam
from paddle.regularizer import L1Decay, L2Decay
from paths import path, program

START = np.random.default_rng(0).normal(size=(5, 7))
GRADIENTS = np.random.default_rng(1).normal(size=(20, 5, 7)) * 0.7 ** np.arange(20)[:, None, None]


def sgd(rate, l1=0, l2=0):
    w = START
    for g in GRADIENTS:
        w = w - rate * (g + l1 * np.sign(w) + l2 * w)
    return w


def adam(rate, l1=0, l2=0, beta1=0.9, beta2=0.999, epsilon=1e-8, amsgrad=False):
    w, m, v, top = START, 0, 0, 0
    for t, g in enumerate(GRADIENTS, 1):
        g = g + l1 * np.sign(w) + l2 * w
        m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * g**2
        top = np.maximum(top, v) if amsgrad else v
        w = w - rate * m / (1 - beta1**t) / (np.sqrt(top / (1 - beta2**t)) + epsilon)
    return w


def parameter(dtype="float64", **attr):
    attr = paddle.ParamAttr(initializer=nn.initializer.Assign(START), **attr)
    return paddle.create_parameter(START.shape, dtype, attr=attr)


def train(optimizer, parameters, gradients=GRADIENTS):
    for g in gradients:
        sum((p * paddle.to_tensor(g, p.dtype)).sum() for p in parameters).backward()
        optimizer.step()
        optimizer.clear_grad()


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-12)])
@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        (SGD, {}, sgd(0.01)),
        (SGD, {"weight_decay": L1Decay(0.2)}, sgd(0.01, l1=0.2)),
        (Adam, {}, adam(0.01)),
        (Adam, {"weight_decay": 0.3, "epsilon": 0.1}, adam(0.01, l2=0.3, epsilon=0.1)),
        (Adam, {"beta2": 0.5, "amsgrad": True}, adam(0.01, beta2=0.5, amsgrad=True)),
        (Adam, {"beta1": paddle.to_tensor([0.5])}, adam(0.01, beta1=0.5)),
    ],
)
def test_steps(kind, options, expected, dtype, tolerance, compiled):
    p = parameter(dtype)
    with path(compiled):
        train(kind(0.01, parameters=[p], **options), [p])
    np.testing.assert_allclose(p.numpy(), expected, atol=tolerance, rtol=0)


def test_groups_and_attributes_replace_options():
    a, b, c = parameter(), parameter(learning_rate=3, regularizer=L1Decay(0.1)), parameter()
    other = {"params": c, "learning_rate": 0.5, "beta1": 0.6, "weight_decay": L2Decay(0.4)}
    optimizer = Adam(parameters=[{"params": [a, b]}, other], weight_decay=0.2)
    optimizer.set_lr(0.01)
    assert optimizer.get_lr() == 0.01
    train(optimizer, [a, b, c])
    np.testing.assert_allclose(a.numpy(), adam(0.01, l2=0.2))
    np.testing.assert_allclose(b.numpy(), adam(0.03, l1=0.1))
    np.testing.assert_allclose(c.numpy(), adam(0.005, l2=0.4, beta1=0.6))


@pytest.mark.parametrize("kind", [SGD, Adam])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_master_weights_keep_small_steps(kind, dtype):
    for master, expected in ((True, 1 - 2**-7), (False, 1)):
        p = nn.Parameter(paddle.ones([3], dtype))
        train(kind(2**-13, parameters=[p], multi_precision=master), [p], np.ones((64, 3)))
        assert p.astype("float32").tolist() == [expected] * 3


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_state_resumes_exactly_under_other_names(dtype):
    def build():
        parameters = [parameter(dtype), parameter(dtype, trainable=False), parameter(dtype)]
        return parameters, Adam(0.1, parameters=parameters, amsgrad=True, multi_precision=True)

    (old, first), (new, second) = build(), build()
    train(first, old[2:], GRADIENTS[:3])
    for source, target in zip(old, new):
        target.set_value(source)
    state = first.state_dict()
    train(first, old, GRADIENTS[3:])
    second.set_state_dict(pickle.loads(pickle.dumps(state)))
    train(second, new, GRADIENTS[3:])
    assert [p.tolist() for p in new] == [p.tolist() for p in old]


def test_state_has_paddles_keys_and_is_checked():
    p = parameter(name="w")
    optimizer = Adam(parameters=[p])
    assert optimizer.state_dict() == {}
    train(optimizer, [p], GRADIENTS[:1])
    state = optimizer.state_dict()
    assert list(state) == ["w_moment1_0", "w_moment2_0", "w_beta1_pow_acc_0", "w_beta2_pow_acc_0"]
    assert state["w_beta1_pow_acc_0"].tolist() == [0.9 * 0.9]
    for other, problem in (
        (Adam(parameters=nn.Linear(1, 1, bias_attr=False).parameters()), "shape"),
        (Adam(parameters=[parameter(), parameter()]), "other names"),
        (Adam(parameters=[p], amsgrad=True), "lacks"),
    ):
        with pytest.raises(ValueError, match=problem):
            other.set_state_dict(state)


def test_minimize_uses_present_gradients():
    a, b, unused = (paddle.to_tensor([1.0], stop_gradient=False) for _ in range(3))
    optimizer, alias = SGD(0.25, [a, b, unused]), a.detach()
    loss = a * b
    loss.backward(retain_graph=True)
    _, updated = optimizer.minimize(loss, no_grad_set={b})
    assert len(updated) == 1 and updated[0][0] is a
    assert [t.item() for t in (a, alias, b, unused)] == [0.75, 0.75, 1, 1]
    optimizer.clear_grad(set_to_zero=False)
    assert a.grad is None and a.is_leaf


def test_refusals():
    p = parameter()
    for error, options in (
        (AttributeError, {"parameters": None}),
        (TypeError, {"parameters": p}),
        (TypeError, {"learning_rate": "1"}),
        (TypeError, {"weight_decay": "1"}),
        (ValueError, {"beta2": 1.0}),
        (ValueError, {"parameters": [{"params": [p]}, {"params": [p]}]}),
        (TypeError, {"grad_clip": object()}),
        (TypeError, {"learning_rate": lambda: 0.1}),
    ):
        with pytest.raises(error, match=r"^Adam: "):
            Adam(**{"parameters": [p]} | options)
    with program(), pytest.raises(NotImplementedError, match="static"):
        SGD().step()

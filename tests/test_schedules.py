import math

import numpy as np
import pytest

import paddle
from paddle.optimizer import lr

SCHEDULES = [
    (lambda: lr.ExponentialDecay(8, 0.5), [8, 4, 2, 1]),
    (lambda: lr.NaturalExpDecay(8, math.log(2)), [8, 4, 2, 1]),
    (lambda: lr.InverseTimeDecay(6, 1), [6, 3, 2, 1.5]),
    (lambda: lr.PolynomialDecay(5, 2, 1, power=2), [5, 2, 1, 1]),
    (lambda: lr.PolynomialDecay(5, 2, 1, cycle=True), [5, 3, 1, 2, 1]),
    (lambda: lr.StepDecay(8, 2, 0.5), [8, 8, 4, 4, 2]),
    (lambda: lr.MultiStepDecay(8, [1, 3], 0.5), [8, 4, 4, 2, 2]),
    (lambda: lr.PiecewiseDecay([1, 3], [5, 7, 2]), [5, 7, 7, 2, 2]),
    (lambda: lr.LambdaDecay(2, lambda t: t * t), [0, 2, 8, 18]),
    (lambda: lr.MultiplicativeDecay(2, lambda t: t), [2, 2, 4, 12, 48]),
    (lambda: lr.NoamDecay(4, 4, 16), [0, 1, 2, 3, 4, 8 / 5**0.5]),
    (lambda: lr.LinearLR(8, 2, 0.5), [4, 6, 8, 8]),
    (lambda: lr.LinearWarmup(7, 2, 1, 5), [1, 3, 7, 7]),
    (lambda: lr.LinearWarmup(lr.ExponentialDecay(4, 0.5), 1, 0, 4), [0, 4, 2, 1]),
    (lambda: lr.CosineAnnealingDecay(5, 3, 1), [5, 4, 2, 1, 2]),
    (lambda: lr.CosineAnnealingWarmRestarts(4, 3), [4, 3, 1, 4, 3]),
    (lambda: lr.CosineAnnealingWarmRestarts(4, 1, 3), [4, 4, 3, 1, 4]),
    (lambda: lr.OneCycleLR(8, 6, 4, 0, 0.5), [2, 5, 8, 6, 2, 0]),
    (lambda: lr.OneCycleLR(8, 5, 4, 0, 0.4, "linear", True), [2, 8, 2, 1, 0]),
    (lambda: lr.CyclicLR(1, 5, 1, 2, "triangular2"), [1, 5, 3, 1, 3, 2]),
    (lambda: lr.CyclicLR(1, 9, 1, mode="exp_range", exp_gamma=0.5), [1, 5, 1, 2]),
    (lambda: lr.CyclicLR(1, 2, 1, scale_fn=lambda cycle: cycle), [1, 2, 1, 3]),
]


@pytest.mark.parametrize(("make", "expected"), SCHEDULES)
def test_rates_by_steps_by_jumps_and_from_a_state(make, expected):
    schedule, rates, states = make(), [], []
    for _ in expected:
        rates.append(schedule())
        states.append(schedule.state_dict())
        schedule.step()
    assert rates == pytest.approx(expected)
    for epoch in reversed(range(1, len(rates))):
        schedule.step(epoch)
        resumed = make()
        resumed.set_dict(states[epoch - 1])
        resumed.step()
        assert schedule() == resumed() == rates[epoch]


def test_plateau(capsys):
    options = {"factor": 0.5, "patience": 1, "cooldown": 1, "min_lr": 3, "threshold": 0.1}
    schedule, rates = lr.ReduceOnPlateau(8, **options), []
    for metric in (10, paddle.to_tensor(9.5), np.array([9.1]), 1, 9.2, 9.3, 1, 1, 1, 1):
        state, schedule = schedule.state_dict(), lr.ReduceOnPlateau(8, **options, verbose=True)
        schedule.set_state_dict(state)
        schedule.step(metric)
        rates.append(schedule())
    assert rates == [8, 8, 4, 4, 4, 3, 3, 3, 3, 3]
    assert capsys.readouterr().out.startswith("Epoch 3: ReduceOnPlateau set learning rate to 4.0.")


def test_a_subclass_with_state_of_its_own():
    class Counting(lr.LRScheduler):
        total = 0

        def get_lr(self):
            self.total += self.base_lr
            return self.total

        def state_keys(self):
            self.keys = ["total"]

    schedule = Counting(2)
    schedule.step()
    assert (schedule(), schedule.state_dict()) == (4, {"total": 4})


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (NotImplementedError, lr.LRScheduler),
        (TypeError, lambda: lr.StepDecay("1", 1)),
        (ValueError, lambda: lr.StepDecay(-1, 1)),
        (AssertionError, lambda: lr.StepDecay(1, 0)),
        (RuntimeError, lambda: lr.StepDecay(1, 1).set_state_dict({})),
        (ValueError, lambda: lr.MultiStepDecay(1, [2, 1])),
        (ValueError, lambda: lr.PiecewiseDecay([1], [1])),
        (TypeError, lambda: lr.LambdaDecay(1, 1)),
        (AssertionError, lambda: lr.LinearWarmup(1, 1, 1, 1)),
        (ValueError, lambda: lr.OneCycleLR(1, 9).step(10)),
        (ValueError, lambda: lr.CyclicLR(1, 2, 1, mode="square")),
        (AssertionError, lambda: lr.ReduceOnPlateau(1).step(np.ones(2))),
    ],
)
def test_refusals(error, call):
    with pytest.raises(error, match=r"^[A-Z]\w+"):
        call()

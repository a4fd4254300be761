"""The harness itself: it reaches PaddlePaddle, outlives it, and notices differences."""

import os
import signal
import sys

import numpy as np
import pytest

import paddle
from interop.peer import Peer, PeerError
from interop.test_operators import Comparison
from operators.table import Case, Fault, Row, T
from paddle.nn import Linear


def on_oarlock():
    return "oarlock" in sys.modules


def test_names_become_paddlepaddles(peer):
    assert peer.run(lambda: (on_oarlock(), hasattr(Linear(1, 1).weight, "_grad_ivar"))) == (
        False,
        True,
    )


def test_oarlock_is_refused_as_a_peer():
    with pytest.raises(RuntimeError, match="has no PaddlePaddle"):
        Peer(sys.executable).start()


@pytest.mark.parametrize(("number", "message"), [("SIGKILL", "crashes"), ("SIGPROF", "hangs")])
def test_the_peer_recovers(peer, number, message):
    with pytest.raises(PeerError, match=message):
        peer.run(lambda: os.kill(os.getpid(), getattr(signal, number)))
    assert peer.run(lambda: float(paddle.ones([3]).sum())) == 3


def test_nested_results_are_compared(agree):
    agree(lambda x: {"sum": [paddle.to_tensor(x).sum(), 2.5], "dtype": paddle.int8}, np.ones(3))
    for function in (
        lambda: [paddle.ones([2]) * (1 + on_oarlock())],
        lambda: paddle.ones([1 + on_oarlock()]),
        lambda: {"x": paddle.ones([2], "float32" if on_oarlock() else "float64")},
    ):
        with pytest.raises(pytest.fail.Exception, match="PaddlePaddle"):
            agree(function)


def test_a_gradient_that_differs_fails_unless_a_fault_covers_it(peer):
    def outcomes(*faults):
        row = Row("x", None, [], call=lambda x: x + (x - x.detach()) * float(on_oarlock()))
        row.faults += faults
        comparison = Comparison(row, peer)
        comparison.check(Case(T(3)), "float64", 0)
        return set(comparison.counts) - {"values: agree"}

    assert outcomes() == outcomes(Fault("", lambda x: x.size == 2)) == {"gradients: differ"}
    assert outcomes(Fault("", part="gradients")) == {"gradients: excused by a Fault"}

"""Solve a damped oscillator with a physics-informed network, in DeepXDE's Paddle back end.

    pip install deepxde
    python examples/solve_ode_deepxde.py

The equation is y'' + 2y' + 10y = 0 on [0, 2], with y(0) = 1 and y'(0) = -1. Its solution is
exp(-t) cos(3t). The network sees only the equation and the two conditions.
"""

import os

os.environ["DDE_BACKEND"] = "paddle"  # DeepXDE reads this when it is imported

import deepxde as dde
import numpy as np


def residual(t, y):
    return dde.grad.hessian(y, t) + 2 * dde.grad.jacobian(y, t) + 10 * y


def exact(t):
    return np.exp(-t) * np.cos(3 * t)


def at_start(t, on_boundary):
    return on_boundary and np.isclose(t[0], 0)


def report(stage, model):
    t = np.linspace(0, 2, 201)[:, None]
    error = dde.metrics.l2_relative_error(exact(t), model.predict(t))
    print(f"relative L2 error after {stage}: {error:.2e}")


def main():
    dde.config.set_random_seed(0)
    time = dde.geometry.TimeDomain(0, 2)
    conditions = [
        dde.icbc.IC(time, lambda t: 1, lambda t, on_initial: on_initial),
        dde.icbc.OperatorBC(time, lambda t, y, _: dde.grad.jacobian(y, t) + 1, at_start),
    ]
    data = dde.data.TimePDE(time, residual, conditions, num_domain=64, num_boundary=2)
    model = dde.Model(data, dde.nn.FNN([1, 32, 32, 1], "tanh", "Glorot uniform"))
    weights = [0.1, 1, 1]

    model.compile("adam", lr=0.003, loss_weights=weights, verbose=0)
    model.train(iterations=1000, verbose=0)
    report("Adam", model)

    dde.optimizers.set_LBFGS_options(maxiter=500)
    model.compile("L-BFGS", loss_weights=weights, verbose=0)
    model.train(verbose=0)
    report("L-BFGS", model)


if __name__ == "__main__":
    main()

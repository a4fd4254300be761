"""Optimizers, which move parameters against their gradients."""

from paddle.optimizer.adam import Adam
from paddle.optimizer.optimizer import Optimizer
from paddle.optimizer.sgd import SGD

__all__ = ["SGD", "Adam", "Optimizer"]

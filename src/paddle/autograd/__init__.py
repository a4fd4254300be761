"""Gradients of eager code."""

from paddle.autograd.autograd import hessian, jacobian
from paddle.autograd.backward_mode import backward, grad
from paddle.autograd.grad_mode import enable_grad, is_grad_enabled, no_grad, set_grad_enabled
from paddle.autograd.hooks import HookHandle, retain_grads, saved_tensors_hooks
from paddle.autograd.py_layer import PyLayer, PyLayerContext

Function = PyLayer

__all__ = [
    "Function",
    "PyLayer",
    "PyLayerContext",
    "backward",
    "hessian",
    "jacobian",
    "saved_tensors_hooks",
]

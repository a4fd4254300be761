"""Layers as functions, and control flow, for Programs."""

from paddle.static.nn.control_flow import case, cond, switch_case, while_loop

__all__ = ["case", "cond", "switch_case", "while_loop"]

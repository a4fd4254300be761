"""Guards that choose between Paddle's two kinds of static graph. Here there is only one."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from paddle.framework.framework import dynamic_mode


def IrGuard() -> AbstractContextManager[None]:
    """Static mode for a block."""
    return dynamic_mode(False)


def DygraphPirGuard() -> AbstractContextManager[None]:
    """Choose the kind of graph for a block, and leave the mode alone."""
    return nullcontext()


OldIrGuard, DygraphOldIrGuard = IrGuard, DygraphPirGuard

"""Parts of Paddle's API that it calls experimental."""

from paddle.incubate import autograd

__all__: list[str] = []

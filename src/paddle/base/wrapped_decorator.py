"""`contextmanager` under Paddle's name for it."""

from contextlib import contextmanager as signature_safe_contextmanager

__all__ = ["signature_safe_contextmanager"]

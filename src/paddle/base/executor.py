"""The older paths to the Executor and its scopes."""

from paddle.static import Executor, global_scope, scope_guard

__all__ = ["Executor", "global_scope", "scope_guard"]

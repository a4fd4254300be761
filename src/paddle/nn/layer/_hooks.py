"""Functions that a layer calls before and after its own work."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from oarlock.core.state import state
from paddle.nn.layer._members import Holder

Hook = Callable[..., Any]

_numbers = itertools.count()


class HookRemoveHelper:
    """A new key in a table of hooks, and the handle that removes what is under it."""

    def __init__(self, hooks: dict[int, Hook], *, extra_hook_dict: Any = None) -> None:
        self._tables = [hooks] if extra_hook_dict is None else [hooks, extra_hook_dict]
        unused = (key for key in _numbers if not any(key in table for table in self._tables))
        self._hook_id = next(unused)  # a layer from a file brings its own keys

    def remove(self) -> None:
        for table in self._tables:
            table.pop(self._hook_id, None)


class Hooks(Holder):
    """The part of Layer that keeps hooks, and calls them around `forward`."""

    _forward_pre_hooks: dict[int, Hook]
    _forward_post_hooks: dict[int, Hook]
    _state_dict_hooks: dict[int, Hook]
    _hook_options: dict[int, tuple[bool, bool]]  # with_kwargs and always_call

    def _add_hook(
        self,
        hooks: dict[int, Hook],
        hook: Hook,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> HookRemoveHelper:
        if not callable(hook):
            raise TypeError(f"{type(self).__name__}: a hook must be callable, got {hook!r}")
        handle = HookRemoveHelper(hooks, extra_hook_dict=self._hook_options)
        later = list(hooks) if prepend else []
        hooks[handle._hook_id] = hook
        for key in later:
            hooks[key] = hooks.pop(key)
        self._hook_options[handle._hook_id] = bool(with_kwargs), bool(always_call)
        return handle

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> HookRemoveHelper:
        """Call `hook(layer, inputs[, kwargs])` before `forward`. It may return new arguments."""
        return self._add_hook(self._forward_pre_hooks, hook, prepend, with_kwargs)

    def register_forward_post_hook(
        self,
        hook: Hook,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> HookRemoveHelper:
        """Call `hook(layer, inputs[, kwargs], output)` after `forward`. It may return a new output.

        With `always_call`, it is called even if `forward` raises.
        """
        return self._add_hook(self._forward_post_hooks, hook, prepend, with_kwargs, always_call)

    register_forward_hook = register_forward_post_hook

    def register_state_dict_hook(self, hook: Hook) -> HookRemoveHelper:
        """Call `hook(state)` on what `state_dict` has gathered when it is done with this layer.

        The hook may change it. It may return another, which counts only in the outermost layer.
        """
        return self._add_hook(self._state_dict_hooks, hook)

    def _listed(self, hooks: dict[int, Hook]) -> list[tuple[Hook, bool, bool]]:
        return [(hook, *self._hook_options.get(key, (False, False))) for key, hook in hooks.items()]

    def _call_with_hooks(self, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        def after(hook: Hook, with_kwargs: bool, output: Any) -> Any:
            changed = hook(self, inputs, *[kwargs] * with_kwargs, output)
            return output if changed is None else changed

        output, pending = None, self._listed(self._forward_post_hooks)
        try:
            for hook, with_kwargs, _ in self._listed(self._forward_pre_hooks):
                changed = hook(self, inputs, *[kwargs] * with_kwargs)
                if changed is not None and with_kwargs:
                    inputs, kwargs = changed
                elif changed is not None:
                    inputs = changed if isinstance(changed, tuple) else (changed,)
            forward = state.forward_of(self) if state.forward_of else self.forward
            output = forward(*inputs, **kwargs)
            while pending:
                output = after(*pending.pop(0)[:2], output)
            return output
        finally:
            for hook, with_kwargs, always_call in pending:
                if always_call:
                    output = after(hook, with_kwargs, output)

"""Places, modes and decorators that operator tests import."""

import unittest
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

import paddle

_T = TypeVar("_T")


def is_custom_device() -> bool:
    """Whether a plug-in device is in use. Oarlock has none."""
    return False


def get_device(with_id: bool = False) -> str:
    """The name of the fastest device."""
    if not paddle.is_compiled_with_cuda():
        return "cpu"
    return "gpu:0" if with_id else "gpu"


def get_devices() -> list[str]:
    """The name of every kind of device at hand, the fastest last."""
    return ["cpu", "gpu"] if paddle.is_compiled_with_cuda() else ["cpu"]


def get_device_place(device_id: int = 0) -> Any:
    """The place of the fastest device."""
    return paddle.CPUPlace() if get_device() == "cpu" else paddle.CUDAPlace(device_id)


def get_places() -> list[Any]:
    """A place for each of `get_devices()`."""
    return [paddle.CPUPlace() if name == "cpu" else get_device_place() for name in get_devices()]


@contextmanager
def dynamic_mode(on: bool) -> Iterator[None]:
    """Run a block eagerly or in static mode, whichever mode the test file has chosen."""
    switch = {True: paddle.disable_static, False: paddle.enable_static}
    before = bool(paddle.in_dynamic_mode())
    switch[on]()
    try:
        yield
    finally:
        switch[before]()


def paddle_static_guard() -> AbstractContextManager[None]:
    """Run a block in static mode."""
    return dynamic_mode(False)


def skip_check_grad_ci(reason: str | None = None) -> Callable[[_T], _T]:
    """Say why a case checks no gradient. No check is compulsory here, so it stays as it is."""
    return _remark("skip_check_grad_ci", reason)


def skip_check_inplace_ci(reason: str | None = None) -> Callable[[_T], _T]:
    """Say why a case has no in-place check. The case stays as it is."""
    return _remark("skip_check_inplace_ci", reason)


def _remark(decorator: str, reason: object) -> Callable[[_T], _T]:
    if not isinstance(reason, str):
        raise AssertionError(f"{decorator}: give the reason as a string, not {reason!r}")
    return lambda case: case


class OpTestTool:
    """Decorators that skip a test."""

    skip_if = staticmethod(unittest.skipIf)

    @staticmethod
    def skip_if_not_cpu() -> Callable[..., Any]:
        return unittest.skipUnless(get_device() == "cpu", "the test is for the CPU")

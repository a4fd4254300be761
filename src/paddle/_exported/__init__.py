"""Exported models: reading them, and running their operators through Paddle's API."""

from paddle._exported.exported import Exported, Input
from paddle._exported.loading import ModelError, load, read_program, unsupported

__all__ = ["Exported", "Input", "ModelError", "load", "read_program", "unsupported"]

"""The older names for eager mode."""

from paddle.base.dygraph.base import *

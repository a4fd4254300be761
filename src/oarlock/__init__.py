"""The engine under Oarlock's `paddle` package.

Only `__version__` is public. Every submodule is internal and may change in any release.
"""

__version__ = "0.1.0"

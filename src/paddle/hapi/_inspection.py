"""Watching the layers of a network while it runs once, and tables of what was seen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from oarlock.core.state import using
from paddle.nn import Layer


def watch(net: Layer, run: Callable[[], Any], see: Callable[[Layer, Any, Any], None]) -> None:
    """Call `see(layer, inputs, output)` after each call of a layer that `run` makes.

    The network is in evaluation mode meanwhile, and is left as it was.
    """
    with ExitStack() as undo, using(None, grad=False):
        for layer in net.sublayers(include_self=True):
            undo.callback(setattr, layer, "training", layer.training)
            undo.callback(layer.register_forward_post_hook(see).remove)
        net.eval()
        run()


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[Any]], footer: Sequence[str]
) -> None:
    """The last column is set flush right."""
    cells = [[f"{x:,}" if isinstance(x, int) else str(x) for x in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    title, *lines = (
        "   ".join([*map(str.ljust, row[:-1], widths), row[-1].rjust(widths[-1])]) for row in cells
    )
    thin, thick = "-" * len(title), "=" * len(title)
    print(thin, title, thick, *lines, thick, *footer, thin, sep="\n")

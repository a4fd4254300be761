"""Paddle's operators as programs name them, a file for each family. Importing one registers it."""

from paddle._exported.operators import (
    convolution,
    creation,
    detection,
    elementwise,
    images,
    indexing,
    layers,
    legacy,
    losses,
    products,
    reductions,
    shapes,
)

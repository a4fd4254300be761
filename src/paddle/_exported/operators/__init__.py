"""Paddle's operators as programs name them, a file for each family. Importing one registers it."""

from paddle._exported.operators import (
    convolution,
    creation,
    elementwise,
    images,
    indexing,
    layers,
    products,
    reductions,
    shapes,
)

"""Datasets, the order in which their samples are taken, and loading them in batches."""

from paddle.io import dataloader
from paddle.io.dataloader import *
from paddle.io.dataloader.collate import default_collate_fn
from paddle.io.reader import DataLoader

__all__ = ["DataLoader"]
__all__ += dataloader.__all__

"""The workloads, a file for each family. To add one, register a function in its family's file.

A workload prepares its tensors and returns the call to time, which gives a tensor or a tuple of
them. Every library gets the same numbers, in its own usual spelling.
"""

from benchmarks.workloads import basic, convolution, matmul, sequence, training
from benchmarks.workloads.registry import WORKLOADS, Group, Step, Workload

__all__ = [
    "WORKLOADS",
    "Group",
    "Step",
    "Workload",
    "basic",
    "convolution",
    "matmul",
    "sequence",
    "training",
]

"""Oarlock against PyTorch, eager and compiled, on one NVIDIA GPU."""

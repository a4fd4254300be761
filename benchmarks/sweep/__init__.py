"""The sweep: every operator on large tensors, beside PyTorch. Its rows are in `ops_*.py`."""

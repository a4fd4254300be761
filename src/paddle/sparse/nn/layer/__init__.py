"""The layers for sparse tensors, by family."""

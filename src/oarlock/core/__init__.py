"""Dtypes, tensors, dispatch and autograd."""

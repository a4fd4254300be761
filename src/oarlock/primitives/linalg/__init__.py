"""Primitives on LAPACK. They act on the last two axes of float or complex operands."""

"""Python's control flow on tensors as a graph's, by rewriting source. All of it is internal."""

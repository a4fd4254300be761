"""The SSA graph that Programs, `to_static` and fused composites share."""

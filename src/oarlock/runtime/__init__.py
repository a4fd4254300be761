"""Runs graphs: plans them for given sizes, and connects them to eager mode."""

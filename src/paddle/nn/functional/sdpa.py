"""The path under which Paddle keeps attention."""

from paddle.nn.functional.attention import scaled_dot_product_attention

__all__ = ["scaled_dot_product_attention"]

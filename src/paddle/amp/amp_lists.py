"""Which operators run in half precision (white) and which in float32 (black)."""

from __future__ import annotations

from collections.abc import Iterable

# The operators that stand behind the names of Paddle's kernels, where those differ.
_OPERATORS = {
    "matmul": "matmul bmm mm linear",
    "matmul_v2": "matmul bmm mm linear",
    "linear_v2": "linear",
    "conv2d": "conv1d conv2d",
    "flash_attn": "scaled_dot_product_attention flash_attention",
    "elementwise_add": "add",
    "elementwise_sub": "subtract",
    "elementwise_mul": "multiply",
    "elementwise_div": "divide",
    "elementwise_pow": "pow",
    "reduce_sum": "sum",
    "reduce_mean": "mean",
    "reduce_prod": "prod",
    "pnorm": "norm vector_norm",
    "frobenius_norm": "matrix_norm",
    "tanh_shrink": "tanhshrink",
    "huber_loss": "smooth_l1_loss",
    "lookup_table": "embedding",
    "lookup_table_v2": "embedding",
    "softmax_with_cross_entropy": "softmax_with_cross_entropy cross_entropy",
    "sigmoid_cross_entropy_with_logits": "binary_cross_entropy_with_logits",
}
_WHITE = "conv2d einsum flash_attn linear_v2 matmul matmul_v2"
_ALWAYS_BLACK = "interpolate lookup_table lookup_table_v2 scatter upsample"
_BLACK = """acos asin atanh cosh cross_entropy cumprod cumsum dist erfinv exp expm1 frobenius_norm
    group_norm hsigmoid_loss huber_loss layer_norm log log10 log2 log_loss log_softmax
    margin_cross_entropy mean nll_loss pnorm pow reciprocal reduce_mean reduce_prod reduce_sum
    renorm rsqrt sigmoid_cross_entropy_with_logits sinh softmax softmax_with_cross_entropy softmin
    softplus square tan tanh_shrink triplet_margin_loss"""

Lists = dict[str, dict[str, set[str]]]


def _by_dtype(**levels: str) -> Lists:
    return {
        dtype: {level: set(names.split()) for level, names in levels.items()}
        for dtype in ("float16", "bfloat16")
    }


def white_list() -> Lists:
    """The names of what runs in half precision, by dtype and level."""
    return _by_dtype(OD=_WHITE, O1=_WHITE, O2=_WHITE)


def black_list() -> Lists:
    """The names of what runs in float32, by dtype and level."""
    return _by_dtype(OD="", O1=f"{_BLACK} {_ALWAYS_BLACK}", O2=_ALWAYS_BLACK)


def operators(names: Iterable[str]) -> frozenset[str]:
    """The operators that names of operators or of Paddle's kernels stand for."""
    names = ["interpolate" if "_interp" in name else name for name in names]
    return frozenset(found for name in names for found in _OPERATORS.get(name, name).split())

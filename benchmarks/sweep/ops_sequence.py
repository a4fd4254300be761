"""Masks, beams and flash attention."""

from typing import Any

from benchmarks.sweep.table import Op


def _heads(cube: Any) -> Any:
    """Batch, length, heads and head size."""
    return cube.reshape([-1, 100, 2, 50])


def _torch_attention(p: Any, q: Any, k: Any, v: Any, **options: Any) -> Any:
    swapped = (x.transpose(1, 2) for x in (q, k, v))
    return p.nn.functional.scaled_dot_product_attention(*swapped, **options).transpose(1, 2)


def _torch_causal(p: Any, cube: Any) -> Any:
    return _torch_attention(p, *[_heads(cube)] * 3, is_causal=True)


def _packed(p: Any, cube: Any) -> Any:
    return p.stack([_heads(cube)] * 3, 2)


def _end_to_end(p: Any, cube: Any, *operands: Any) -> list[Any]:
    """The arguments for sequences of 100 tokens each."""
    offsets = p.arange(0, 100 * cube.shape[0] + 1, 100, dtype="int32")
    return [*(x.flatten(0, 1) for x in operands), offsets, offsets, 100, 100]


def _torch_end_to_end(p: Any, cube: Any) -> Any:
    return _torch_causal(p, cube).flatten(0, 1)


OPS = [
    Op("sequence_mask", lambda p, rows, n: p.nn.functional.sequence_mask(rows, n), False),
    Op(
        "gather_tree",
        lambda p, index, n: p.nn.functional.gather_tree(*[index.reshape([10, -1, n])] * 2),
        False,
    ),
    Op(
        "flash_attention",
        lambda p, cube: p.nn.functional.flash_attention.flash_attention(
            *[_heads(cube)] * 3, causal=True
        )[0],
        _torch_causal,
    ),
    Op(
        "flash_attn_qkvpacked",
        lambda p, cube: p.nn.functional.flash_attn_qkvpacked(_packed(p, cube))[0],
        lambda p, cube: _torch_attention(p, *_packed(p, cube).unbind(2)),
    ),
    Op(
        "flashmask_attention",
        lambda p, cube: p.nn.functional.flashmask_attention(
            *[_heads(cube)] * 3, p.full([cube.shape[0], 1, 100, 1], 100, "int32"), causal=True
        ),
        _torch_causal,
    ),
    Op(
        "flash_attention_v3_varlen",
        lambda p, cube: p.nn.functional.flash_attention_v3_varlen(
            *_end_to_end(p, cube, *[_heads(cube)] * 3), causal=True
        )[0],
        _torch_end_to_end,
    ),
    Op(
        "flash_attn_unpadded",
        lambda p, cube: p.nn.functional.flash_attention.flash_attn_unpadded(
            *_end_to_end(p, cube, *[_heads(cube)] * 3), 50**-0.5, causal=True
        )[0],
        _torch_end_to_end,
    ),
    Op(
        "flash_attn_varlen_qkvpacked",
        lambda p, cube: p.nn.functional.flash_attn_varlen_qkvpacked(
            *_end_to_end(p, cube, _packed(p, cube)), 50**-0.5, causal=True
        )[0],
        lambda p, cube: _torch_attention(p, *_packed(p, cube).unbind(2), is_causal=True).flatten(
            0, 1
        ),
    ),
]

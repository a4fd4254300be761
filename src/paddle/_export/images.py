"""Further rules of `operators`, for pooling, resizing and padding."""

from __future__ import annotations

import functools
from numbers import Real
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.tensor import wrap
from oarlock.formats.model import Value
from oarlock.graph.ir import Var
from paddle._export.builder import Builder, typed
from paddle._export.operators import alike, rule
from paddle._export.primitives import arguments_of, paddings
from paddle.nn import functional as F
from paddle.nn.functional import _pools
from paddle.nn.functional.conv import FORMATS
from paddle.vision.ops import roi_align


def _pool(b: Builder, out: Var, x: Var, how: _pools.Sliding, **attributes: Any) -> Value:
    """With one spatial axis, as an image of height 1."""
    lengths, strides, widths, _ = how
    image: Any = x
    if x.ndim == 3:
        lengths, strides, widths = (1, *lengths), (1, *strides), ((0, 0), *widths)
        image = b.unsqueeze(x, [2])
    attributes = {
        "strides": list(strides),
        "paddings": paddings(widths),
        "ceil_mode": False,
        "exclusive": True,
        "data_format": "NCDHW" if x.ndim == 5 else "NCHW",
        "global_pooling": False,
        "adaptive": False,
        "padding_algorithm": "EXPLICIT",
    } | attributes
    if x.ndim == 5:
        return b.emit("pool3d", [x], out, kernel_size=list(lengths), **attributes)
    result = typed((*out.shape[:2], *[1] * (4 - x.ndim), *out.shape[2:]), out.dtype)
    result = b.emit("pool2d", [image, lengths], result, **attributes)
    return b.emit("squeeze", [result, [2]], out) if x.ndim == 3 else result


def _sliding_pool(
    kind: str,
    b: Builder,
    out: Any,
    x: Var,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    ceil_mode: bool,
    exclusive: bool = True,
    divisor_override: Any = None,
    data_format: str = "NCL",
) -> Value | None:
    how = _pools.sliding(wrap(x), x.ndim - 2, data_format, kernel_size, stride, padding, ceil_mode)
    return _windows(kind, b, out, x, *how, exclusive, divisor_override)


def _adaptive_pool(kind: str, b: Builder, out: Any, x: Var, data_format: str = "NCL") -> Any:
    if isinstance(out, list) or data_format[1] != "C":
        return None
    rank = x.ndim - 2
    return _windows(
        kind, b, out, x, *_pools.adaptive(wrap(x), rank, FORMATS[rank][0], out.shape[2:])
    )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, (list, tuple)) else value


def _ceil_mode(extents: sizes.Shape, how: _pools.Sliding) -> bool | None:
    """The one that gives these windows, if there is one that all runtimes agree on."""

    def fits(ceil: bool, size: Any, length: int, step: int, pair: Any, more: Any) -> bool:
        if sizes.is_known(more):
            known = sizes.is_known(size) or not ceil
            same = known and more == (
                _pools._overhang(size, length, step, pair, True) if ceil else 0
            )
        else:
            same = arguments_of(more, _pools._overhang) == (size, length, step, pair, ceil)
            more = (step - 1) * ceil
        return same and max(pair[0], pair[1] + more) < length  # no window is all padding

    axes = list(zip(extents, *how))
    return next((ceil for ceil in (False, True) if all(fits(ceil, *one) for one in axes)), None)


def _windows(
    kind: str,
    b: Builder,
    out: Any,
    x: Var,
    how: Any,
    last: bool,
    exclusive: bool = True,
    divisor: Any = None,
) -> Value | None:
    if isinstance(out, list) or last or divisor or not alike(out, x):
        return None
    rank, counts = x.ndim - 2, out.shape[2:]
    bare = _pools.Sliding(counts, (1,) * rank, ((0, 0),) * rank, ())
    how = _pools.Sliding(*_tuples(how)) if len(how) == len(bare) else how[1] or None
    is_sliding = isinstance(how, _pools.Sliding)
    if how is None or (is_sliding and how.lengths == x.shape[2:] and not how.padded):
        if kind == "max":  # Paddle's pool2d has no adaptive maximum
            whole = set(counts) == {1}
            return b.emit("max", [x, list(range(2, x.ndim))], out, keepdim=True) if whole else None
        known = sizes.is_known(counts) and 0 not in counts
        return _pool(b, out, x, bare, pooling_type=kind, adaptive=True) if known else None
    if not (is_sliding and sizes.is_known(how[:3])):
        return None
    if (ceil := _ceil_mode(x.shape[2:], how)) is None:
        return None
    return _pool(b, out, x, how, pooling_type=kind, ceil_mode=ceil, exclusive=bool(exclusive))


for _kind in ("max", "avg"):
    rule(getattr(_pools, f"{_kind}_pool"))(functools.partial(_windows, _kind))
    _names = [f"{_kind}_pool{rank}d" for rank in (1, 2, 3)]
    rule(*(getattr(F, name) for name in _names))(functools.partial(_sliding_pool, _kind))
    rule(*(getattr(F, f"adaptive_{n}") for n in _names))(functools.partial(_adaptive_pool, _kind))


@rule(F.interpolate, F.upsample)
def _interpolate(
    b: Builder,
    out: Var,
    x: Var,
    scale_factor: Any,
    mode: str,
    align_corners: bool,
    align_mode: int,
    data_format: str | None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Value | None:
    mode, first = mode.lower(), (data_format or "NCHW").upper() == "NCHW"
    if x.ndim != 4 or mode == "area" or antialias or not (first and alike(out, x)):
        return None
    scales, size, extents = [], None, [-1, -1]
    if scale_factor is not None and not recompute_scale_factor:
        scales = scale_factor if isinstance(scale_factor, list) else [scale_factor] * 2
        if not all(isinstance(scale, Real) for scale in scales):
            return None
    elif sizes.is_known(out.shape[2:]):
        extents = list(out.shape[2:])
    else:
        size = b.cast(b.sizes(out.shape[2:]), dtypes.int32)
    return b.emit(
        f"{mode}_interp",
        [x, size, None, None],
        out,
        data_format="NCHW",
        out_d=-1,
        out_h=extents[0],
        out_w=extents[1],
        scale=list(map(float, scales)),
        interp_method=mode,
        align_corners=bool(align_corners),
        align_mode=int(align_mode),
    )


@rule(F.grid_sample)
def _grid_sample(
    b: Builder, out: Var, x: Var, grid: Var, mode: str, padding_mode: str, align_corners: bool
) -> Value | None:
    if x.ndim != 4 or mode != "bilinear" or not alike(out, x, grid):
        return None
    attributes = {"mode": mode, "padding_mode": padding_mode, "align_corners": bool(align_corners)}
    return b.emit("grid_sample", [x, grid], out, **attributes)


@rule(roi_align)
def _roi_align(
    b: Builder,
    out: Var,
    x: Var,
    boxes: Var,
    boxes_num: Var,
    spatial_scale: float,
    sampling_ratio: int,
    aligned: bool,
) -> Value | None:
    if not alike(out, x, boxes):
        return None
    return b.emit(
        "roi_align",
        [x, boxes, b.cast(boxes_num, dtypes.int32)],
        out,
        pooled_height=out.shape[2],
        pooled_width=out.shape[3],
        spatial_scale=float(spatial_scale),
        sampling_ratio=int(sampling_ratio),
        aligned=bool(aligned),
    )


@rule(F.pad)
def _pad(b: Builder, out: Var, x: Var, pad: Any, mode: str, data_format: Any) -> Value | None:
    """A constant one is a single primitive."""
    if mode not in ("reflect", "replicate") or x.ndim != 4 or data_format not in (None, "NCHW"):
        return None
    if not (type(pad) is list and len(pad) == 4 and all(type(n) is int and n >= 0 for n in pad)):
        return None
    deep = typed((*out.shape[:2], 1, *out.shape[2:]), out.dtype)
    operands = [b.unsqueeze(x, [2]), [*pad, 0, 0]]
    padded = b.emit("pad3d", operands, deep, mode=mode, pad_value=0.0, data_format="NCDHW")
    return b.emit("squeeze", [padded, [2]], out)

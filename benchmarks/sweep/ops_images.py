"""Padding, resampling, rearrangements of images, and the rarer norms and pools."""

from typing import Any

from benchmarks.sweep.table import Op

_SPACES = {1: [3136], 2: [56, 56], 3: [4, 28, 28]}


def _op(name: str, *args: Any, rank: int = 2, torch: Any = True, **kwargs: Any) -> Op:
    """A function of images that both libraries spell alike."""

    def call(p: Any, images: Any) -> Any:
        function = getattr(p.nn.functional, name.partition("[")[0])
        return function(images.reshape([-1, 32, *_SPACES[rank]]), *args, **kwargs)

    return Op(f"nn.functional.{name}", call, torch)


def _grid_sample(p: Any, images: Any, share: Any) -> Any:
    grid = share.reshape([-1])[: images.shape[0] * 56 * 56 * 2].reshape([-1, 56, 56, 2])
    return p.nn.functional.grid_sample(images, grid * 2 - 1, align_corners=False)


def _affine_grid(p: Any, n: int, x: Any) -> Any:
    return p.nn.functional.affine_grid(x[:2, :6].reshape([2, 2, 3]), [2, 1, n // 2, n // 2], True)


def _fold(p: Any, images: Any) -> Any:
    return p.nn.functional.fold(images.reshape([-1, 32, 56 * 56]), [57, 57], 2)


def _unpool(rank: int) -> Op:
    def spelled(mask: str) -> Any:
        def call(p: Any, images: Any) -> Any:
            x = images.reshape([-1, 32, *_SPACES[rank]])
            pooled = getattr(p.nn.functional, f"max_pool{rank}d")(x, 2, **{mask: True})
            return getattr(p.nn.functional, f"max_unpool{rank}d")(*pooled, 2)

        return call

    return Op(f"nn.functional.max_unpool{rank}d", spelled("return_mask"), spelled("return_indices"))


OPS = [
    _op("pad", [1, 2, 1, 2]),
    *(_op(f"pad[{mode}]", [1, 2, 1, 2], mode) for mode in ("reflect", "replicate", "circular")),
    _op("zeropad2d", [1] * 4, torch=lambda p, images: p.nn.functional.pad(images, [1] * 4)),
    _op("interpolate[nearest]", scale_factor=2),
    _op("interpolate[uneven]", [75, 75]),
    _op("interpolate", scale_factor=2, mode="bilinear"),
    _op("interpolate[bicubic]", [75, 75], mode="bicubic"),
    _op("interpolate[antialias]", [24, 24], mode="bilinear", antialias=True),
    _op("upsample", [75, 75], mode="bilinear", align_corners=True),
    Op("nn.functional.grid_sample", _grid_sample),
    Op("nn.functional.affine_grid", _affine_grid),
    _op("pixel_shuffle", 2),
    _op("pixel_unshuffle", 2),
    _op("channel_shuffle", 4),
    _op("temporal_shift", 2, torch=False),
    _op("unfold", 3, 2, 1, torch=lambda p, images: p.nn.functional.unfold(images, 3, 1, 1, 2)),
    Op("nn.functional.fold", _fold),
    _op("group_norm", 8),
    _op("instance_norm"),
    _op("local_response_norm", 5),
    Op(
        "nn.functional.rms_norm",
        lambda p, n, x, vector: p.nn.functional.rms_norm(x, [n], vector, 1e-5)[0],
        lambda p, n, x, vector: p.nn.functional.rms_norm(x, [n], vector, 1e-5),
    ),
    *(_op(f"lp_pool{rank}d", 2, 2, rank=rank) for rank in (1, 2)),
    _op("fractional_max_pool2d", 40, random_u=0.3, torch=False),
    _op("fractional_max_pool3d", [3, 20, 20], rank=3, random_u=0.3, torch=False),
    *map(_unpool, _SPACES),
]

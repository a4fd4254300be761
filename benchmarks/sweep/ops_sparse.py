"""Sparse operators. An operand is made sparse once, in the first call, and keeps half its elements.

A sparse result is compared by its values.
"""

import functools
from typing import Any

from benchmarks.sweep.table import Op, prepared


def _is_torch(p: Any) -> bool:
    return p.__name__ == "torch"


@prepared
def _coo(p: Any, x: Any, above: float = 0.5) -> Any:
    kept = p.where(x > above, x, p.zeros_like(x))
    return kept.to_sparse() if _is_torch(p) else kept.to_sparse_coo(2)


@prepared
def _csr(p: Any, x: Any, above: float = 0.5) -> Any:
    return _coo(p, x, above).to_sparse_csr()


@prepared
def _cloud(p: Any, x: Any, rank: int) -> Any:
    """An image of 16 channels that has a tenth of its pixels, and a filter. PyTorch's is dense."""
    image = x.reshape([1, *[25] * (rank - 1), -1, 16])
    image = p.where(image[..., :1] > 0.9, image, p.zeros_like(image))
    if _is_torch(p):
        return image.movedim(-1, 1), p.full([16, 16, *[3] * rank], 0.1)
    return image.to_sparse_coo(rank + 1), p.full([*[3] * rank, 16, 16], 0.1)


def _elementwise(name: str, *arguments: float) -> Op:
    def call(p: Any, share: Any) -> Any:
        return getattr(p.sparse, name)(_coo(p, share), *arguments).values()

    def torch(t: Any, share: Any) -> Any:
        return getattr(t, name)(_coo(t, share), *arguments).values()

    return Op(f"sparse.{name}", call, torch)


def _activation(name: str) -> Op:
    def call(p: Any, x: Any) -> Any:
        return getattr(p.sparse.nn.functional, name)(_coo(p, x, -0.1)).values()

    return Op(f"sparse.nn.functional.{name}", call, torch=False)


def _of_two(name: str) -> Op:
    def call(p: Any, share: Any, share2: Any) -> Any:
        return getattr(p.sparse, name)(_coo(p, share), _coo(p, share2)).to_dense()

    def torch(t: Any, share: Any, share2: Any) -> Any:
        return getattr(t, name)(_coo(t, share), _coo(t, share2)).to_dense()

    return Op(f"sparse.{name}", call, name != "divide" and torch)


def _convolution(rank: int) -> Op:
    """The peer is a dense convolution, since PaddlePaddle's sparse one takes minutes."""
    name = f"conv{rank}d"

    def call(p: Any, share: Any) -> Any:
        return getattr(p.sparse.nn.functional, name)(*_cloud(p, share, rank)).to_dense()

    def torch(t: Any, share: Any) -> Any:
        return getattr(t.nn.functional, name)(*_cloud(t, share, rank)).movedim(1, -1)

    return Op(f"sparse.nn.functional.{name}", call, torch)


def _submanifold(rank: int) -> Op:
    name = f"subm_conv{rank}d"

    def call(p: Any, share: Any) -> Any:
        return getattr(p.sparse.nn.functional, name)(*_cloud(p, share, rank)).values()

    return Op(f"sparse.nn.functional.{name}", call, torch=False)


def _shuffled(make: Any, index: Any, flat: Any) -> Any:
    indices = index.reshape([2, -1])
    return make(indices, flat[: indices.shape[1]], index.shape)


def _attention(p: Any, share: Any, x: Any) -> Any:
    heads = x[None, None, :, :32]
    pairs = p.sparse.reshape(_csr(p, share, 0.9), [1, *share.shape])
    return p.sparse.nn.functional.attention(heads, heads, heads, pairs)


def _dense_attention(t: Any, share: Any, x: Any) -> Any:
    heads = x[None, None, :, :32]
    return t.nn.functional.scaled_dot_product_attention(heads, heads, heads, share > 0.9)


def _csr_again(make: Any, x: Any, parts: tuple[str, str]) -> Any:
    return make(*(getattr(x, part)() for part in parts), x.values(), x.shape).values()


_UNARY = """abs asin asinh atan atanh deg2rad expm1 isnan log1p neg rad2deg sin sinh sqrt square
tan tanh"""

OPS = [
    *map(_elementwise, _UNARY.split()),
    _elementwise("pow", 3),
    *map(_activation, ["relu", "relu6", "leaky_relu", "softmax"]),
    *map(_of_two, ["add", "subtract", "multiply", "divide"]),
    *(make(rank) for make in (_convolution, _submanifold) for rank in (2, 3)),
    Op(
        "sparse.nn.functional.max_pool3d",
        lambda p, share: p.sparse.nn.functional.max_pool3d(_cloud(p, share, 3)[0], 2).values(),
        torch=False,
    ),
    Op("sparse.nn.functional.attention", _attention, _dense_attention),
    Op(
        "Tensor.to_sparse_coo",
        lambda p, mask: mask.astype("float32").to_sparse_coo(2).values(),
        lambda t, mask: mask.float().to_sparse().values(),
    ),
    Op(
        "sparse.sparse_coo_tensor",
        lambda p, index, flat: _shuffled(p.sparse.sparse_coo_tensor, index, flat).to_dense(),
        lambda t, index, flat: _shuffled(t.sparse_coo_tensor, index, flat).to_dense(),
    ),
    Op(
        "sparse.sparse_csr_tensor",
        lambda p, share: _csr_again(p.sparse.sparse_csr_tensor, _csr(p, share), ("crows", "cols")),
        lambda t, share: _csr_again(
            functools.partial(t.sparse_csr_tensor, check_invariants=True),
            _csr(t, share),
            ("crow_indices", "col_indices"),
        ),
    ),
    Op(
        "sparse.coalesce",
        lambda p, index, flat: (
            _shuffled(p.sparse.sparse_coo_tensor, index, flat).coalesce().values()
        ),
        lambda t, index, flat: _shuffled(t.sparse_coo_tensor, index, flat).coalesce().values(),
    ),
    Op(
        "sparse.cast",
        lambda p, share: p.sparse.cast(_coo(p, share), None, "float64").values(),
        lambda t, share: _coo(t, share).double().values(),
    ),
    Op(
        "sparse.sum",
        lambda p, share: p.sparse.sum(_coo(p, share), 0).values(),
        lambda t, share: t.sparse.sum(_coo(t, share), 0).values(),
    ),
    Op(
        "sparse.transpose",
        lambda p, share: p.sparse.transpose(_csr(p, share), [1, 0]).values(),
        lambda t, share: _csr(t, share).t().to_sparse_csr().values(),
    ),
    Op(
        "sparse.reshape",
        lambda p, share: p.sparse.reshape(_coo(p, share), [-1, 50]).values(),
        torch=False,
    ),
    Op(
        "sparse.slice",
        lambda p, share: p.sparse.slice(_coo(p, share), [1], [100], [900]).values(),
        lambda t, share: _coo(t, share).narrow_copy(1, 100, 800).values(),
    ),
    Op(
        "sparse.mask_as",
        lambda p, x, share: p.sparse.mask_as(x, _coo(p, share)).values(),
        lambda t, x, share: x.sparse_mask(_coo(t, share)).values(),
    ),
    Op(
        "sparse.mv",
        lambda p, share, vector: p.sparse.mv(_csr(p, share), vector),
        lambda t, share, vector: t.mv(_csr(t, share), vector),
    ),
    Op(
        "sparse.matmul",
        lambda p, share, x: p.sparse.matmul(_csr(p, share), x[:, :32]),
        lambda t, share, x: _csr(t, share) @ x[:, :32],
    ),
    Op(
        "sparse.matmul[sparse]",
        lambda p, share: p.sparse.matmul(*[_coo(p, share, 0.98)] * 2).values(),
        lambda t, share: t.sparse.mm(*[_coo(t, share, 0.98)] * 2).coalesce().values(),
        growth=1.5,
    ),
    Op(
        "sparse.masked_matmul",
        lambda p, share, x: p.sparse.masked_matmul(x[:, :32], x[:32], _csr(p, share)).values(),
        lambda t, share, x: t.sparse.sampled_addmm(
            _csr(t, share), x[:, :32], x[:32], beta=0
        ).values(),
    ),
    Op(
        "sparse.addmm",
        lambda p, share, x: p.sparse.addmm(x[:, :32], _csr(p, share), x[:, :32], 2, 3),
        lambda t, share, x: t.addmm(x[:, :32], _csr(t, share), x[:, :32], beta=2, alpha=3),
    ),
    Op(
        "sparse.pca_lowrank",
        lambda p, share: p.sparse.pca_lowrank(_coo(p, share)),
        lambda t, share: t.pca_lowrank(_coo(t, share)),
        tolerance=None,
    ),
]

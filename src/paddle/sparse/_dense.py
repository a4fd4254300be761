"""What a dense tensor answers to the questions that concern sparse ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

from oarlock.core import sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor


class LayoutError(ArgumentError, NotImplementedError, SystemError):
    """A tensor is dense, COO or CSR and must be another. Paddle raises any of these types."""


def _only_for(name: str, form: str) -> Callable[..., NoReturn]:
    def method(self: Tensor) -> NoReturn:
        raise LayoutError(f"{name}: needs a {form} tensor, got a dense one")

    method.__name__, method.__doc__ = name, f"Only a {form} tensor has this."
    return method


class _Members(Tensor):
    """Never instantiated: `install` moves its members to Tensor."""

    def is_dense(self) -> bool:
        return not self.is_sparse()

    def is_sparse(self) -> bool:
        return self.is_sparse_coo() or self.is_sparse_csr()

    def is_sparse_coo(self) -> bool:
        return False

    def is_sparse_csr(self) -> bool:
        return False

    def sparse_dim(self) -> int:
        """How many axes have indices. The batch of a CSR tensor does not count."""
        return 0

    def dense_dim(self) -> int:
        """How many axes each stored value has."""
        return self.ndim

    def is_same_shape(self, y: Tensor, /) -> bool:
        """Whether the shapes are equal, whatever the forms."""
        if not isinstance(y, Tensor):
            raise ArgumentError(f"is_same_shape: y must be a Tensor, got {type(y).__name__}")
        own, other = self._dense_shape, y._dense_shape
        if own != other and not sizes.shapes_differ(own, other):
            raise NotImplementedError("is_same_shape: sizes that are known only at run time")
        return own == other

    def to_sparse_coo(self, sparse_dim: int) -> Tensor:
        """The slices that are not all zero, with indices for the first `sparse_dim` axes."""
        from paddle.sparse import creation

        return creation.to_sparse_coo(self, sparse_dim)

    def to_sparse_csr(self) -> Tensor:
        """The elements of a matrix, or of a batch of matrices, that are not zero."""
        from paddle.sparse import creation

        return creation.to_sparse_csr(self)

    def coalesce(self, name: str | None = None) -> Tensor:
        """The same as `sparse.coalesce`."""
        from paddle import sparse

        return sparse.coalesce(self)

    to_dense = _only_for("to_dense", "sparse")
    values, nnz = _only_for("values", "sparse"), _only_for("nnz", "sparse")
    indices, is_coalesced = _only_for("indices", "COO"), _only_for("is_coalesced", "COO")
    crows, cols = _only_for("crows", "CSR"), _only_for("cols", "CSR")

    @property
    def _dense_shape(self) -> sizes.Shape:
        """`_shape`, which a sparse tensor refuses."""
        return self._shape

    def _carrier(self) -> Tensor:
        """The dense tensor that carries this one's gradient."""
        return self

    def _holding(self, values: Tensor) -> Tensor:
        """A tensor of this one's form, with `values` in place of its carrier."""
        return values

    def _stored_weights(self, name: str, weight: Tensor | None) -> Tensor | None:
        """A gradient for this tensor, dense or sparse, as one for its carrier."""
        return weight if weight is None or weight.is_dense() else weight.to_dense()


def install() -> None:
    for name, member in vars(_Members).items():
        if not name.startswith("__"):
            setattr(Tensor, name, member)

"""What a dense tensor answers to the questions that concern sparse ones."""

from __future__ import annotations

from typing import Any

from oarlock.core import sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor


class LayoutError(ArgumentError, NotImplementedError, SystemError):
    """A tensor is dense, COO or CSR and must be another. Paddle raises any of these types."""


def _only_for(name: str, form: str) -> LayoutError:
    return LayoutError(f"{name}: needs a {form} tensor, got a dense one")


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
        from paddle.sparse.creation import to_sparse_coo

        return to_sparse_coo(self, sparse_dim)

    def to_sparse_csr(self) -> Tensor:
        """The elements of a matrix, or of a batch of matrices, that are not zero."""
        from paddle.sparse.creation import to_sparse_csr

        return to_sparse_csr(self)

    def coalesce(self: Any, name: str | None = None) -> Tensor:
        """The same as `sparse.coalesce`."""
        from paddle.sparse.unary import coalesce

        return coalesce(self)

    def to_dense(self) -> Tensor:
        """A dense tensor with the elements of this sparse one."""
        raise _only_for("to_dense", "sparse")

    def values(self) -> Tensor:
        """A view of a sparse tensor's stored values."""
        raise _only_for("values", "sparse")

    def nnz(self) -> int:
        """The number of stored values; -1 if a Program does not know it yet."""
        raise _only_for("nnz", "sparse")

    def indices(self) -> Tensor:
        """A copy of a COO tensor's indices: a row for each sparse axis, a column for each value."""
        raise _only_for("indices", "COO")

    def is_coalesced(self) -> bool:
        """Whether a COO tensor's indices are known to be sorted, with no place twice."""
        raise _only_for("is_coalesced", "COO")

    def crows(self) -> Tensor:
        """Where each row starts among the values, then their count; from 0 for each matrix."""
        raise _only_for("crows", "CSR")

    def cols(self) -> Tensor:
        """A copy of the column of each value of a CSR tensor."""
        raise _only_for("cols", "CSR")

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

"""Random matrices for the rows of linear algebra."""

import numpy as np

from operators.table import Fault, T


def regular(x):
    """Far from singular, and positive definite when read as Hermitian."""
    return x + (2 * x.shape[-1] + 2) * np.eye(*x.shape[-2:])


def hermitian(x):
    return x + x.conj().mT


def with_singular_values(*values):
    """These singular values, the last one as often as needed."""

    def prepare(x):
        u, s, vh = np.linalg.svd(x, full_matrices=False)
        return (u * np.take(values, range(s.shape[-1]), mode="clip")) @ vh

    return prepare


APART = with_singular_values(4, 2, 1)


def square(*batch, side="n"):
    return T(*batch, side, side, prepare=regular)


def shuffled(x):
    """Regular, and in need of pivots."""
    count = min(x.shape[-2:])
    x = regular(x)
    return np.concatenate([np.roll(x[..., :count, :], 1, -2), x[..., count:, :]], -2)


def spaced(x):
    """With eigenvalues that lie apart."""
    return x / max(2 * x.shape[-1], 1) + np.diag(2.0 * np.arange(x.shape[-1]) - 3)


def is_complex(x, *_, **__):
    return x.dtype.kind == "c"


def is_batch(x, *_, **__):
    return np.prod(x.shape[:-2]) > 1


def wrong_gradient(evidence, when=lambda *_, **__: True):
    """Ours is the one that agrees with finite differences."""
    return Fault(evidence, when, "gradients")


COMPLEX_SVD = wrong_gradient("Its complex SVD has a wrong gradient, or raises.", is_complex)
BATCHED_EIGENVALUES = wrong_gradient("Its eigenvalues' gradient is wrong in a batch.", is_batch)
COMPLEX_FROBENIUS = Fault(
    "Its Frobenius norm squares without conjugating, and is complex.",
    lambda x, p="fro", *_, **__: is_complex(x) and p == "fro",
)
COMPLEX_SPECTRAL = wrong_gradient(
    COMPLEX_SVD.evidence, lambda x, p=None, *_, **__: is_complex(x) and p in (None, "nuc", 2, -2)
)


def batch(dice):
    return dice.shape(0, 2, (1, 3))


def any_square(dice, prepare=regular):
    side = dice.integer(1, 5)
    return T(*batch(dice), side, side, prepare=prepare)


def any_matrix(dice, prepare=regular):
    return T(*batch(dice), *dice.shape(2, 2), prepare=prepare)


def any_system(dice, prepare=regular):
    """Square matrices, and right sides whose leading axes broadcast with theirs."""
    side, leading = dice.integer(1, 4), batch(dice)
    x = T(*dice.broadcastable(leading), side, side, prepare=prepare)
    return x, T(*dice.broadcastable(leading), side, dice.integer(1, 3))

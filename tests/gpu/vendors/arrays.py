"""CuPy's functions on NumPy. Where CuPy's manual promises less than NumPy's, so do they.

The classes only group them by module.
"""

import functools
import operator
from collections import Counter
from contextlib import contextmanager

import numpy as np
from cupy import _driver, cuda, ndarray
from cupy._array import device, host

called = Counter()
_raising = []


def _unwrapped(value):
    if type(value) is tuple:
        return tuple(map(_unwrapped, value))
    if isinstance(value, np.ndarray):
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    return host(value) if isinstance(value, ndarray) else value


def _wrapped(value, sources):
    """A view of an operand stays one, and a number is an array too."""
    if isinstance(value, tuple):
        return tuple(_wrapped(part, sources) for part in value)
    if not isinstance(value, np.ndarray | np.generic):
        return value
    for source in sources:
        if isinstance(source, ndarray) and np.may_share_memory(value, host(source)):
            start = cuda.MemoryPointer(source.data.mem, value.ctypes.data - source.data.mem.ptr)
            return ndarray(value.shape, value.dtype, start, value.strides)
    return device(value)


def _on_device(function):
    @functools.wraps(function)
    def call(*args, **kwargs):
        _driver.outside_capture("cupy")
        called[function.__name__] += 1
        return _wrapped(function(*_unwrapped(args), **kwargs), args)

    return call


def _all_on_device(holder):
    for name, function in list(vars(holder).items()):
        if callable(function):
            setattr(holder, name, _on_device(function))
    return holder


def _flushed(x):
    """CuPy compiles its kernels with -ftz=true."""
    if getattr(x, "dtype", None) != np.float32:
        return x
    return np.where(abs(x) < np.finfo(np.float32).tiny, np.float32(0), x)


@_all_on_device
class Methods:
    def all(self, axis=None):
        return self.all(axis)

    def astype(self, dtype, *, copy=True):
        return self.astype(dtype, copy=copy)

    def conj(self):
        return self.conj()

    def copy(self, order="C"):
        return self.copy(order)

    def cumsum(self, axis=None, dtype=None):
        return self.cumsum(axis, dtype)

    def diagonal(self):
        return self.diagonal()

    def min(self, axis=None):
        return self.min(axis)

    def ravel(self):
        return self.ravel()

    def reshape(self, *shape):
        return self.reshape(*shape)

    def sum(self, axis=None, dtype=None):
        return self.sum(axis, dtype)

    def any(self, axis=None):
        return self.any(axis)

    def swapaxes(self, axis1, axis2):
        return self.swapaxes(axis1, axis2)

    def view(self, dtype=None):
        return self.view(dtype)


Methods.real, Methods.imag = property(_on_device(np.real)), property(_on_device(np.imag))
Methods.__bool__, Methods.__int__ = _on_device(bool), _on_device(int)
for _name in ["add", "sub", "mul", "and", "or", "neg", "invert", "getitem", "setitem"]:
    setattr(Methods, f"__{_name}__", _on_device(getattr(operator, f"__{_name}__")))
for _name in ["eq", "ne", "lt", "gt"]:
    _compare = functools.partial(
        lambda f, a, b: f(_flushed(a), _flushed(b)), getattr(operator, _name)
    )
    _compare.__name__ = _name
    setattr(Methods, f"__{_name}__", _on_device(_compare))


@_all_on_device
class Functions:
    def absolute(x, /):
        return np.absolute(x)

    def add(x1, x2, /):
        return np.add(x1, x2)

    def divide(x1, x2, /):
        return np.divide(x1, x2)

    def exp(x, /):
        return np.exp(x)

    def multiply(x1, x2, /):
        return np.multiply(x1, x2)

    def subtract(x1, x2, /):
        return np.subtract(x1, x2)

    def arange(start):
        return np.arange(start)

    def argsort(a, axis=-1, kind=None):
        assert a.dtype.kind in "iu" and a.ndim and kind in (None, "stable")
        return np.argsort(a, axis, "stable")

    def argwhere(a):
        return np.argwhere(_flushed(a))

    def broadcast_to(array, shape):
        return np.broadcast_to(array, shape)

    def empty(shape, dtype=float):
        return np.full(shape, -1, dtype)

    def flatnonzero(a):
        return np.flatnonzero(_flushed(a))

    def isfinite(x, /):
        return np.isfinite(x)

    def minimum(x1, x2, /):
        return np.minimum(x1, x2)

    def moveaxis(a, source, destination):
        return np.moveaxis(a, source, destination)

    def ones(shape, dtype=float):
        return np.ones(shape, dtype)

    def searchsorted(a, v, side="left"):
        assert a.ndim == 1 and isinstance(v, np.ndarray)
        return np.searchsorted(_flushed(a), _flushed(v), side)

    def sort(a, axis=-1):
        assert a.dtype.kind in "iu" and a.ndim
        return np.sort(a, axis)

    def take_along_axis(a, indices, axis):
        assert indices.ndim == a.ndim and (indices >= 0).all()
        return np.take_along_axis(a, indices, axis)

    def tril(m, k=0):
        return np.tril(m, k)

    def triu(m, k=0):
        return np.triu(m, k)

    def where(condition, x=None, y=None):
        return np.where(condition, x, y)

    def zeros(shape, dtype=float):
        return np.zeros(shape, dtype)


@contextmanager
def errstate(*, linalg=None):
    _raising.append(linalg == "raise")
    try:
        yield
    finally:
        _raising.pop()


def _matrices(*arrays):
    assert _raising[-1], "cuSOLVER's failures would pass unseen"
    assert all(a.dtype.char in "fdFD" and a.ndim >= 2 for a in arrays)
    assert len({a.shape[:-2] for a in arrays}) == 1, "CuPy does not broadcast batches"
    return arrays


def _hermitian(a):
    """The method for batches reads both triangles."""
    assert np.array_equal(a, a.swapaxes(-2, -1).conj())
    return _matrices(a)


@_all_on_device
class Linalg:
    def cholesky(a):
        return np.linalg.cholesky(*_matrices(a))

    def det(a):
        return np.linalg.det(*_matrices(a))

    def eigh(a, UPLO="L"):
        return tuple(np.linalg.eigh(*_hermitian(a), UPLO))

    def eigvalsh(a, UPLO="L"):
        return np.linalg.eigvalsh(*_hermitian(a), UPLO)

    def inv(a):
        return np.linalg.inv(*_matrices(a))

    def qr(a, mode="reduced"):
        return np.linalg.qr(*_matrices(a), mode)

    def slogdet(a):
        return tuple(np.linalg.slogdet(*_matrices(a)))

    def solve(a, b):
        return np.linalg.solve(*_matrices(a, b))

    def svd(a, full_matrices=True, compute_uv=True):
        return np.linalg.svd(*_matrices(a), full_matrices, compute_uv)


@_all_on_device
class ScipyLinalg:
    def lu_factor(a, overwrite_a=False, check_finite=True):
        import scipy.linalg

        assert a.ndim == 2 and not overwrite_a
        return scipy.linalg.lu_factor(*_matrices(a))

    def solve_triangular(a, b, trans=0, lower=False, unit_diagonal=False):
        """Like BLAS, it divides by a zero on the diagonal."""
        _matrices(a, b)
        assert not trans
        x, size = np.zeros_like(b), a.shape[-1]
        for row in range(size) if lower else reversed(range(size)):
            known = slice(row) if lower else slice(row + 1, size)
            rest = b[..., row, :] - (a[..., row : row + 1, known] @ x[..., known, :])[..., 0, :]
            x[..., row, :] = rest if unit_diagonal else rest / a[..., row, row, None]
        return x


@_all_on_device
class Fourier:
    def fftn(a, s=None, axes=None, norm=None):
        return np.fft.fftn(a, s, axes, norm)

    def ifftn(a, s=None, axes=None, norm=None):
        return np.fft.ifftn(a, s, axes, norm)

    def irfft(a, n=None, axis=-1, norm=None):
        edges = np.take(a, [0] if n % 2 else [0, n // 2], axis)
        assert not edges.imag.any(), "cuFFT's result would be undefined"
        return np.fft.irfft(a, n, axis, norm)

    def rfft(a, n=None, axis=-1, norm=None):
        assert a.ctypes.data % (2 * a.itemsize) == 0
        return np.fft.rfft(a, n, axis, norm)

# Written by scripts/write_stubs.py; do not edit.

import builtins
from collections.abc import Callable
from collections.abc import Iterator
from collections.abc import Sequence
import numpy as np
from oarlock.core import sizes
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from paddle import autograd
from paddle._arguments import AxesLike
from paddle._arguments import DTypeLike
from paddle._arguments import IntLike
from paddle._arguments import ShapeLike
from paddle.device.places import Device
from paddle.device.places import Place
from paddle.framework.dtype import VarType
from paddle.static.program import Block
from paddle.tensor._methods.dense import DenseTensor
from paddle.tensor._methods.facts import Size
from paddle.tensor._methods.gradients import GradNode
from paddle.tensor.random_state import Generator
from paddle.tensor.search.order import _TopK
from paddle.tensor.stat.quantiles import _Fractions
from paddle.utils import dlpack
from typing import Any
from typing import NoReturn

class Members:
    @property
    def T(self) -> Tensor:
        """A view with the axes in reverse order."""
    def __array__(self, dtype: Any = None, copy: builtins.bool | None = None) -> np.ndarray: ...
    def __bool__(self) -> builtins.bool: ...
    def __complex__(self) -> complex: ...
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """The memory of a tensor on a GPU, for CuPy, Numba and PyTorch."""
    def __deepcopy__(self, memo: dict[builtins.int, Any]) -> Tensor:
        """A new leaf, under a name of its own."""
    def __div__(self, other: Any) -> Any: ...
    def __dlpack__(self, *, stream: builtins.int | None = None, max_version: tuple[builtins.int, builtins.int] | None = None, dl_device: tuple[builtins.int, builtins.int] | None = None, copy: builtins.bool | None = None) -> Any: ...
    def __dlpack_device__(self) -> tuple[dlpack.DLDeviceType, builtins.int]: ...
    def __float__(self) -> builtins.float: ...
    def __format__(self, spec: str) -> str: ...
    def __getstate__(self) -> tuple[Any, ...]: ...
    def __index__(self) -> builtins.int: ...
    def __init__(self, value: Any = ..., *more: Any, place: Any = None, persistable: builtins.bool = False, zero_copy: builtins.bool = False, name: str | None = None, stop_gradient: builtins.bool = True) -> None:
        """A copy of an array or tensor, floats from a list, or zeros of the given sizes."""
    def __int__(self) -> builtins.int: ...
    def __iter__(self) -> Iterator[Tensor]: ...
    def __len__(self) -> builtins.int: ...
    def __rdiv__(self, other: Any) -> Any: ...
    def __repr__(self) -> str: ...
    def __setstate__(self, saved: tuple[Any, ...]) -> None: ...
    def _bump_inplace_version(self) -> None: ...
    def _carrier(self) -> Tensor:
        """The dense tensor that carries this one's gradient."""
    def _clear(self) -> None:
        """Give up the memory, and keep the shape and dtype. `set_value` gives it new memory."""
    def _clear_data(self) -> None:
        """Give up the memory, and keep the shape and dtype. `set_value` gives it new memory."""
    def _clear_dataptr(self) -> None:
        """Give up the memory, and keep the shape and dtype. `set_value` gives it new memory."""
    def _clear_to_zero_allocation(self) -> None:
        """Give up the memory, and keep the shape and dtype. `set_value` gives it new memory."""
    def _conform(self, shape: Shape, dtype: np.dtype) -> Tensor:
        """A gradient summed and cast to suit an operand of this shape and dtype."""
    def _copy_to(self, place: Place, blocking: builtins.bool = True) -> Tensor: ...
    @property
    def _dense_shape(self) -> sizes.Shape:
        """`_shape`, which a sparse tensor refuses."""
    def _grad_ivar(self) -> Tensor | None: ...
    def _grad_name(self) -> str: ...
    def _grad_value(self) -> DenseTensor | None: ...
    def _holder_size(self) -> builtins.int:
        """The bytes of the memory that this tensor is a view of."""
    def _holding(self, values: Tensor) -> Tensor:
        """A tensor of this one's form, with `values` in place of its carrier."""
    def _inplace_version(self) -> builtins.int: ...
    def _is_dense_tensor_hold_allocation(self) -> builtins.bool:
        """Whether there is memory with elements in it."""
    def _is_initialized(self) -> builtins.bool:
        """Whether there is memory with elements in it."""
    def _is_shared_buffer_with(self, other: Tensor) -> builtins.bool: ...
    _local_shape: None
    def _md5sum(self) -> str: ...
    def _numel(self) -> builtins.int: ...
    def _offset(self) -> builtins.int: ...
    @property
    def _place_str(self) -> str: ...
    def _set_grad_ivar(self, value: Tensor) -> None: ...
    def _share_buffer_to(self, dst: Tensor) -> None:
        """Make `dst`, in its own shape if it has elements, an alias of this tensor's first ones."""
    def _share_underline_tensor_to(self, dst: Tensor) -> None: ...
    def _slice(self, begin: builtins.int, end: builtins.int) -> Tensor: ...
    def _stored_weights(self, name: str, weight: Tensor | None) -> Tensor | None:
        """A gradient for this tensor, dense or sparse, as one for its carrier."""
    def _to(self, device: Any = None, dtype: DTypeLike = None, blocking: builtins.bool | None = None, copy_tensor: builtins.bool | None = None) -> Tensor: ...
    def _transfer(self, device: Any) -> Tensor:
        """`x` itself if it lies on `device`, or else a copy there, through which gradients flow."""
    def _unshared(self) -> Tensor:
        """The same elements in a tensor that copies them before it is first written to."""
    def _zero_grads(self, set_to_zero: builtins.bool = True) -> None:
        """Make `grad` zero, or None."""
    def abs(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The magnitude, which is real for complex numbers too."""
    def abs_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`abs` in place: `x` takes the result, and is returned."""
    def acos(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The inverse cosine."""
    def acos_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`acos` in place: `x` takes the result, and is returned."""
    def acosh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The inverse hyperbolic cosine."""
    def acosh_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`acosh` in place: `x` takes the result, and is returned."""
    def add(self, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None) -> Tensor:
        """x + alpha * y."""
    def add_(self, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None) -> Tensor:
        """`add` in place: `x` takes the result, and is returned."""
    def add_n(self, name: str | None = None) -> Tensor:
        """The sum of tensors of one shape and dtype."""
    def addmm(self, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor:
        """`beta * input + alpha * (x @ y)` for matrices. With `beta` 0, a NaN in `input` is dropped."""
    def addmm_(self, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor:
        """`addmm` in place: `input` takes the result, and is returned."""
    def all(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether no element is zero."""
    def allclose(self, y: Tensor, rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08, equal_nan: builtins.bool = False, name: str | None = None) -> Tensor:
        """Whether `isclose` holds everywhere, as a boolean scalar."""
    def amax(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`max`, which also takes PyTorch's keywords and `out`."""
    def amin(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`min`, which also takes PyTorch's keywords and `out`."""
    def angle(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The argument of a complex number, in radians."""
    def any(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether some element is not zero."""
    def apply(self, func: Callable[[Tensor], Tensor]) -> Tensor:
        """`func` of this tensor, which must not carry a gradient."""
    def apply_(self, func: Callable[[Tensor], Tensor]) -> Tensor:
        """`apply` in place: this tensor takes the result, and is returned."""
    def argmax(self, axis: IntLike | None = None, keepdim: builtins.bool = False, dtype: DTypeLike = 'int64', name: str | None = None) -> Tensor:
        """Where the first NaN or else the first maximum is; without `axis`, in the flattened `x`."""
    def argmin(self, axis: IntLike | None = None, keepdim: builtins.bool = False, dtype: DTypeLike = 'int64', name: str | None = None) -> Tensor:
        """Where the first NaN or else the first minimum is; without `axis`, in the flattened `x`."""
    def argsort(self, axis: builtins.int = -1, descending: builtins.bool = False, stable: builtins.bool = False, name: str | None = None) -> Tensor:
        """The indices that sort `x`. Equal elements keep their order, even without `stable`."""
    def argwhere(self) -> Tensor:
        """The same as `nonzero`."""
    def as_complex(self, name: str | None = None) -> Tensor:
        """The pairs along the last axis as complex numbers: a view, if strides can express it."""
    def as_real(self, name: str | None = None) -> Tensor:
        """A view of complex numbers with their two parts along a new last axis."""
    def as_strided(self, shape: ShapeLike, stride: ShapeLike, offset: builtins.int = 0, name: str | None = None) -> Tensor:
        """A view of the memory that `x` lies in, by strides that count elements."""
    def asin(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The inverse sine."""
    def asin_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`asin` in place: `x` takes the result, and is returned."""
    def asinh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The inverse hyperbolic sine."""
    def asinh_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`asinh` in place: `x` takes the result, and is returned."""
    def astype(self, dtype: DTypeLike) -> Tensor:
        """Like `cast`, but this very tensor if it has the dtype already."""
    def atan(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The inverse tangent."""
    def atan2(self, y: Tensor, name: str | None = None) -> Tensor:
        """The angle of the point with height `x` and abscissa `y`. Integers give float64."""
    def atan_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`atan` in place: `x` takes the result, and is returned."""
    def atanh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The inverse hyperbolic tangent."""
    def atanh_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`atanh` in place: `x` takes the result, and is returned."""
    def atleast_1d(self, *inputs: Any, name: str | None = None) -> Any:
        """Each input with at least one axis: itself, or a view. Several inputs give a list."""
    def atleast_2d(self, *inputs: Any, name: str | None = None) -> Any:
        """Like `atleast_1d`, with two axes. A vector becomes a row."""
    def atleast_3d(self, *inputs: Any, name: str | None = None) -> Any:
        """Like `atleast_1d`, with three axes. [n] becomes [1, n, 1], and [m, n] becomes [m, n, 1]."""
    def backward(self, grad_tensor: Tensor | None = None, retain_graph: builtins.bool = False, *, dump_backward_graph_path: str | None = None) -> None:
        """Add the gradient of this tensor's sum, weighted by `grad_tensor`, to the leaves."""
    def baddbmm(self, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor:
        """`addmm` for two equally long batches of matrices."""
    def baddbmm_(self, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor:
        """`baddbmm` in place: `input` takes the result, and is returned."""
    def bernoulli_(self, p: builtins.float | Tensor = 0.5, name: str | None = None) -> Tensor:
        """Fill `x` with 1 at chance `p`, and else 0. As in Paddle, `p` may lie beyond 0 or 1."""
    def bfloat16(self) -> Tensor:
        """This tensor in bfloat16; itself, if it has that dtype."""
    def bincount(self, weights: Tensor | None = None, minlength: IntLike = 0, name: str | None = None) -> Tensor:
        """How often each of 0, 1, 2, ... occurs in a vector, or the sum of its `weights`."""
    def bitwise_and(self, y: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """x & y."""
    def bitwise_and_(self, y: Tensor, name: str | None = None) -> Tensor:
        """`bitwise_and` in place: `x` takes the result, and is returned."""
    def bitwise_invert(self, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """~x."""
    def bitwise_invert_(self, name: str | None = None) -> Tensor:
        """`bitwise_not` in place: `x` takes the result, and is returned."""
    def bitwise_left_shift(self, y: Tensor, is_arithmetic: builtins.bool = True, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """x << y, which is one thing arithmetically and logically. A negative `y` gives 0."""
    def bitwise_left_shift_(self, y: Tensor, is_arithmetic: builtins.bool = True, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """`bitwise_left_shift` in place: `x` takes the result, and is returned."""
    def bitwise_not(self, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """~x."""
    def bitwise_not_(self, name: str | None = None) -> Tensor:
        """`bitwise_not` in place: `x` takes the result, and is returned."""
    def bitwise_or(self, y: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """x | y."""
    def bitwise_or_(self, y: Tensor, name: str | None = None) -> Tensor:
        """`bitwise_or` in place: `x` takes the result, and is returned."""
    def bitwise_right_shift(self, y: Tensor, is_arithmetic: builtins.bool = True, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """x >> y, filled with the sign bit if `is_arithmetic`, and otherwise with zeros."""
    def bitwise_right_shift_(self, y: Tensor, is_arithmetic: builtins.bool = True, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """`bitwise_right_shift` in place: `x` takes the result, and is returned."""
    def bitwise_xor(self, y: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """x ^ y."""
    def bitwise_xor_(self, y: Tensor, name: str | None = None) -> Tensor:
        """`bitwise_xor` in place: `x` takes the result, and is returned."""
    @property
    def block(self) -> Block:
        """That of the default main Program."""
    def block_diag(self, name: str | None = None) -> Tensor:
        """A matrix of zeros with the inputs along its diagonal. A vector counts as a row."""
    def bmm(self, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The products of two equally long batches of matrices."""
    def bool(self) -> Tensor:
        """This tensor in bool; itself, if it has that dtype."""
    def broadcast_shape(self, y_shape: Sequence[builtins.int]) -> list[builtins.int]:
        """`broadcast_shapes` for two."""
    def broadcast_shapes(self, *shapes: Sequence[builtins.int]) -> list[builtins.int]:
        """The shape that all of `shapes` broadcast to; -1 stands for an unknown size."""
    def broadcast_tensors(self, name: str | None = None) -> list[Tensor]:
        """Copies of tensors of one dtype, in the shape that they all broadcast to."""
    def broadcast_to(self, shape: ShapeLike, name: str | None = None) -> Tensor:
        """A copy repeated along new leading axes and axes of size 1. A size of -1 stays as it is."""
    def bucketize(self, sorted_sequence: Tensor, out_int32: builtins.bool = False, right: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`searchsorted` in a vector of boundaries, with the values first."""
    def byte(self) -> Tensor:
        """This tensor in uint8; itself, if it has that dtype."""
    def cast(self, dtype: DTypeLike) -> Tensor:
        """A copy in another dtype. Floats become integers by truncation."""
    def cast_(self, dtype: DTypeLike) -> Tensor:
        """`cast` in place: `x` takes the result, and is returned."""
    def cauchy_(self, loc: Any = 0, scale: Any = 1, name: str | None = None) -> Tensor:
        """Fill `x` with Cauchy numbers, half of which lie within `scale` of `loc`."""
    def cdist(self, y: Tensor, p: builtins.float = 2.0, compute_mode: str = 'use_mm_for_euclid_dist_if_necessary', name: str | None = None) -> Tensor:
        """The p-norm of each row of `x` minus each row of `y`. Leading axes broadcast."""
    def cdouble(self) -> Tensor:
        """This tensor in complex128; itself, if it has that dtype."""
    def ceil(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Rounded up."""
    def ceil_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`ceil` in place: `x` takes the result, and is returned."""
    def cfloat(self) -> Tensor:
        """This tensor in complex64; itself, if it has that dtype."""
    def char(self) -> Tensor:
        """This tensor in int8; itself, if it has that dtype."""
    def cholesky(self, upper: builtins.bool = False, name: str | None = None) -> Tensor:
        """The lower triangular L for which L times its adjoint is `x`; with `upper`, that adjoint."""
    def cholesky_inverse(self, upper: builtins.bool = False, name: str | None = None) -> Tensor:
        """The inverse of one matrix A, given `x = cholesky(A, upper)`. All of `x` is read."""
    def cholesky_solve(self, y: Tensor, upper: builtins.bool = False, name: str | None = None) -> Tensor:
        """The solution of `A @ result == x`, given `y = cholesky(A, upper)`. Leading axes broadcast."""
    def chunk(self, chunks: builtins.int, axis: IntLike = 0, name: str | None = None) -> list[Tensor]:
        """Copies of `chunks` equal parts."""
    def clamp(self, min: Any = None, max: Any = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`x` limited to [min, max]. At a limit itself the gradient passes."""
    def clamp_(self, min: Any = None, max: Any = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`clip` in place: `x` takes the result, and is returned."""
    def clear_grad(self, set_to_zero: builtins.bool = True) -> None:
        """Make `grad` zero, or None."""
    def clear_gradient(self, set_to_zero: builtins.bool = True) -> None:
        """Make `grad` zero, or None."""
    def clip(self, min: Any = None, max: Any = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`x` limited to [min, max]. At a limit itself the gradient passes."""
    def clip_(self, min: Any = None, max: Any = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`clip` in place: `x` takes the result, and is returned."""
    def clone(self, name: str | None = None) -> Tensor:
        """A copy through which gradients flow."""
    def coalesce(self, name: str | None = None) -> Tensor:
        """The same as `sparse.coalesce`."""
    def cols(self) -> Tensor:
        """A copy of the column of each value of a CSR tensor."""
    def combinations(self, r: builtins.int = 2, with_replacement: builtins.bool = False, name: str | None = None) -> Tensor:
        """A row for each way to choose `r` elements of a vector, in the order of `itertools`."""
    def complex128(self) -> Tensor:
        """This tensor in complex128; itself, if it has that dtype."""
    def complex64(self) -> Tensor:
        """This tensor in complex64; itself, if it has that dtype."""
    def concat(self, axis: IntLike = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Tensors of one dtype joined along an axis that they have."""
    def cond(self, p: builtins.float | str | None = None, name: str | None = None) -> Tensor:
        """The `matrix_norm` of `x` times that of its inverse."""
    def conj(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The complex conjugate."""
    def contiguous(self) -> Tensor: ...
    def copy_(self, other: Tensor, blocking: builtins.bool = True) -> Tensor:
        """Overwrite the elements with those of `other`, broadcast and cast, outside autograd."""
    def copysign(self, y: Tensor | builtins.float, name: str | None = None) -> Tensor:
        """The magnitude of `x` with the sign of `y`. Integers stay integers."""
    def copysign_(self, y: Tensor | builtins.float, name: str | None = None) -> Tensor:
        """`copysign` in place: `x` takes the result, and is returned."""
    def corrcoef(self, rowvar: builtins.bool = True, name: str | None = None) -> Tensor:
        """`cov` divided by the variables' standard deviations. A constant variable gives NaN."""
    def cos(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The cosine."""
    def cos_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`cos` in place: `x` takes the result, and is returned."""
    def cosh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The hyperbolic cosine."""
    def cosh_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`cosh` in place: `x` takes the result, and is returned."""
    def count_nonzero(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None) -> Tensor:
        """The number of elements that are not zero."""
    def cov(self, rowvar: builtins.bool = True, ddof: builtins.bool = True, fweights: Tensor | None = None, aweights: Tensor | None = None, name: str | None = None) -> Tensor:
        """The covariances of the rows of `x`, or without `rowvar` of its columns; 0-d for one."""
    def cpu(self) -> Tensor: ...
    def create_parameter(self, dtype: DTypeLike, name: str | None = None, attr: Any = None, is_bias: builtins.bool = False, default_initializer: Any = None) -> Tensor:
        """`paddle.create_parameter`, with this integer vector as the shape."""
    def create_tensor(self, name: str | None = None, persistable: builtins.bool = False) -> Tensor:
        """An empty tensor that serves as the target of `assign`, which gives it its shape."""
    def crop(self, shape: ShapeLike | None = None, offsets: ShapeLike | None = None, name: str | None = None) -> Tensor:
        """A copy of the box of `shape` that starts at `offsets`. A size of -1 reaches the end."""
    def cross(self, y: Tensor, axis: builtins.int | None = 9, name: str | None = None) -> Tensor:
        """The cross product along `axis`. The default, 9, means the first axis of size 3."""
    def crows(self) -> Tensor:
        """Where each row starts among the values, then their count; from 0 for each matrix."""
    def cuda(self, device_id: builtins.int | None = None, blocking: builtins.bool = True) -> Tensor:
        """This tensor on a GPU, by default the current one. Gradients flow back through it."""
    def cummax(self, axis: builtins.int | None = None, dtype: DTypeLike = 'int64', name: str | None = None) -> tuple[Tensor, Tensor]:
        """The largest element so far and its index, the last of equal ones. A NaN wins."""
    def cummin(self, axis: builtins.int | None = None, dtype: DTypeLike = 'int64', name: str | None = None) -> tuple[Tensor, Tensor]:
        """The smallest element so far and its index, the last of equal ones. A NaN wins."""
    def cumprod(self, dim: builtins.int | None = None, *, dtype: DTypeLike = None, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """Running products; without `dim`, of the flattened `x`."""
    def cumprod_(self, dim: builtins.int | None = None, dtype: DTypeLike = None, name: str | None = None) -> Tensor:
        """`cumprod` in place. Without `dim`, `x` becomes a vector."""
    def cumsum(self, axis: IntLike | None = None, dtype: DTypeLike = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Running sums; without `axis`, of the flattened `x`. By default integers add up in int64."""
    def cumsum_(self, axis: IntLike | None = None, dtype: DTypeLike = None, name: str | None = None) -> Tensor:
        """`cumsum` in place. Integers keep their dtype, and without `axis` `x` becomes a vector."""
    def cumulative_trapezoid(self, x: Tensor | None = None, dx: builtins.float | Tensor | None = None, axis: builtins.int = -1, name: str | None = None) -> Tensor:
        """`trapezoid` up to each sample but the first."""
    @property
    def data(self) -> Tensor:
        """The same as `detach()`. Assigning to it replaces the elements, in any shape."""
    @data.setter
    def data(self, value: Tensor) -> None: ...
    def data_ptr(self) -> builtins.int: ...
    def deg2rad(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Degrees as radians."""
    def dense_dim(self) -> builtins.int:
        """How many axes each stored value has."""
    def detach(self) -> Tensor:
        """An alias through which no gradient flows."""
    def detach_(self) -> Tensor:
        """Cut this tensor off from its history, and return it."""
    @property
    def device(self) -> Device: ...
    def diag(self, offset: builtins.int = 0, padding_value: builtins.float = 0, name: str | None = None) -> Tensor:
        """A matrix with the vector `x` on a diagonal, or a copy of a diagonal of the matrix `x`."""
    def diag_embed(self, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1) -> Tensor:
        """Matrices along the result's axes `dim1` and `dim2`, with the last axis on a diagonal."""
    def diagflat(self, offset: builtins.int = 0, name: str | None = None) -> Tensor:
        """A square matrix with all the elements of `x` on a diagonal."""
    def diagonal(self, offset: builtins.int = 0, axis1: builtins.int = 0, axis2: builtins.int = 1, name: str | None = None) -> Tensor:
        """A view whose last axis runs along a diagonal of two axes of `x`."""
    def diagonal_scatter(self, y: Tensor, offset: builtins.int = 0, axis1: builtins.int = 0, axis2: builtins.int = 1, name: str | None = None) -> Tensor:
        """A copy of `x` with `y`, cast, in what `diagonal` would give."""
    def diff(self, n: builtins.int = 1, axis: builtins.int = -1, prepend: Tensor | None = None, append: Tensor | None = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Each element minus the one before it, `n` times over; for booleans, whether they differ."""
    def digamma(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The derivative of `lgamma`."""
    def digamma_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`digamma` in place: `x` takes the result, and is returned."""
    def dim(self) -> builtins.int: ...
    def dist(self, y: Tensor, p: builtins.float = 2, name: str | None = None) -> Tensor:
        """The `vector_norm` of `x - y`."""
    def div(self, y: Tensor, name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None) -> Tensor:
        """x / y, in floats unless `rounding_mode` is "floor" or "trunc"."""
    def div_(self, y: Tensor, name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None) -> Tensor:
        """`divide` in place: `x` takes the result, and is returned."""
    def divide(self, y: Tensor, name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None) -> Tensor:
        """x / y, in floats unless `rounding_mode` is "floor" or "trunc"."""
    def divide_(self, y: Tensor, name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None) -> Tensor:
        """`divide` in place: `x` takes the result, and is returned."""
    def dot(self, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The inner product of two vectors, or of each pair of rows. Nothing is conjugated."""
    def double(self) -> Tensor:
        """This tensor in float64; itself, if it has that dtype."""
    def dsplit(self, num_or_indices: builtins.int | Sequence[builtins.int], name: str | None = None) -> list[Tensor]:
        """`tensor_split` along axis 2."""
    def eig(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """The eigenvalues, unsorted, and eigenvectors of length 1 as columns. Both are complex."""
    def eigvals(self, name: str | None = None) -> Tensor:
        """The complex eigenvalues: as in Paddle, in the order of the transpose's `eig`."""
    def eigvalsh(self, UPLO: str = 'L', name: str | None = None) -> Tensor:
        """The eigenvalues that `eigh` gives."""
    def element_size(self) -> builtins.int: ...
    def eq(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x == y, for each element."""
    def equal(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x == y, for each element."""
    def equal_(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`equal` in place: `x` takes the result, and is returned."""
    def equal_all(self, y: Tensor, name: str | None = None) -> Tensor:
        """Whether the shapes and all elements are equal, as a boolean scalar."""
    def erf(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The error function."""
    def erf_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`erf` in place: `x` takes the result, and is returned."""
    def erfinv(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The inverse of `erf`; NaN outside [-1, 1]."""
    def erfinv_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`erfinv` in place: `x` takes the result, and is returned."""
    def exp(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """e to the power of each element."""
    def exp_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`exp` in place: `x` takes the result, and is returned."""
    def expand(self, shape: ShapeLike, name: str | None = None) -> Tensor:
        """The same as `broadcast_to`."""
    def expand_as(self, y: Tensor, name: str | None = None) -> Tensor:
        """`x` broadcast to the shape of `y`."""
    def expm1(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """exp(x) - 1, accurate near zero."""
    def expm1_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`expm1` in place: `x` takes the result, and is returned."""
    def exponential_(self, lam: builtins.float = 1.0, name: str | None = None) -> Tensor:
        """Fill `x` with waiting times at the rate `lam`, whose mean is `1 / lam`."""
    def fill_(self, value: Any) -> Tensor: ...
    def fill_diagonal_(self, value: builtins.float, offset: builtins.int = 0, wrap: builtins.bool = False, name: str | None = None) -> Tensor:
        """Write `value` along the main diagonal, moved by `offset` along the last axis."""
    def fill_diagonal_tensor(self, y: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1, name: str | None = None) -> Tensor:
        """The same as `diagonal_scatter`."""
    def fill_diagonal_tensor_(self, y: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1, name: str | None = None) -> Tensor:
        """`fill_diagonal_tensor` in place: `x` takes the result, and is returned."""
    def flatten(self, start_axis: builtins.int = 0, stop_axis: builtins.int = -1, name: str | None = None) -> Tensor:
        """`x` reshaped so that the axes from `start_axis` to `stop_axis` become one."""
    def flatten_(self, start_axis: builtins.int = 0, stop_axis: builtins.int = -1, name: str | None = None) -> Tensor:
        """`flatten` in place: `x` takes the result, and is returned."""
    def flip(self, axis: AxesLike, name: str | None = None) -> Tensor:
        """A copy in reverse order along the given axes."""
    def float(self) -> Tensor:
        """This tensor in float32; itself, if it has that dtype."""
    def float16(self) -> Tensor:
        """This tensor in float16; itself, if it has that dtype."""
    def float32(self) -> Tensor:
        """This tensor in float32; itself, if it has that dtype."""
    def float64(self) -> Tensor:
        """This tensor in float64; itself, if it has that dtype."""
    def floor(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Rounded down."""
    def floor_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`floor` in place: `x` takes the result, and is returned."""
    def floor_divide(self, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x / y rounded down. An integer division by zero raises."""
    def floor_divide_(self, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`floor_divide` in place: `x` takes the result, and is returned."""
    def floor_mod(self, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x - y * floor(x / y), which has the sign of `y`."""
    def floor_mod_(self, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`remainder` in place: `x` takes the result, and is returned."""
    def fmax(self, y: Tensor, name: str | None = None) -> Tensor:
        """The larger of each pair, which is NaN only if both are. A tie's gradient goes to `x`."""
    def fmin(self, y: Tensor, name: str | None = None) -> Tensor:
        """The smaller of each pair, which is NaN only if both are. A tie's gradient goes to `x`."""
    def frac(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x - trunc(x), which has the sign of `x`."""
    def frac_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`frac` in place: `x` takes the result, and is returned."""
    def frexp(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """(m, e) with x = m * 2**e and 0.5 <= |m| < 1, both in the dtype of `x`."""
    def gammainc(self, y: Tensor, name: str | None = None) -> Tensor:
        """The regularised lower incomplete gamma function with shape `x`, integrated up to `y`."""
    def gammainc_(self, y: Tensor, name: str | None = None) -> Tensor:
        """`gammainc` in place: `x` takes the result, and is returned."""
    def gammaincc(self, y: Tensor, name: str | None = None) -> Tensor:
        """1 - gammainc(x, y), accurate in the upper tail."""
    def gammaincc_(self, y: Tensor, name: str | None = None) -> Tensor:
        """`gammaincc` in place: `x` takes the result, and is returned."""
    def gammaln(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The same as `lgamma`."""
    def gammaln_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`gammaln` in place: `x` takes the result, and is returned."""
    def gather(self, index: Tensor, axis: IntLike | None = None, name: str | None = None, out: Tensor | None = None) -> Tensor:
        """The slices along `axis` (by default 0) that `index` names. A 0-d index drops the axis."""
    def gather_nd(self, index: Tensor, name: str | None = None) -> Tensor:
        """The slices whose leading coordinates stand along the last axis of `index`."""
    def gcd(self, y: Tensor, name: str | None = None) -> Tensor:
        """The greatest common divisor of the magnitudes; gcd(0, 0) is 0."""
    def gcd_(self, y: Tensor, name: str | None = None) -> Tensor:
        """`gcd` in place: `x` takes the result, and is returned."""
    def ge(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x >= y."""
    def geometric_(self, probs: builtins.float | Tensor, name: str | None = None) -> Tensor:
        """Fill `x` with the number of trials up to and with the first success, of chance `probs`."""
    def get_device(self) -> builtins.int:
        """The device's number, which is -1 for the CPU."""
    def get_map_tensor(self, *args: Any) -> NoReturn:
        """For a kind of tensor that does not exist here."""
    def get_selected_rows(self) -> None: ...
    def get_strides(self) -> list[builtins.int]: ...
    def get_tensor(self) -> DenseTensor:
        """A handle through which the elements are read and replaced."""
    @property
    def grad(self) -> Tensor | None:
        """What `backward` has added up for this tensor."""
    @grad.setter
    def grad(self, value: Tensor | None) -> None: ...
    @property
    def grad_(self) -> Tensor | None: ...
    @property
    def grad_fn(self) -> GradNode | None:
        """The step of the backward pass that takes this tensor's gradient, if it has one."""
    def gradient(self) -> np.ndarray | None: ...
    def greater(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x > y."""
    def greater_equal(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x >= y."""
    def greater_equal_(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`greater_equal` in place: `x` takes the result, and is returned."""
    def greater_than(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x > y."""
    def greater_than_(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`greater_than` in place: `x` takes the result, and is returned."""
    def gt(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x > y."""
    def half(self) -> Tensor:
        """This tensor in float16; itself, if it has that dtype."""
    def heaviside(self, y: Tensor, name: str | None = None) -> Tensor:
        """0 where `x` is negative, 1 where it is positive, and `y` where it is zero."""
    def histogram(self, bins: builtins.int = 100, min: builtins.float = 0.0, max: builtins.float = 0.0, weight: Tensor | None = None, density: builtins.bool = False, name: str | None = None) -> Tensor:
        """The counts in equal bins from `min` to `max`, or across the elements if those are equal."""
    def histogram_bin_edges(self, bins: builtins.int = 100, min: builtins.float = 0.0, max: builtins.float = 0.0, name: str | None = None) -> Tensor:
        """The float32 edges of equal bins from `min` to `max`, or across the elements if both are 0."""
    def histogramdd(self, bins: builtins.int | Sequence[builtins.int] | Sequence[Tensor] = 10, ranges: Sequence[builtins.float] | None = None, density: builtins.bool = False, weights: Tensor | None = None, name: str | None = None) -> tuple[Tensor, list[Tensor]]:
        """The counts of points, whose coordinates lie along the last axis, and the bins' edges."""
    def householder_product(self, tau: Tensor, name: str | None = None) -> Tensor:
        """The first columns, as many as `x` has, of the product of `I - tau[i] * v @ adjoint(v)`."""
    def hsplit(self, num_or_indices: builtins.int | Sequence[builtins.int], name: str | None = None) -> list[Tensor]:
        """`tensor_split` along axis 1, or a vector along its only axis."""
    def hypot(self, y: Tensor, name: str | None = None) -> Tensor:
        """sqrt(x**2 + y**2), without overflow or underflow on the way for real numbers."""
    def hypot_(self, y: Tensor, name: str | None = None) -> Tensor:
        """`hypot` in place: `x` takes the result, and is returned."""
    def i0(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The modified Bessel function of the first kind, of order 0."""
    def i0_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`i0` in place: `x` takes the result, and is returned."""
    def i0e(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """i0(x) * exp(-|x|), which does not overflow."""
    def i1(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The modified Bessel function of the first kind, of order 1."""
    def i1e(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """i1(x) * exp(-|x|), which does not overflow."""
    def imag(self, name: str | None = None) -> Tensor:
        """A copy of the imaginary part of a complex tensor."""
    def increment(self, value: builtins.float = 1.0, name: str | None = None) -> Tensor:
        """Add `value` to the one element of `x`, in place."""
    def index_add(self, index: Tensor, axis: builtins.int, value: Tensor, alpha: complex = 1, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`x` with `alpha * value` added to what `index_select` would give. `axis` may come second."""
    def index_add_(self, index: Tensor, axis: builtins.int, value: Tensor, alpha: complex = 1, name: str | None = None) -> Tensor:
        """`index_add` in place: `x` takes the result, and is returned."""
    def index_fill(self, index: Tensor, axis: builtins.int, value: Tensor | complex, name: str | None = None) -> Tensor:
        """`x` with `value` in the slices along `axis` that `index` names."""
    def index_fill_(self, index: Tensor, axis: builtins.int, value: Tensor | complex, name: str | None = None) -> Tensor:
        """`index_fill` in place: `x` takes the result, and is returned."""
    def index_put(self, indices: Sequence[Tensor], value: Tensor, accumulate: builtins.bool = False, name: str | None = None) -> Tensor:
        """A copy of `x` after `x[*indices] = value`, or with `accumulate` after adding every update."""
    def index_put_(self, indices: Sequence[Tensor], value: Tensor, accumulate: builtins.bool = False, name: str | None = None) -> Tensor:
        """`index_put` in place: `x` takes the result, and is returned."""
    def index_sample(self, index: Tensor) -> Tensor:
        """out[i, j] = x[i, index[i, j]], for two matrices. An index may not be negative."""
    def index_select(self, index: Tensor, axis: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The slices along `axis` that the vector `index` names. The axis may also come second."""
    def indices(self) -> Tensor:
        """A copy of a COO tensor's indices: a row for each sparse axis, a column for each value."""
    def inner(self, y: Tensor, name: str | None = None) -> Tensor:
        """Sums of products over the last axes. One element that does not fit acts as a factor."""
    @property
    def inplace_version(self) -> builtins.int:
        """The number of in-place writes so far, to this tensor and its aliases."""
    def int(self) -> Tensor:
        """This tensor in int32; itself, if it has that dtype."""
    def int16(self) -> Tensor:
        """This tensor in int16; itself, if it has that dtype."""
    def int32(self) -> Tensor:
        """This tensor in int32; itself, if it has that dtype."""
    def int64(self) -> Tensor:
        """This tensor in int64; itself, if it has that dtype."""
    def int8(self) -> Tensor:
        """This tensor in int8; itself, if it has that dtype."""
    def inverse(self, name: str | None = None) -> Tensor:
        """The inverse of each square matrix. A singular one raises ValueError."""
    def is_coalesced(self) -> builtins.bool:
        """Whether a COO tensor's indices are known to be sorted, with no place twice."""
    def is_complex(self) -> builtins.bool: ...
    def is_contiguous(self) -> builtins.bool: ...
    @property
    def is_cuda(self) -> builtins.bool: ...
    def is_dense(self) -> builtins.bool: ...
    def is_dist(self) -> builtins.bool: ...
    def is_empty(self, name: str | None = None) -> Tensor:
        """Whether `x` has no elements, as a boolean scalar."""
    def is_floating_point(self) -> builtins.bool: ...
    def is_integer(self) -> builtins.bool: ...
    @property
    def is_leaf(self) -> builtins.bool: ...
    def is_same_shape(self, y: Tensor) -> builtins.bool:
        """Whether the shapes are equal, whatever the forms."""
    def is_selected_rows(self) -> builtins.bool: ...
    def is_sparse(self) -> builtins.bool: ...
    def is_sparse_coo(self) -> builtins.bool: ...
    def is_sparse_csr(self) -> builtins.bool: ...
    def is_tensor(self) -> builtins.bool: ...
    def isclose(self, y: Tensor, rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08, equal_nan: builtins.bool = False, name: str | None = None) -> Tensor:
        """Whether |x - y| <= atol + rtol * |y|, for each element."""
    def isfinite(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether each element is neither infinite nor NaN."""
    def isin(self, test_x: Tensor, assume_unique: builtins.bool = False, invert: builtins.bool = False, name: str | None = None) -> Tensor:
        """Whether each element equals any of `test_x`; with `invert`, none of them."""
    def isinf(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether each element is infinite."""
    def isnan(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether each element is NaN."""
    def isneginf(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether each element is -inf."""
    def isposinf(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether each element is +inf."""
    def isreal(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether the imaginary part is zero."""
    def istft(self, n_fft: builtins.int, hop_length: builtins.int | None = None, win_length: builtins.int | None = None, window: Tensor | None = None, center: builtins.bool = True, normalized: builtins.bool = False, onesided: builtins.bool = True, length: builtins.int | None = None, return_complex: builtins.bool = False, name: str | None = None) -> Tensor:
        """The signal whose `stft` with the same arguments is `x`, cut to at most `length` samples."""
    def item(self, *args: builtins.int) -> Any:
        """The only element, or the one at a flat index or at an index for each axis."""
    @property
    def itemsize(self) -> builtins.int: ...
    def kron(self, y: Tensor, name: str | None = None) -> Tensor:
        """The Kronecker product: a block `element * y` for each element of `x`."""
    def kthvalue(self, k: IntLike, axis: builtins.int | None = None, keepdim: builtins.bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
        """The `k`-th entries, from 1, of `sort` and `argsort`, found in linear time."""
    layout: builtins.str
    def lcm(self, y: Tensor, name: str | None = None) -> Tensor:
        """The least common multiple of the magnitudes, or 0 if either is 0."""
    def lcm_(self, y: Tensor, name: str | None = None) -> Tensor:
        """`lcm` in place: `x` takes the result, and is returned."""
    def ldexp(self, y: Tensor, name: str | None = None) -> Tensor:
        """x * 2**y, in float64 if either is, and otherwise in float32. `y` need not be whole."""
    def ldexp_(self, y: Tensor, name: str | None = None) -> Tensor:
        """`ldexp` in place: `x` takes the result, and is returned."""
    def le(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x <= y."""
    def lerp(self, y: Tensor, weight: Tensor | builtins.float, name: str | None = None) -> Tensor:
        """The point that lies `weight` of the way from `x` to `y`; exact at both ends."""
    def lerp_(self, y: Tensor, weight: Tensor | builtins.float, name: str | None = None) -> Tensor:
        """`lerp` in place: `x` takes the result, and is returned."""
    def less(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x < y."""
    def less_(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`less_than` in place: `x` takes the result, and is returned."""
    def less_equal(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x <= y."""
    def less_equal_(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`less_equal` in place: `x` takes the result, and is returned."""
    def less_than(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x < y."""
    def less_than_(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`less_than` in place: `x` takes the result, and is returned."""
    def lgamma(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The logarithm of the gamma function's magnitude."""
    def lgamma_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`lgamma` in place: `x` takes the result, and is returned."""
    def log(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The natural logarithm."""
    def log10(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The logarithm to base 10."""
    def log10_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`log10` in place: `x` takes the result, and is returned."""
    def log1p(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """log(1 + x), accurate near zero."""
    def log1p_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`log1p` in place: `x` takes the result, and is returned."""
    def log2(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The logarithm to base 2."""
    def log2_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`log2` in place: `x` takes the result, and is returned."""
    def log_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`log` in place: `x` takes the result, and is returned."""
    def log_normal_(self, mean: builtins.float = 1.0, std: builtins.float = 2.0, name: str | None = None) -> Tensor:
        """Fill `x` as `log_normal` would."""
    def logaddexp(self, y: Tensor, name: str | None = None) -> Tensor:
        """log(exp(x) + exp(y)), without overflow."""
    def logcumsumexp(self, axis: builtins.int | None = None, dtype: DTypeLike = None, name: str | None = None) -> Tensor:
        """`log(cumsum(exp(x)))` without overflow; without `axis`, of the flattened `x`."""
    def logical_and(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether neither is zero."""
    def logical_and_(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`logical_and` in place: `x` takes the result, and is returned."""
    def logical_not(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether each element is zero."""
    def logical_not_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`logical_not` in place: `x` takes the result, and is returned."""
    def logical_or(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether not both are zero."""
    def logical_or_(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`logical_or` in place: `x` takes the result, and is returned."""
    def logical_xor(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether just one is zero."""
    def logical_xor_(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`logical_xor` in place: `x` takes the result, and is returned."""
    def logit(self, eps: builtins.float | None = None, name: str | None = None) -> Tensor:
        """log(x / (1 - x)), after `x` is limited to [eps, 1 - eps] unless `eps` is None or 0."""
    def logit_(self, eps: builtins.float | None = None, name: str | None = None) -> Tensor:
        """`logit` in place: `x` takes the result, and is returned."""
    def logsumexp(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """log(sum(exp(x))), without overflow."""
    def long(self) -> Tensor:
        """This tensor in int64; itself, if it has that dtype."""
    def lstsq(self, y: Tensor, rcond: builtins.float | None = None, driver: str | None = None, name: str | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The shortest X that minimises |x @ X - y|, its squared residuals, and the rank and singular values of `x`. Those below `rcond` times the largest count as zero."""
    def lt(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x < y."""
    def lu(self, pivot: builtins.bool = True, get_infos: builtins.bool = False, name: str | None = None) -> tuple[Tensor, ...]:
        """L and U in one matrix, and the row that each step swapped in, in int32 and counted from 1."""
    def lu_unpack(self, y: Tensor, unpack_ludata: builtins.bool = True, unpack_pivots: builtins.bool = True, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """P, L and U, whose product is the matrix for which `lu` gave `x` and the pivots `y`."""
    @property
    def mT(self) -> Tensor:
        """A view with the last two axes swapped."""
    def masked_fill(self, mask: Tensor, value: Tensor | complex, name: str | None = None) -> Tensor:
        """`value`, in the dtype of `x`, where `mask` is not zero, and `x` elsewhere. All broadcast."""
    def masked_fill_(self, mask: Tensor, value: Tensor | complex, name: str | None = None) -> Tensor:
        """`masked_fill` in place: `x` takes the result, and is returned."""
    def masked_scatter(self, mask: Tensor, value: Tensor, name: str | None = None) -> Tensor:
        """`x` with the first elements of `value`, in order, where `mask` holds. The two broadcast."""
    def masked_scatter_(self, mask: Tensor, value: Tensor, name: str | None = None) -> Tensor:
        """`masked_scatter` in place: `x` takes the result, and is returned."""
    def masked_select(self, mask: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """A vector of the elements where `mask` holds. The two broadcast."""
    def matmul(self, y: Tensor, transpose_x: builtins.bool = False, transpose_y: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The matrix product over the last two axes; the others broadcast."""
    def matrix_power(self, n: builtins.int, name: str | None = None) -> Tensor:
        """The product of `n` copies of `x`, or of its inverse if `n` is negative."""
    def matrix_transpose(self, name: str | None = None) -> Tensor:
        """A view with the last two axes swapped."""
    def max(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None) -> Tensor:
        """The largest element, or NaN if there is one. Equal maxima share the gradient."""
    def maximum(self, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The larger of each pair, or NaN if one is. A tie splits the gradient."""
    def mean(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, dtype: DTypeLike = None, out: Tensor | None = None) -> Tensor:
        """The mean. As in Paddle it keeps the dtype, so the mean of integers is truncated."""
    def median(self, axis: builtins.int | None = None, keepdim: builtins.bool = False, mode: str = 'avg', name: str | None = None, *, out: Tensor | tuple[Tensor, Tensor] | None = None) -> Any:
        """The middle element, or NaN if there is one. Without `axis`, equal ones share the gradient."""
    def min(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None) -> Tensor:
        """The smallest element, or NaN if there is one. Equal minima share the gradient."""
    def minimum(self, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The smaller of each pair, or NaN if one is. A tie splits the gradient."""
    def mm(self, mat2: Tensor, name: str | None = None) -> Tensor:
        """The same as `matmul`."""
    def mod(self, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x - y * floor(x / y), which has the sign of `y`."""
    def mod_(self, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`remainder` in place: `x` takes the result, and is returned."""
    def mode(self, axis: builtins.int = -1, keepdim: builtins.bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
        """The most frequent value, or the least of several, and the index at which it last occurs."""
    def moveaxis(self, source: AxesLike, destination: AxesLike, name: str | None = None) -> Tensor:
        """A view with the axes `source` at the positions `destination`."""
    def msort(self, *, out: Tensor | None = None) -> Tensor:
        """`sort` along the first axis."""
    def mul(self, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x * y."""
    def mul_(self, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`multiply` in place: `x` takes the result, and is returned."""
    def multi_dot(self, name: str | None = None) -> Tensor:
        """The product of a chain of matrices, in the cheapest order. Either end may be a vector."""
    def multigammaln(self, p: builtins.int, name: str | None = None) -> Tensor:
        """The logarithm of the multivariate gamma function in `p` dimensions."""
    def multigammaln_(self, p: builtins.int, name: str | None = None) -> Tensor:
        """`multigammaln` in place: `x` takes the result, and is returned."""
    def multinomial(self, num_samples: IntLike = 1, replacement: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Indices drawn in proportion to the weights in a vector, or in each row of a matrix."""
    def multiplex(self, index: Tensor, name: str | None = None) -> Tensor:
        """out[i] = inputs[index[i, 0]][i], from two or more tensors of one shape."""
    def multiply(self, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x * y."""
    def multiply_(self, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`multiply` in place: `x` takes the result, and is returned."""
    def mv(self, vec: Tensor, name: str | None = None) -> Tensor:
        """A matrix times a vector."""
    @property
    def name(self) -> str: ...
    @name.setter
    def name(self, name: str) -> None: ...
    def nan_to_num(self, nan: builtins.float = 0.0, posinf: builtins.float | None = None, neginf: builtins.float | None = None, name: str | None = None) -> Tensor:
        """`x` with NaN and the infinities replaced; the latter by default by the dtype's limits."""
    def nan_to_num_(self, nan: builtins.float = 0.0, posinf: builtins.float | None = None, neginf: builtins.float | None = None, name: str | None = None) -> Tensor:
        """`nan_to_num` in place: `x` takes the result, and is returned."""
    def nanmean(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None) -> Tensor:
        """The mean of the elements that are not NaN. Integers give the default float type."""
    def nanmedian(self, axis: AxesLike = None, keepdim: builtins.bool = False, mode: str = 'avg', name: str | None = None) -> Any:
        """`median` of what is not NaN. As in Paddle it keeps the dtype, so integers are truncated."""
    def nanquantile(self, q: _Fractions, axis: AxesLike = None, keepdim: builtins.bool = False, interpolation: str = 'linear') -> Tensor:
        """`quantile` of the elements that are not NaN."""
    def nansum(self, axis: AxesLike = None, dtype: DTypeLike = None, keepdim: builtins.bool = False, name: str | None = None) -> Tensor:
        """`sum` of the elements that are not NaN."""
    def narrow(self, dim: builtins.int, start: IntLike, length: builtins.int) -> Tensor:
        """A view of `length` slices along `dim`, from `start` on. They must all exist."""
    def ndimension(self) -> builtins.int: ...
    def ne(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x != y."""
    def neg(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """-x."""
    def neg_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`neg` in place: `x` takes the result, and is returned."""
    def negative(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """-x."""
    def new_empty(self, size: ShapeLike, *, dtype: DTypeLike = None, device: Any = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor:
        """A tensor of unspecified values, by default in this tensor's dtype."""
    def new_full(self, size: ShapeLike | builtins.int, fill_value: Any, *, dtype: DTypeLike = None, device: Any = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor:
        """A tensor of one value, by default in this tensor's dtype."""
    def new_ones(self, size: ShapeLike, *, dtype: DTypeLike = None, device: Any = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor:
        """A tensor of ones, by default in this tensor's dtype."""
    def new_zeros(self, size: ShapeLike, *, dtype: DTypeLike = None, device: Any = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor:
        """A tensor of zeros, by default in this tensor's dtype."""
    def nextafter(self, y: Tensor, name: str | None = None) -> Tensor:
        """The float next to `x` in the direction of `y`."""
    def nnz(self) -> builtins.int:
        """The number of stored values; -1 if a Program does not know it yet."""
    def nonzero(self, as_tuple: builtins.bool = False, *, out: Tensor | None = None) -> Any:
        """A row of indices for each element that is not zero; `as_tuple`, a vector for each axis."""
    def norm(self, p: builtins.float | str | None = None, axis: AxesLike = None, keepdim: builtins.bool = False, out: Tensor | None = None, dtype: DTypeLike = None, name: str | None = None) -> Tensor:
        """`matrix_norm` if two axes are given or `p` is "nuc", and otherwise `vector_norm`."""
    def normal_(self, mean: complex = 0.0, std: builtins.float = 1.0, name: str | None = None) -> Tensor:
        """Fill `x` as `normal` would. As in Paddle, a real `mean` serves both parts of complex `x`."""
    def not_equal(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x != y."""
    def not_equal_(self, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`not_equal` in place: `x` takes the result, and is returned."""
    num_shard: None
    def numel(self, name: str | None = None) -> Tensor:
        """The number of elements, as an int64 scalar."""
    def numpy(self) -> np.ndarray:
        """A copy of the elements. bfloat16 comes as its bits in uint16, and float8 in int8."""
    @property
    def offset(self) -> builtins.int:
        """The bytes between the start of the memory and the first element."""
    def ormqr(self, tau: Tensor, y: Tensor, left: builtins.bool = True, transpose: builtins.bool = False, name: str | None = None) -> Tensor:
        """`Q @ y`, or without `left` `y @ Q`, for Q = `householder_product(x, tau)` or its adjoint."""
    def outer(self, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The matrix of each element of `x` times each element of `y`; both are flattened."""
    def pca_lowrank(self, q: builtins.int | None = None, center: builtins.bool = True, niter: builtins.int = 2, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """`svd_lowrank`, with `center` of `x` minus its mean row. V holds the principal directions."""
    def permute(self, dims: Sequence[builtins.int]) -> Tensor:
        """A view whose axis i is axis `dims[i]` of `input`."""
    persistable: builtins.bool
    def pin_memory(self, blocking: builtins.bool = True) -> Tensor: ...
    def pinv(self, rcond: builtins.float | Tensor = 1e-15, hermitian: builtins.bool = False, name: str | None = None) -> Tensor:
        """The pseudo-inverse. Singular values up to `rcond` times the largest count as zero."""
    @property
    def place(self) -> Place: ...
    placements: None
    def polar(self, angle: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`abs * exp(angle * 1j)`."""
    def polygamma(self, n: builtins.int, name: str | None = None) -> Tensor:
        """Derivative `n` of `digamma`."""
    def polygamma_(self, n: builtins.int, name: str | None = None) -> Tensor:
        """`polygamma` in place: `x` takes the result, and is returned."""
    def pow(self, y: Tensor | complex, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x ** y. Integers stay integers if `y` is whole, and refuse a negative integer exponent."""
    def pow_(self, y: Tensor | complex, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`pow` in place: `x` takes the result, and is returned."""
    process_mesh: None
    def prod(self, axis: AxesLike = None, keepdim: builtins.bool = False, dtype: DTypeLike = None, out: Tensor | None = None, name: str | None = None) -> Tensor:
        """The product, in `dtype` if that is given; without `axis`, over all axes."""
    def put_along_axis(self, indices: Tensor, values: Tensor | complex, axis: builtins.int, reduce: str = 'assign', include_self: builtins.bool = True, broadcast: builtins.bool = True) -> Tensor:
        """A copy of `arr` with a value for each index, as in out[i, indices[i, j]] = values[i, j]."""
    def put_along_axis_(self, indices: Tensor, values: Tensor | complex, axis: builtins.int, reduce: str = 'assign', include_self: builtins.bool = True, broadcast: builtins.bool = True) -> Tensor:
        """`put_along_axis` in place: `arr` takes the result, and is returned."""
    def qr(self, mode: str = 'reduced', name: str | None = None) -> Any:
        """Q with orthonormal columns and an upper triangular R, whose product is `x`."""
    def quantile(self, q: _Fractions, axis: AxesLike = None, keepdim: builtins.bool = False, interpolation: str = 'linear', name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """What lies the fraction `q` of the way through the sorted elements, or NaN if there is one."""
    def rad2deg(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Radians as degrees."""
    def random_(self, from_: builtins.int = 0, to: builtins.int | None = None, *, generator: Generator | None = None) -> Tensor:
        """Fill `x` with integers in [from_, to), or in [0, from_) without `to`."""
    def rank(self) -> Tensor:
        """The number of axes, as an int32 scalar."""
    def ravel(self) -> Tensor:
        """All elements as a vector: a view, or a copy if strides cannot express it."""
    def real(self, name: str | None = None) -> Tensor:
        """A copy of the real part."""
    def reciprocal(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """1 / x."""
    def reciprocal_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`reciprocal` in place: `x` takes the result, and is returned."""
    def reconstruct_from_(self, src: Tensor, blocking: builtins.bool = True) -> None:
        """Become an alias of `src` that has its place in autograd too."""
    def reduce_as(self, target: Tensor, name: str | None = None) -> Tensor:
        """`sum` over the axes along which `target` would broadcast to `x`, in the shape of `target`."""
    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> autograd.HookHandle:
        """Call `hook` with this tensor's gradient; what it returns, if anything, replaces that."""
    def remainder(self, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x - y * floor(x / y), which has the sign of `y`."""
    def remainder_(self, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`remainder` in place: `x` takes the result, and is returned."""
    def renorm(self, p: builtins.float, axis: builtins.int, max_norm: builtins.float) -> Tensor:
        """`x` with each slice along `axis` scaled down, if need be, to a p-norm of `max_norm`."""
    def renorm_(self, p: builtins.float, axis: builtins.int, max_norm: builtins.float) -> Tensor:
        """`renorm` in place: `x` takes the result, and is returned."""
    def repeat(self, repeats: ShapeLike) -> Tensor:
        """The same as `tile`."""
    def repeat_interleave(self, repeats: IntLike, axis: builtins.int | None = None, name: str | None = None, *, output_size: builtins.int | None = None) -> Tensor:
        """Each slice along `axis` repeated in place; without `axis`, each element of the flattened `x`."""
    @property
    def requires_grad(self) -> builtins.bool: ...
    @requires_grad.setter
    def requires_grad(self, value: builtins.bool) -> None: ...
    def requires_grad_(self, requires_grad: builtins.bool = True) -> Tensor:
        """Set `requires_grad`, and return this tensor."""
    def reshape(self, shape: ShapeLike, name: str | None = None) -> Tensor:
        """A view in another shape, or a copy if strides cannot express it."""
    def reshape_(self, shape: ShapeLike, name: str | None = None) -> Tensor:
        """`reshape` in place: `x` takes the result, and is returned."""
    def resize_(self, shape: Sequence[builtins.int], fill_zero: builtins.bool = False, name: str | None = None) -> Tensor:
        """Give `x` any shape. It keeps its first elements, and new ones are always zero."""
    def retain_grads(self) -> None:
        """Keep a `grad` for this tensor although it is not a leaf."""
    def reverse(self, axis: AxesLike, name: str | None = None) -> Tensor:
        """A copy in reverse order along the given axes."""
    def roll(self, shifts: builtins.int | ShapeLike, axis: AxesLike = None, name: str | None = None) -> Tensor:
        """A copy with the elements moved along, wrapping round; without `axis`, as if flattened."""
    def rot90(self, k: builtins.int = 1, axes: Sequence[builtins.int] = ..., name: str | None = None) -> Tensor:
        """A copy after `k` quarter turns from `axes[0]` towards `axes[1]`; a view after none."""
    def round(self, decimals: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Rounded to `decimals` places, with halves going to the even neighbour."""
    def round_(self, decimals: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`round` in place: `x` takes the result, and is returned."""
    def rows(self, *args: Any) -> NoReturn:
        """For a kind of tensor that does not exist here."""
    def rsqrt(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """One over the square root."""
    def rsqrt_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`rsqrt` in place: `x` takes the result, and is returned."""
    def scale(self, scale: builtins.float | Tensor = 1.0, bias: builtins.float = 0.0, bias_after_scale: builtins.bool = True, act: str | None = None, name: str | None = None) -> Tensor:
        """`x * scale + bias`, or `(x + bias) * scale`, in the dtype of `x`; then `act`."""
    def scale_(self, scale: builtins.float | Tensor = 1.0, bias: builtins.float = 0.0, bias_after_scale: builtins.bool = True, act: str | None = None, name: str | None = None) -> Tensor:
        """`scale` in place: `x` takes the result, and is returned."""
    def scatter(self, index: Tensor, updates: Tensor, overwrite: builtins.bool = True, name: str | None = None, out: Tensor | None = None) -> Tensor:
        """`x` with row `index[i]` replaced by `updates[i]`."""
    def scatter_(self, index: Tensor, updates: Tensor, overwrite: builtins.bool = True, name: str | None = None) -> Tensor:
        """`scatter` in place: `x` takes the result, and is returned."""
    def scatter_add(self, dim: builtins.int, index: Tensor, src: Tensor | complex) -> Tensor:
        """`put_along_axis` that adds, without broadcasting."""
    def scatter_add_(self, dim: builtins.int, index: Tensor, src: Tensor | complex) -> Tensor:
        """`scatter_add` in place: `input` takes the result, and is returned."""
    def scatter_nd(self, updates: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
        """`scatter_nd_add` into zeros of the given shape."""
    def scatter_nd_add(self, index: Tensor, updates: Tensor, name: str | None = None) -> Tensor:
        """`x` with `updates` added to the slices that `gather_nd` would give."""
    def scatter_reduce(self, dim: builtins.int, index: Tensor, src: Tensor | complex, reduce: str, *, include_self: builtins.bool = True) -> Tensor:
        """`put_along_axis` without broadcasting, whose `reduce` may also be "sum" or "prod"."""
    def select_scatter(self, values: Tensor, axis: builtins.int, index: builtins.int, name: str | None = None) -> Tensor:
        """A copy of `x` with `values`, cast, as its slice at `index` along `axis`."""
    def set_(self, source: Tensor | None = None, shape: Sequence[builtins.int] | None = None, stride: Sequence[builtins.int] | None = None, offset: builtins.int = 0, name: str | None = None) -> Tensor:
        """Make `x` an alias of `source`, without its gradient; or without a `source`, empty."""
    def set_string_list(self, *args: Any) -> NoReturn:
        """For a kind of tensor that does not exist here."""
    def set_tensor(self, value: Tensor) -> None:
        """Become an alias of `value`, in its shape and dtype."""
    def set_value(self, value: Any) -> None:
        """Overwrite the elements with others of this shape and dtype, outside autograd."""
    def set_vocab(self, *args: Any) -> NoReturn:
        """For a kind of tensor that does not exist here."""
    def sgn(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The same as `sign`."""
    @property
    def shape(self) -> Size: ...
    def shard_index(self, index_num: builtins.int, nshards: builtins.int, shard_id: builtins.int, ignore_value: builtins.int = -1) -> Tensor:
        """Each index's offset in shard `shard_id` of [0, index_num), or else `ignore_value`."""
    def short(self) -> Tensor:
        """This tensor in int16; itself, if it has that dtype."""
    def sigmoid(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """1 / (1 + exp(-x))."""
    def sigmoid_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`sigmoid` in place: `x` takes the result, and is returned."""
    def sign(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x / |x|, and 0 at 0."""
    def signbit(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Whether the sign is negative, as that of -0.0 is."""
    def sin(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The sine."""
    def sin_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`sin` in place: `x` takes the result, and is returned."""
    def sinc(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """sin(pi x) / (pi x), and 1 at 0."""
    def sinc_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`sinc` in place: `x` takes the result, and is returned."""
    def sinh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The hyperbolic sine."""
    def sinh_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`sinh` in place: `x` takes the result, and is returned."""
    @property
    def size(self) -> Any:
        """The number of elements; a tensor, if a graph does not know it yet."""
    def slice(self, axes: Sequence[builtins.int], starts: ShapeLike, ends: ShapeLike) -> Tensor:
        """The view `input[start:end]` along each of `axes`."""
    def slice_scatter(self, value: Tensor, axes: Sequence[builtins.int], starts: ShapeLike, ends: ShapeLike, strides: ShapeLike, name: str | None = None) -> Tensor:
        """A copy of `x` with `value`, cast and broadcast, in what `strided_slice` would give."""
    def slogdet(self, name: str | None = None) -> Tensor:
        """The determinant's sign and the logarithm of its size, stacked along a new first axis."""
    def softmax(self, dim: builtins.int | None = None, dtype: DTypeLike = None, *, out: Tensor | None = None) -> Tensor:
        """`nn.functional.softmax`. By default `dim` is 0 for up to one axis or three, and else 1."""
    def solve(self, y: Tensor, left: builtins.bool = True, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The solution of `x @ result == y`, or without `left` of `result @ x == y`."""
    def sort(self, axis: builtins.int = -1, descending: builtins.bool = False, stable: builtins.bool = False, name: str | None = None) -> Tensor:
        """The elements in order along `axis`. The gradient follows `argsort`."""
    def sparse_dim(self) -> builtins.int:
        """How many axes have indices. The batch of a CSR tensor does not count."""
    def split(self, num_or_sections: builtins.int | ShapeLike, axis: IntLike = 0, name: str | None = None) -> list[Tensor]:
        """Copies of that many equal parts, or of parts of the given lengths, of which one may be -1."""
    def split_with_sizes(self, split_sizes: Sequence[builtins.int], dim: builtins.int = 0) -> list[Tensor]:
        """Views of the given lengths, which add up to the size of axis `dim`."""
    def sqrt(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The square root."""
    def sqrt_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`sqrt` in place: `x` takes the result, and is returned."""
    def square(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """x * x."""
    def square_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`square` in place: `x` takes the result, and is returned."""
    def squeeze(self, axis: AxesLike = None, name: str | None = None) -> Tensor:
        """A view without the axes of size 1. Axes of another size in `axis` are left."""
    def squeeze_(self, axis: AxesLike = None, name: str | None = None) -> Tensor:
        """`squeeze` in place: `x` takes the result, and is returned."""
    def stack(self, axis: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """Tensors of one shape and dtype joined along a new axis."""
    def stanh(self, scale_a: builtins.float = 0.67, scale_b: builtins.float = 1.7159, name: str | None = None) -> Tensor:
        """scale_b * tanh(scale_a * x)."""
    def std(self, axis: AxesLike = None, unbiased: builtins.bool = True, keepdim: builtins.bool = False, name: str | None = None) -> Tensor:
        """The square root of `var`."""
    def stft(self, n_fft: builtins.int, hop_length: builtins.int | None = None, win_length: builtins.int | None = None, window: Tensor | None = None, center: builtins.bool = True, pad_mode: str = 'reflect', normalized: builtins.bool = False, onesided: builtins.bool | None = None, name: str | None = None) -> Tensor:
        """The spectra of a signal's windowed frames, as [bins, frames] or a batch of those."""
    def stride(self, dim: builtins.int | None = None) -> Any:
        """The list of strides, or that of one axis."""
    def strided_slice(self, axes: Sequence[builtins.int], starts: ShapeLike, ends: ShapeLike, strides: ShapeLike, name: str | None = None) -> Tensor:
        """The view `x[start:end:stride]` along each of `axes`."""
    @property
    def strides(self) -> list[builtins.int]:
        """In elements."""
    def sub(self, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None) -> Tensor:
        """x - alpha * y."""
    def sub_(self, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None) -> Tensor:
        """`subtract` in place: `x` takes the result, and is returned."""
    def subtract(self, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None) -> Tensor:
        """x - alpha * y."""
    def subtract_(self, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None) -> Tensor:
        """`subtract` in place: `x` takes the result, and is returned."""
    def sum(self, axis: AxesLike = None, dtype: DTypeLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The sum, in `dtype` if that is given. Booleans and int32 add up in int64."""
    def svd_lowrank(self, q: builtins.int | None = None, niter: builtins.int = 2, M: Tensor | None = None, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """Estimates of the `q` (by default 6) largest singular values of `x - M`, as U, S and V."""
    def swapaxes(self, perm: Sequence[builtins.int], name: str | None = None) -> Tensor:
        """A view whose axis i is axis `perm[i]` of `x`. `transpose(x, dim0, dim1)` swaps two axes."""
    def swapdims(self, perm: Sequence[builtins.int], name: str | None = None) -> Tensor:
        """A view whose axis i is axis `perm[i]` of `x`. `transpose(x, dim0, dim1)` swaps two axes."""
    def t(self, name: str | None = None) -> Tensor:
        """The transpose of a matrix, as a view. A vector or scalar stays as it is."""
    def t_(self, name: str | None = None) -> Tensor:
        """`t` in place: `input` takes the result, and is returned."""
    def take(self, index: Tensor, mode: str = 'raise', name: str | None = None) -> Tensor:
        """Elements of the flattened `x`, in the shape of `index`."""
    def take_along_axis(self, indices: Tensor, axis: builtins.int, broadcast: builtins.bool = True, *, out: Tensor | None = None) -> Tensor:
        """An element for each index along `axis`, as in out[i, j] = arr[i, indices[i, j]]."""
    def take_along_dim(self, indices: Tensor, axis: builtins.int, broadcast: builtins.bool = True, *, out: Tensor | None = None) -> Tensor:
        """An element for each index along `axis`, as in out[i, j] = arr[i, indices[i, j]]."""
    def tan(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The tangent."""
    def tan_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`tan` in place: `x` takes the result, and is returned."""
    def tanh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """The hyperbolic tangent."""
    def tanh_(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`tanh` in place: `x` takes the result, and is returned."""
    def tensor_split(self, num_or_indices: builtins.int | Sequence[builtins.int], axis: builtins.int = 0, name: str | None = None) -> list[Tensor]:
        """Copies of that many nearly equal parts, the longer first; or views between the indices."""
    def tensordot(self, y: Tensor, axes: Any = 2, name: str | None = None) -> Tensor:
        """The sum of products over pairs of axes, in which size 1 broadcasts."""
    def tile(self, repeat_times: ShapeLike, name: str | None = None) -> Tensor:
        """The whole of `x` repeated along each axis. The shorter of the two is padded in front."""
    def to(self, *args: Any, **kwargs: Any) -> Tensor:
        """On another device or in another dtype, each given by name, by itself or by a tensor."""
    def to_dense(self) -> Tensor:
        """A dense tensor with the elements of this sparse one."""
    def to_sparse_coo(self, sparse_dim: builtins.int) -> Tensor:
        """The slices that are not all zero, with indices for the first `sparse_dim` axes."""
    def to_sparse_csr(self) -> Tensor:
        """The elements of a matrix, or of a batch of matrices, that are not zero."""
    def tolist(self) -> Any: ...
    def top_p_sampling(self, ps: Tensor, threshold: Tensor | None = None, topp_seed: Tensor | None = None, seed: builtins.int = -1, k: builtins.int = 0, mode: str = 'truncated', return_top: builtins.bool = False, name: str | None = None) -> tuple[Tensor, ...]:
        """The probability and the index of one token from each row, both of shape [rows, 1]."""
    def topk(self, k: IntLike, axis: builtins.int | None = None, largest: builtins.bool = True, sorted: builtins.bool = True, name: str | None = None, *, out: tuple[Tensor, Tensor] | None = None) -> _TopK:
        """The `values` and `indices` of the `k` largest or smallest elements, by default of each row."""
    def trace(self, offset: builtins.int = 0, axis1: builtins.int = 0, axis2: builtins.int = 1, name: str | None = None) -> Tensor:
        """The sum of a diagonal, by default of the first two axes, in the dtype of `x`."""
    def transpose(self, perm: Sequence[builtins.int], name: str | None = None) -> Tensor:
        """A view whose axis i is axis `perm[i]` of `x`. `transpose(x, dim0, dim1)` swaps two axes."""
    def transpose_(self, perm: Sequence[builtins.int], name: str | None = None) -> Tensor:
        """`transpose` in place: `x` takes the result, and is returned."""
    def trapezoid(self, x: Tensor | None = None, dx: builtins.float | Tensor | None = None, axis: builtins.int = -1, name: str | None = None) -> Tensor:
        """The integral of the samples `y` by the trapezoidal rule: at the points `x`, or `dx` apart."""
    def tril(self, diagonal: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`x` with zeros above the given diagonal of its last two axes."""
    def tril_(self, diagonal: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`tril` in place: `x` takes the result, and is returned."""
    def triu(self, diagonal: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`x` with zeros below the given diagonal of its last two axes."""
    def triu_(self, diagonal: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        """`triu` in place: `x` takes the result, and is returned."""
    def true_divide(self, other: Tensor, *, out: Tensor | None = None) -> Tensor:
        """input / other, in floats."""
    def trunc(self, name: str | None = None) -> Tensor:
        """Rounded towards zero."""
    def trunc_(self, name: str | None = None) -> Tensor:
        """`trunc` in place: `input` takes the result, and is returned."""
    @property
    def type(self) -> VarType:
        """The kind of variable."""
    def type_as(self, other: Tensor) -> Tensor:
        """This tensor in the dtype of `other`."""
    def uint8(self) -> Tensor:
        """This tensor in uint8; itself, if it has that dtype."""
    def unbind(self, axis: builtins.int = 0) -> list[Tensor]:
        """A view for each index along `axis`."""
    def unflatten(self, axis: builtins.int, shape: ShapeLike, name: str | None = None) -> Tensor:
        """A view in which one axis has become several, of which one may have the size -1."""
    def unfold(self, axis: builtins.int, size: builtins.int, step: builtins.int, name: str | None = None) -> Tensor:
        """A view of the windows of `size` that begin at every `step` along `axis`."""
    def uniform_(self, min: builtins.float = 0, max: builtins.float = 1.0, seed: builtins.int = 0, name: str | None = None) -> Tensor:
        """Fill `x` as `uniform` would."""
    def unique(self, return_index: builtins.bool = False, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, axis: builtins.int | None = None, dtype: DTypeLike = 'int64', sorted: builtins.bool = True, name: str | None = None) -> Any:
        """The distinct elements, or slices along `axis`, in order even without `sorted`."""
    def unique_consecutive(self, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, axis: builtins.int | None = None, dtype: DTypeLike = 'int64', name: str | None = None) -> Any:
        """The first of each run of equal elements, or of equal slices along `axis`."""
    def unsqueeze(self, axis: AxesLike, name: str | None = None) -> Tensor:
        """A view with axes of size 1 inserted, one after the other."""
    def unsqueeze_(self, axis: AxesLike, name: str | None = None) -> Tensor:
        """`unsqueeze` in place: `x` takes the result, and is returned."""
    def unstack(self, axis: builtins.int = 0, num: builtins.int | None = None) -> list[Tensor]:
        """A copy for each index along `axis`, which must have size `num` if that is given."""
    def value(self) -> Tensor: ...
    def values(self) -> Tensor:
        """A view of a sparse tensor's stored values."""
    def vander(self, n: builtins.int | None = None, increasing: builtins.bool = False, name: str | None = None) -> Tensor:
        """A row for each element of a vector, with its powers from `n - 1` down to 0, or else up."""
    def var(self, axis: AxesLike = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, name: str | None = None, *, correction: builtins.float = 1, out: Tensor | None = None) -> Tensor:
        """The squared deviations' sum over (count - correction); `unbiased` sets that to 1 or 0."""
    def view(self, shape_or_dtype: Any, name: str | None = None) -> Tensor:
        """The same memory in another shape, or in another dtype, to which the last axis adapts."""
    def view_as(self, other: Tensor, name: str | None = None) -> Tensor:
        """`view` in the shape of `other`."""
    def view_as_complex(self) -> Tensor:
        """The same as `as_complex`."""
    def view_as_real(self) -> Tensor:
        """The same as `as_real`."""
    def vsplit(self, num_or_indices: builtins.int | Sequence[builtins.int], name: str | None = None) -> list[Tensor]:
        """`tensor_split` along the first of two or more axes."""
    def where(self, x: Tensor | complex | None = None, y: Tensor | complex | None = None, name: str | None = None, *, out: Tensor | None = None) -> Any:
        """`x` where `condition` holds and `y` elsewhere; without them, `nonzero` as a tuple."""
    def where_(self, x: Tensor | None = None, y: Tensor | None = None, name: str | None = None) -> Tensor:
        """`where` in place: `x` takes the result, and is returned."""
    def zero_(self) -> Tensor: ...

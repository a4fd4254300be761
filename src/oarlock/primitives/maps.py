"""What the elementwise primitives share: broadcasting, promotion and the path for small arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import dtypes, errors, promotion, sizes
from oarlock.core.dtypes import DType
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive, Rule
from oarlock.core.state import compiler, quiet, settings, state
from oarlock.core.tensor import Tensor, data_of, wrap
from oarlock.primitives.creation import constant, convert_array

SCALARS = (int, float, complex, np.number, np.bool_, sizes.Dim)
_NO_PARAMS: dict[str, Any] = {}
WIDE_FLOATS = {np.dtype("float32"), np.dtype("float64")}


def boolean(_: DType) -> DType:
    return dtypes.bool_


class Map(Primitive):
    """An elementwise primitive. Its operands broadcast.

    kinds: the dtype kinds that it takes. With "fc" or "f", integers become the default float.
    result: the result's dtype given the last operand's; by default the same.
    scalar: its value for one element: the name of an instruction in `kernels.expr`, or a function
        of such expressions and the parameters. Without it, or for dtypes that an instruction
        lacks, it runs on NumPy.
    holomorphic: whether the rules, written for real numbers, extend to complex ones by conjugation.
    """

    def __init__(
        self,
        name: str,
        kernel: Callable[..., Any],
        *grads: Rule | None,
        kinds: str = "fc",
        result: Callable[[DType], DType] | None = None,
        scalar: str | Callable[..., Any] | None = None,
        holomorphic: bool = True,
    ) -> None:
        super().__init__(name, kernel, self._infer, grads=grads, role=scalar and "map", widen=True)
        self.kinds, self.result, self.scalar, self.holomorphic = kinds, result, scalar, holomorphic
        # Rules made of Python's operators alone mean the same on arrays, where they cost less.
        self.plain = {rule: rule for rule in grads if rule and not rule.__code__.co_names}
        self.direct = {d.numpy for d in dtypes.ALL if d.kind in kinds and not d.is_half}

    def _infer(self, *operands: Any, dtype: DType | None = None, **_: Any) -> tuple[Any, np.dtype]:
        shape = sizes.broadcast(*[operand.shape for operand in operands])
        given = dtypes.of(operands[-1].dtype)
        if given.kind not in self.kinds:
            raise errors.ArgumentError(f"not defined for {given.label} tensors")
        return shape, (dtype or (self.result(given) if self.result else given)).numpy

    def accepted(self, dtype: DType) -> DType:
        """The dtype in which operands of `dtype` are taken."""
        return dtypes.default() if dtype.kind in "bui" and self.kinds[0] == "f" else dtype

    def apply_rule(self, rule: Rule, g: Any, arguments: list[Any]) -> Any:
        data = g._data
        if data.size < settings.compile_primitive and data.dtype in WIDE_FLOATS:
            if rule in self.plain and not state.grad and state.graph is None:
                return wrap(
                    np.asarray(quiet().run(self.plain[rule], data, *map(data_of, arguments)))
                )
        elif data.dtype.kind == "c" and self.holomorphic:
            return conj(rule(conj(g), *arguments))
        elif data.size >= settings.compile_primitive and not state.grad and state.graph is None:
            return compiler.run_function(rule, (g, *arguments))
        return rule(g, *arguments)


class Unary(Map):
    def __call__(self, x: Tensor) -> Tensor:  # type: ignore[override]
        a = x._data
        if a.dtype not in self.direct:
            return self.dispatch((cast(x, self.accepted(x.dtype)),), _NO_PARAMS)
        if a.size >= settings.compile_primitive or state.graph is not None:
            return self.dispatch((x,), _NO_PARAMS)
        result = wrap(np.asarray(quiet().run(self.kernel, a)))
        if x._node is not None:
            self.link((x,), _NO_PARAMS, result)
        return result


class Binary(Map):
    """Takes tensors or numbers, and promotes them to one dtype."""

    def __call__(self, x: Any, y: Any) -> Tensor:  # type: ignore[override]
        if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
            return self._with_scalar(x, y)
        a, b, limit = x._data, y._data, settings.compile_primitive
        if a.dtype is not b.dtype or a.dtype not in self.direct:
            return self._promoted(x, y)
        small = a.size * b.size < limit or (a.size < limit and a.shape == b.shape)
        if small and state.graph is None:
            try:
                data = quiet().run(self.kernel, a, b)
            except Exception:
                pass  # the full path fails too, and says why
            else:
                result = wrap(data if type(data) is np.ndarray else np.asarray(data))
                if x._node is not None or y._node is not None:
                    self.link((x, y), _NO_PARAMS, result)
                return result
        return self.dispatch((x, y), _NO_PARAMS)

    def _promoted(self, x: Tensor, y: Tensor) -> Tensor:
        try:
            dtype = self.accepted(promotion.of_tensors(x.dtype, x.ndim, y.dtype, y.ndim))
        except TypeError as error:
            errors.label(error, self.name)
            raise
        return _converted(self, x, y, dtype, None)

    def _with_scalar(self, x: Any, y: Any) -> Tensor:
        tensor, number = (x, y) if isinstance(x, Tensor) else (y, x)
        if not (isinstance(tensor, Tensor) and isinstance(number, SCALARS)):
            kinds = f"{type(x).__name__} and {type(y).__name__}"
            raise errors.ArgumentError(f"{self.name}: expected Tensors or numbers, got {kinds}")
        own = tensor._data.dtype
        if isinstance(number, (int, float)) and own in WIDE_FLOATS and state.graph is None:
            other = wrap(quiet().run(np.array, float(number), own))
            return self(x, other) if x is tensor else self(other, y)
        dtype, narrow = self.accepted(promotion.with_scalar(tensor.dtype, number)), None
        if self.result is boolean:
            dtype = _comparable(dtype, number)
        elif dtype.is_half:  # the number keeps its range and precision
            dtype, narrow = dtypes.float32, dtype
        other = constant(number, dtype)
        x, y = (x, other) if x is tensor else (other, y)
        return self(x, y) if tensor.dtype is dtype else _converted(self, x, y, dtype, narrow)


def _comparable(dtype: DType, number: Any) -> DType:
    """`dtype`, or a wider one if the number lies outside its range."""
    if dtype.kind in "ui" and isinstance(number, (int, np.integer)):
        limits = np.iinfo(dtype.numpy)
        if not limits.min <= number <= limits.max:
            return dtypes.int64 if abs(int(number)) < 2**63 else dtypes.float64
    return dtype


@fused
def _converted(primitive: Map, x: Tensor, y: Tensor, dtype: DType, narrow: DType | None) -> Tensor:
    result = primitive.dispatch((cast(x, dtype), cast(y, dtype)), _NO_PARAMS)
    return cast(result, narrow) if narrow else result


def promote(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """Two tensors or numbers as tensors of one dtype."""
    for value in (x, y):
        if not isinstance(value, (Tensor, *SCALARS)):
            raise errors.ArgumentError(f"expected a Tensor or a number, got {type(value).__name__}")
    if isinstance(x, Tensor) and isinstance(y, Tensor):
        dtype = promotion.of_tensors(x.dtype, x.ndim, y.dtype, y.ndim)
    else:
        first, number = (y, x) if isinstance(y, Tensor) else (x, y)
        own = first.dtype if isinstance(first, Tensor) else promotion.of_scalar(first)
        dtype = promotion.with_scalar(own, number)
    a, b = (cast(v, dtype) if isinstance(v, Tensor) else constant(v, dtype) for v in (x, y))
    return a, b


_cast = Map("cast", convert_array, lambda g: g, kinds="buifc", scalar="cast")
copy = Unary("copy", lambda x: x.copy(), lambda g: g, kinds="buifc", scalar=lambda x: x)
_conj = Unary("conj", np.conj, lambda g: conj(g), kinds="c")


def cast(x: Tensor, dtype: DType) -> Tensor:
    """`x` in another dtype; `x` itself if it has that dtype already."""
    return x if x.dtype is dtype else _cast(x, dtype=dtype)


def conj(x: Tensor) -> Tensor:
    """The complex conjugate; `x` itself if it is real."""
    return _conj(x) if x._data.dtype.kind == "c" else x


def widened(x: Tensor) -> Tensor:
    """`x` in float32 if it has half precision, for composites that round only once."""
    return cast(x, dtypes.computed_in(x.dtype))


def floating(x: Tensor) -> Tensor:
    """`x` in the default float type if it holds integers or booleans."""
    return cast(x, dtypes.default()) if x.dtype.kind in "bui" else x

"""Each sparse operand is given as a dense tensor and a mask, and each result is made dense.

A form is "csr", or the number of sparse axes of a COO tensor.
"""

import functools

import numpy as np

import paddle
from operators.table import DTYPES, Case, Fault, Row, T

INTEGERS = [*DTYPES["b"], *DTYPES["u"], *DTYPES["i"]]


def S(*shape, **options):
    """The two arguments that stand for a sparse operand."""
    return T(*shape, **options), T(*shape, dtype="bool")


def sparse(x, keep, form):
    x = paddle.where(keep, x, paddle.zeros_like(x))
    return x.to_sparse_csr() if form == "csr" else x.to_sparse_coo(form)


def thinned(x, keep):
    return np.where(keep, x, np.zeros_like(x))


def dense(x):
    return x.to_dense() if x.is_sparse() else x


def named(name):
    return functools.reduce(getattr, name.split("."), paddle.sparse)


def any_operand(dice, least=1, **options):
    """A shape, the arguments for an operand of it, and a form."""
    shape = dice.shape(least, 4)
    form = "csr" if len(shape) in (2, 3) and dice.flag() else dice.integer(1, len(shape))
    return shape, S(*shape, **options), form


def form_of(*args):
    return next(arg for arg in args if isinstance(arg, (int, str)))


def is_csr(*args, **_):
    return form_of(*args) == "csr"


def is_hybrid(*args, **_):
    return not is_csr(*args) and form_of(*args) < args[0].ndim


NO_CSR_GRADIENT = Fault("raises: to_dense of a CSR tensor has no gradient", is_csr, "gradients")
KEEPS_THE_LAST = "to_dense keeps the last of the values at one place, which coalesce adds up"
DENSE_AXES = Fault("loses elements or crashes where the tensor has dense axes", is_hybrid)
NO_KERNEL = Fault("raises: it has no kernel for the CPU")


def has_empty_matrix(x, keep, form, *_, **__):
    return form == "csr" and not thinned(x, keep).any((-2, -1)).all()


def has_blocks(indices, values, shape):
    return values.ndim > 2


PARTLY_ZERO = Fault(
    "that of to_dense is partly zero, with several dense axes", has_blocks, "gradients"
)


def repeats(indices, *_):
    return np.unique(indices, axis=1).shape != indices.shape


def csr_repeats(cols, values, crows, shape):
    return (from_csr(cols, np.ones(len(cols)), crows, shape) > 1).any()


def of_one(name, reference, cases, faults=(), variant="", **options):
    """A row for a function of one sparse tensor and then other arguments."""
    compares_gradients = options.get("differentiable", True) and NO_KERNEL not in faults
    return Row(
        f"sparse.{name}{variant}",
        lambda x, keep, form, *args, **kwargs: reference(thinned(x, keep), *args, **kwargs),
        cases,
        call=lambda x, keep, form, *args, **kwargs: dense(
            named(name)(sparse(x, keep, form), *args, **kwargs)
        ),
        faults=[NO_CSR_GRADIENT] * compares_gradients + list(faults),
        **options,
    )


def elementwise(name, reference, *args, low=-2, high=2, hybrid=True, kinds="ifc", **options):
    def vary(dice):
        shape, operand, form = any_operand(dice, low=low, high=high)
        return Case(*operand, form if hybrid or form == "csr" else len(shape), *args)

    forms = [2, "csr", 1] if hybrid else [2, "csr"]
    cases = [Case(*S("m", "n", low=low, high=high), form, *args) for form in forms]
    return of_one(name, reference, cases, kinds=kinds, vary=vary, **options)


def floating(function):
    return lambda x, *args: function(x * 1.0, *args)


def total(x, keep, form, axis=None, dtype=None, keepdim=False):
    """Summed axes stay where the form needs them."""
    axes = range(x.ndim) if axis is None else sorted(np.atleast_1d(axis) % x.ndim)
    result = thinned(x, keep).sum(tuple(axes), keepdims=True)
    rank, least = (x.ndim, 2) if form == "csr" else (form, 1)
    dropped = [a for a in axes if a < rank][: rank - least] + [a for a in axes if a >= rank]
    result = result if keepdim else result.squeeze(tuple(dropped))
    return result.astype("int64") if x.dtype.kind in "bui" else result


def vary_sum(dice):
    shape, operand, form = any_operand(dice)
    axis = dice.pick(None, dice.axis(len(shape)), dice.axes(len(shape)))
    return Case(*operand, form, axis, keepdim=dice.flag())


def vary_transpose(dice):
    shape, operand, form = any_operand(dice)
    return Case(*operand, form, [axis % len(shape) for axis in dice.axes(len(shape), len(shape))])


def vary_reshape(dice):
    shape, operand, form = any_operand(dice)
    return Case(*operand, form, dice.pick([-1, shape[-1]], [shape[-1], -1], [1, -1, shape[0]]))


def sliced(x, axes, starts, ends):
    key = [slice(None)] * x.ndim
    for axis, start, end in zip(axes, starts, ends):
        key[axis] = slice(start, end)
    return x[tuple(key)]


def slices_to_nothing(x, keep, form, *bounds):
    return has_empty_matrix(sliced(x, *bounds), sliced(keep, *bounds), form)


def vary_slice(dice):
    shape, operand, form = any_operand(dice)
    axes = dice.axes(len(shape))
    starts, ends = ([dice.integer(*span) for _ in axes] for span in [(-6, 1), (-1, 7)])
    return Case(*operand, form, axes, starts, ends)


def of_two(name, reference, cases, vary, variant="", faults=(NO_CSR_GRADIENT,), **options):
    """A row for a function of two sparse tensors."""
    return Row(
        f"sparse.{name}{variant}",
        lambda x, a, y, b, form: reference(thinned(x, a), thinned(y, b)),
        cases,
        call=lambda x, a, y, b, form: dense(named(name)(sparse(x, a, form), sparse(y, b, form))),
        faults=list(faults) * options.get("differentiable", True),
        vary=vary,
        **options,
    )


def arithmetic(name, reference, **options):
    def vary(dice):
        shape, operand, form = any_operand(dice)
        return Case(*operand, *S(*shape), form)

    cases = [Case(*S("m", "n"), *S("m", "n"), form) for form in (2, 1, "csr")]
    errors = [(Case(*S(2, 3), *S(1, 3), 2), ValueError)]
    return of_two(name, reference, cases, vary, errors=errors, **options)


def any_product(dice):
    """The shapes of two factors and their product, and a form."""
    batch, (m, k, n) = dice.shape(0, 2, (1, 3)), dice.shape(3, 3)
    form = "csr" if len(batch) < 2 and dice.flag() else dice.integer(1, len(batch) + 2)
    return [*batch, m, k], [*batch, k, n], [*batch, m, n], form


def product_case(build):
    return lambda dice: build(*any_product(dice))


def vary_mask(dice):
    shape, operand, form = any_operand(dice)
    return Case(T(*shape), operand[1], form)


def stored(x, keep, form):
    """Where a sparse operand stores an element."""
    inner = () if form == "csr" else tuple(range(form, x.ndim))
    return np.broadcast_to((thinned(x, keep) != 0).any(inner, keepdims=True), x.shape)


def masked(name):
    """The call of a function whose last operand is a mask."""

    def call(*args):
        *operands, keep, form = args
        return named(name)(*operands, sparse(keep.astype(args[0].dtype), keep, form)).to_dense()

    return call


def all_sparse_addmm(w, a, x, b, y, c, form, *factors):
    operands = sparse(w, a, form), sparse(x, b, form), sparse(y, c, form)
    return paddle.sparse.addmm(*operands, *factors).to_dense()


def round_trip(x, keep, form, then):
    x = sparse(x, keep, form)
    return (x.to_sparse_csr() if then == "csr" else x.to_sparse_coo(then)).to_dense()


def vary_round_trip(dice):
    shape, operand, form = any_operand(dice)
    return Case(*operand, form, "csr" if len(shape) == 2 else dice.integer(1, len(shape)))


def scattered(indices, values, shape):
    result = np.zeros(shape, values.dtype)
    np.add.at(result, tuple(indices), values)
    return result


def coo(indices, values, shape):
    return paddle.sparse.sparse_coo_tensor(indices, values, shape, stop_gradient=False)


def vary_coo(dice):
    shape, count = dice.shape(1, 4, (2, 4)), dice.integer(1, 9)
    rank = dice.integer(1, len(shape))
    return Case(T(rank, count, low=0, high=2, dtype="int64"), T(count, *shape[rank:]), shape)


def from_csr(cols, values, crows, shape):
    rows = np.arange(np.prod(shape[:-1])).repeat(
        np.diff(np.reshape(crows, (-1, shape[-2] + 1))).ravel()
    )
    return scattered([*np.unravel_index(rows, shape[:-1]), cols], values, shape)


def vary_csr(dice):
    shape = dice.shape(2, 3)
    lengths = np.array([dice.integer(0, 2) for _ in range(np.prod(shape[:-1]))])
    crows = np.pad(lengths.reshape(-1, shape[-2]).cumsum(1), [(0, 0), (1, 0)])
    count = int(lengths.sum())
    return Case(
        T(count, low=0, high=shape[-1], dtype="int64"), T(count), crows.ravel().tolist(), shape
    )


COO_CASES = [
    Case(T(2, "m", low=0, high=2, dtype="int64"), T("m"), [2, 3]),
    Case(T(1, "m", low=0, high=2, dtype="int32"), T("m", 2), [3, 2]),
]

ROWS = [
    *(
        elementwise(name, floating(function))
        for name, function in [
            ("asinh", np.arcsinh),
            ("expm1", np.expm1),
            ("sin", np.sin),
            ("sinh", np.sinh),
            ("tanh", np.tanh),
        ]
    ),
    elementwise("asin", np.arcsin, low=-0.9, high=0.9, kinds="fc"),
    elementwise("atan", np.arctan, low=0.2, kinds="fc"),
    elementwise("atanh", np.arctanh, low=-0.9, high=0.9, kinds="fc"),
    elementwise("tan", floating(np.tan), low=-1.2, high=1.2),
    elementwise("log1p", floating(np.log1p), low=-0.5),
    elementwise("sqrt", floating(np.sqrt), low=0.5, hybrid=False),
    elementwise("deg2rad", floating(np.deg2rad), kinds="if"),
    elementwise("rad2deg", floating(np.rad2deg), kinds="if"),
    elementwise(
        "abs",
        np.abs,
        hybrid=False,
        faults=[
            Fault("raises for complex numbers if none is stored", lambda x, keep, _: not keep.any())
        ],
    ),
    elementwise("neg", np.negative),
    elementwise("square", np.square),
    elementwise("pow", np.power, 3),
    elementwise("isnan", np.isnan, differentiable=False, kinds="buifc"),
    elementwise("nn.functional.relu", lambda x: np.maximum(x, 0), kinds="f"),
    elementwise("nn.functional.relu6", lambda x: np.clip(x, 0, 6), high=8, kinds="f"),
    elementwise("nn.functional.leaky_relu", lambda x, k: np.maximum(x, k * x), 0.25, kinds="f"),
    of_one(
        "cast",
        lambda x, index_dtype, value_dtype: x.astype(value_dtype),
        [Case(*S("m", "n"), form, "int32", "float64") for form in (2, "csr")],
        kinds="buif",
        dtypes=dict.fromkeys([*INTEGERS, *DTYPES["f"]], "float64"),
        errors=[(Case(*S(2, 2), 2, "float32", None), TypeError)],
        vary=lambda dice: Case(*S(*dice.shape(2, 2)), dice.pick(1, 2, "csr"), "int32", "float64"),
    ),
    Row(
        "sparse.sum",
        total,
        [
            Case(*S("m", "n"), 2),
            Case(*S("m", "n"), "csr", -1),
            Case(*S("k", "m", "n"), "csr", 0),
            Case(*S("m", "k", "n"), 2, [0, 2], keepdim=True),
            Case(*S("m", "n"), 1, 1),
            Case(*S("m", "n"), 1, 0),
        ],
        call=lambda x, keep, form, *args, **kwargs: paddle.sparse.sum(
            sparse(x, keep, form), *args, **kwargs
        ).to_dense(),
        errors=[(Case(*S(2, 2), 2, 2), ValueError)],
        vary=vary_sum,
        faults=[
            NO_CSR_GRADIENT,
            Fault("crashes for a batch with an empty matrix", has_empty_matrix),
            Fault(
                "sums over the first of several axes",
                lambda x, keep, form, axis=None, **_: np.size(axis) > 1,
            ),
            Fault(
                "raises: CSR takes only None and -1",
                lambda x, keep, form, axis=None, **_: (
                    form == "csr" and axis not in (None, -1, [-1])
                ),
            ),
        ],
    ),
    of_one(
        "transpose",
        np.transpose,
        [
            Case(*S("m", "n"), "csr", [1, 0]),
            Case(*S("m", "k", "n"), 3, [2, 0, 1]),
            Case(*S("m", "k", "n"), 1, [0, 2, 1]),
            Case(*S("m", "k", "n"), 1, [1, 0, 2]),
        ],
        errors=[(Case(*S(2, 2), 2, [0]), ValueError), (Case(*S(2, 2), 2, [0, 0]), ValueError)],
        vary=vary_transpose,
        faults=[DENSE_AXES],
    ),
    of_one(
        "reshape",
        np.reshape,
        [
            Case(*S("m", 6), 2, [-1, 3, 2]),
            Case(*S("m", 6), "csr", [-1, 3]),
            Case(*S("m", 2, 3), 2, [-1, 3]),
            Case(*S("m", 6), 1, [-1, 2]),
        ],
        errors=[(Case(*S(2, 3), 2, [4]), ValueError), (Case(*S(2, 3), "csr", [6]), ValueError)],
        vary=vary_reshape,
        faults=[DENSE_AXES],
    ),
    of_one(
        "slice",
        sliced,
        [
            *(Case(*S("m", "n"), form, [0, -1], [1, -3], [99, 3]) for form in (2, 1, "csr")),
            Case(*S(2, "m", "n"), "csr", [2], [1], [1]),
        ],
        errors=[(Case(*S(2, 2), 2, [0], [0, 0], [1]), ValueError)],
        vary=vary_slice,
        faults=[DENSE_AXES, Fault("crashes if a matrix of the result is empty", slices_to_nothing)],
    ),
    arithmetic("add", np.add),
    # PaddlePaddle's gradient damages its heap if the places differ, which would spoil later calls.
    arithmetic("subtract", np.subtract, kinds="uifc", differentiable=False),
    Row(
        "sparse.subtract[same places]",
        lambda x, keep, y: thinned(x - y, keep),
        [Case(*S("m", "n"), T("m", "n"))],
        kinds="fc",
        call=lambda x, keep, y: paddle.sparse.subtract(
            sparse(x, keep, 2), sparse(y, keep, 2)
        ).to_dense(),
        vary=lambda dice: Case(*S(*(shape := dice.shape(2, 3))), T(*shape)),
    ),
    arithmetic("multiply", np.multiply),
    arithmetic("divide", np.divide, kinds="if", differentiable=False),
    elementwise("multiply", np.multiply, 3, variant="[number]"),
    elementwise("divide", np.divide, 4.0, variant="[number]"),
    Row(
        "sparse.mask_as",
        lambda x, keep, form: thinned(x, stored(keep, keep, form)),
        [Case(T("m", "n"), T("m", "n", dtype="bool"), form) for form in (2, 1, "csr")],
        call=masked("mask_as"),
        errors=[(Case(T(1, 3), T(2, 3, dtype="bool"), 2), ValueError)],
        vary=vary_mask,
        faults=[NO_CSR_GRADIENT],
    ),
    of_one(
        "matmul",
        np.matmul,
        [Case(*S("m", "n"), "csr", T("n", "k")), Case(*S(2, "n", "m"), 2, T(2, "m", "k"))],
        [NO_KERNEL],
        errors=[
            (Case(*S(2, 3), 2, T(2, 3)), ValueError),
            (Case(*S(2, 3), 2, T(2, 3, 2)), ValueError),
        ],
        vary=product_case(lambda x, y, _, form: Case(*S(*x), form, T(*y))),
    ),
    Row(
        "sparse.matmul[dense first]",
        lambda x, y, keep, form: x @ thinned(y, keep),
        [Case(T("m", "n"), *S("n", "k"), "csr"), Case(T(2, "n", "m"), *S(2, "m", "k"), 3)],
        call=lambda x, y, keep, form: paddle.sparse.matmul(x, sparse(y, keep, form)),
        vary=product_case(lambda x, y, _, form: Case(T(*x), *S(*y), form)),
        faults=[NO_KERNEL],
    ),
    of_two(
        "matmul",
        np.matmul,
        [Case(*S("m", "n"), *S("n", "k"), "csr"), Case(*S(2, "n", "m"), *S(2, "m", "k"), 3)],
        product_case(lambda x, y, _, form: Case(*S(*x), *S(*y), form)),
        faults=[],
        variant="[sparse]",
    ),
    of_one(
        "mv",
        np.matmul,
        [Case(*S("m", "n"), "csr", T("n")), Case(*S("n", "m"), 2, T("m"))],
        [NO_KERNEL],
        errors=[(Case(*S(2, 3), 2, T(2)), ValueError)],
        vary=product_case(lambda x, *_: Case(*S(*x[-2:]), 2, T(x[-1]))),
    ),
    Row(
        "sparse.masked_matmul",
        lambda x, y, keep, form: thinned(x @ y, stored(keep, keep, form)),
        [
            Case(T("m", "k"), T("k", "n"), T("m", "n", dtype="bool"), "csr"),
            Case(T(2, "k", "m"), T(2, "m", "n"), T(2, "k", "n", dtype="bool"), 3),
        ],
        call=masked("masked_matmul"),
        errors=[(Case(T(2, 3), T(3, 2), T(2, 3, dtype="bool"), 2), ValueError)],
        vary=product_case(lambda x, y, z, form: Case(T(*x), T(*y), T(*z, dtype="bool"), form)),
        faults=[NO_KERNEL],
    ),
    Row(
        "sparse.addmm",
        lambda w, x, keep, y, form, beta, alpha: beta * w + alpha * (thinned(x, keep) @ y),
        [Case(T("m", "k"), *S("m", "n"), T("n", "k"), "csr", 2, 3)],
        kinds="ifc",
        call=lambda w, x, keep, y, form, *factors: paddle.sparse.addmm(
            w, sparse(x, keep, form), y, *factors
        ),
        errors=[(Case(T(2), *S(2, 3), T(3, 2), 2, 1, 1), ValueError)],
        vary=product_case(lambda x, y, z, form: Case(T(*z), *S(*x), T(*y), form, 1, -2)),
        faults=[NO_KERNEL],
    ),
    Row(
        "sparse.addmm[sparse]",
        lambda w, a, x, b, y, c, form, beta, alpha: (
            beta * thinned(w, a) + alpha * (thinned(x, b) @ thinned(y, c))
        ),
        [Case(*S("m", "k"), *S("m", "n"), *S("n", "k"), form, 0.5, 2) for form in (2, "csr")],
        kinds="fc",
        call=all_sparse_addmm,
        vary=product_case(lambda x, y, z, form: Case(*S(*z), *S(*x), *S(*y), form, -1.5, 1)),
    ),
    Row(
        "Tensor.to_sparse_coo",
        lambda x, keep, form, then: thinned(x, keep),
        [
            Case(*S("k", "m", "n"), *forms)
            for forms in [(3, "csr"), ("csr", 3), (1, 2), (3, 1), (2, "csr")]
        ],
        call=round_trip,
        errors=[(Case(*S(2, 2), 2, 3), ValueError)],
        vary=vary_round_trip,
        faults=[
            Fault(NO_CSR_GRADIENT.evidence, lambda x, keep, *forms: "csr" in forms, "gradients"),
            Fault(
                "reads out of bounds or crashes when it makes CSR of a tensor with dense axes",
                lambda x, keep, form, then: then == "csr" and is_hybrid(x, form),
            ),
        ],
    ),
    Row(
        "sparse.sparse_coo_tensor",
        scattered,
        COO_CASES,
        call=lambda *parts: coo(*parts).to_dense(),
        errors=[(Case(T(1, 2, low=3, high=4, dtype="int64"), T(2), [3]), ValueError)],
        vary=vary_coo,
        faults=[
            Fault(KEEPS_THE_LAST, repeats),
            PARTLY_ZERO,
        ],
    ),
    Row(
        "sparse.coalesce",
        scattered,
        COO_CASES,
        call=lambda *parts: paddle.sparse.coalesce(coo(*parts)).to_dense(),
        faults=[
            Fault(
                "uninitialised memory, with several dense axes",
                has_blocks,
            )
        ],
        vary=vary_coo,
    ),
    Row(
        "sparse.square[repeated]",
        lambda *parts: scattered(*parts) ** 2,
        COO_CASES,
        kinds="ifc",
        call=lambda *parts: paddle.sparse.square(coo(*parts)).to_dense(),
        faults=[
            Fault("squares each of the values at one place, and not their sum", repeats),
            PARTLY_ZERO,
        ],
        vary=vary_coo,
    ),
    Row(
        "sparse.sparse_csr_tensor",
        from_csr,
        [
            Case(T(3, low=0, high=4, dtype="int64"), T(3), [0, 2, 2, 3], [3, 4]),
            Case(T(3, low=0, high=4, dtype="int64"), T(3), [0, 1, 1, 0, 0, 2], [2, 2, 4]),
        ],
        call=lambda cols, values, crows, shape: paddle.sparse.sparse_csr_tensor(
            crows, cols, values, shape, stop_gradient=False
        ).to_dense(),
        errors=[(Case(T(1, low=0, high=1, dtype="int64"), T(1), [0, 2, 1], [2, 2]), ValueError)],
        vary=vary_csr,
        faults=[
            Fault(KEEPS_THE_LAST, csr_repeats),
            Fault(NO_CSR_GRADIENT.evidence, part="gradients"),
        ],
    ),
]

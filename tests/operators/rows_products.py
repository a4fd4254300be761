import functools

import numpy as np

import paddle
from operators.table import Case, Fault, Row, T


def matmul(x, y, transpose_x=False, transpose_y=False):
    return (x.mT if transpose_x else x) @ (y.mT if transpose_y else y)


def addmm(input, x, y, beta=1, alpha=1):
    return int(beta) * input + alpha * (x @ y)


def cross(x, y, axis=-1):
    return np.cross(x, y, axis=axis)


def vecdot(x, y, axis=-1):
    wide = "int64" if x.dtype == "int32" else x.dtype
    return np.atleast_1d(x.conj() * y).sum(axis, wide)


def tensordot(x, y, axes=2):
    if isinstance(axes, int):
        axes = [range(-axes, 0), range(axes)]
    elif not axes or isinstance(axes[0], int):
        axes = [axes, axes]
    first, second = list(axes[0]), list(axes[-1])
    first, second = first + second[len(first) :], second + first[len(second) :]
    for a, b in zip(first, second):
        if x.shape[a] == 1:
            x = x.repeat(y.shape[b], a)
        if y.shape[b] == 1:
            y = y.repeat(x.shape[a], b)
    return np.tensordot(x, y, (first, second))


def vary_matmul(d):
    batch, (m, k, n) = d.shape(0, 2), d.shape(3, 3)
    flip_x, flip_y = d.flag(), d.flag()
    x = T(*d.broadcastable(batch), *((k, m) if flip_x else (m, k)))
    return Case(x, T(*batch, *((n, k) if flip_y else (k, n))), flip_x, flip_y)


def vary_matrices(d, batch_axes=0):
    *batch, m, k, n = d.shape(3 + batch_axes, 3 + batch_axes)
    return Case(T(*batch, m, k), T(*batch, k, n))


def vary_added(d, batch_axes=0):
    x, y = vary_matrices(d, batch_axes).args
    added = T(*[d.pick(1, size) for size in (*x.shape[:-1], y.shape[-1])])
    return Case(added, x, y, d.integer(-2, 2), d.real())


def vary_dot(d):
    shape = d.shape(1, 2)
    return Case(T(*shape), T(*shape))


def vary_mv(d):
    m, n = d.shape(2, 2)
    return Case(T(m, n), T(n))


def vary_inner(d):
    n = d.integer(2, 5)
    return Case(T(*d.shape(0, 2), n), T(*d.shape(0, 2), n))


def vary_vecdot(d):
    shape = d.shape(1)
    return Case(T(*d.broadcastable(shape)), T(*shape), d.axis(len(shape)))


def vary_chain(d):
    sides = d.shape(3, 7)
    shapes = [sides[i : i + 2] for i in range(len(sides) - 1)]
    shapes[0], shapes[-1] = shapes[0][d.flag() :], shapes[-1][: 1 + d.flag()]
    return Case([T(*shape) for shape in shapes])


def vary_trace(d):
    shape = d.shape(2)
    return Case(T(*shape), d.integer(-2, 2), *d.axes(len(shape), 2))


def vary_cross(d):
    shape = d.shape(1)
    shape[axis := d.axis(len(shape))] = 3
    return Case(T(*shape), T(*shape), axis)


def vary_tensordot(d):
    x, y = d.shape(1), d.shape(1)
    count = d.integer(1, min(len(x), len(y)))
    first, second = d.axes(len(x), count), d.axes(len(y), count)
    for a, b in zip(first, second):
        y[b] = d.pick(x[a], x[a], 1)
    return Case(T(*x), T(*y), [first, second])


def vary_einsum(d):
    extents, batch = dict(zip("abcde", d.shape(5, 5, (2, 4)))), d.shape(0, 2, (2, 3))
    dots = "..." * d.flag()
    terms = ["".join(d.pick(*extents) for _ in range(d.integer(0, 3))) for _ in d.shape(1, 4)]
    operands = [
        T(*(d.broadcastable(batch) if dots else []), *map(extents.get, term)) for term in terms
    ]
    used = sorted(set("".join(terms)))
    kept = "".join(used[axis] for axis in d.axes(len(used), d.integer(0, len(used))))
    return Case(",".join(dots + term for term in terms) + d.pick("", f"->{kept}{dots}"), *operands)


def vary_pair(d):
    return Case(T(*d.shape(0, 3)), T(*d.shape(0, 3)))


def dots_differ(equation, *operands):
    terms = equation.partition("->")[0].split(",")
    hidden = {x.ndim - len(term) + 3 for term, x in zip(terms, operands) if "..." in term}
    return len(operands) > 2 and len(hidden) > 1


def diagonal_beside_other_label(equation, *_):
    terms = equation.partition("->")[0].replace("...", "").replace(" ", "").split(",")
    return any(1 < len(set(term)) < len(term) for term in terms)


CONJUGATED = Fault(
    "The gradient for one complex operand is conjugated, unlike that of transpose",
    lambda _, *operands: len(operands) == 1 and np.iscomplexobj(operands[0]),
    "gradients",
)


def onto_diagonal(equation, x):
    labels, output = equation.split("->")
    kept = "".join(dict.fromkeys(output))
    result = np.zeros([x.shape[labels.index(label)] for label in output], x.dtype)
    np.einsum(f"{output}->{kept}", result)[...] = np.einsum(f"{labels}->{kept}", x)
    return result


def late_label_counts(equation):
    output = equation.split("->")[1]
    return [output.count(label) for label in set(output) - set(output[: len(set(output))])]


def vary_diagonal_result(dice):
    shape = dice.shape(1, 3, (1, 4))
    labels = "ijk"[: len(shape)]
    output = [labels[axis] for axis in dice.axes(len(shape))]
    for _ in range(dice.integer(1, 2)):
        output.insert(dice.integer(0, len(output)), dice.pick(*output))
    return Case(f"{labels}->{''.join(output)}", T(*shape))


ROWS = [
    Row(
        "matmul",
        matmul,
        [
            Case(T("m", "n"), T("n", "k")),
            Case(T("n", "m"), T("k", "n"), True, True),
            Case(T("k", "m", "n"), T("n", 2)),
            Case(T("k", 1, "m", "n"), T(3, "n", 2)),
            Case(T("n"), T("k", "n", "m")),
            Case(T("k", "m", "n"), T("n")),
            Case(T("m"), T("m")),
        ],
        kinds="ifc",
        errors=[(Case(T(2, 3), T(2, 3)), ValueError), (Case(T(), T(2)), ValueError)],
        vary=vary_matmul,
        faults=[
            Fault(
                "Fails or crashes when batches of unequal rank broadcast",
                lambda x, y, *_: 2 < min(x.ndim, y.ndim) < max(x.ndim, y.ndim),
            )
        ],
    ),
    Row("mm", np.matmul, [Case(T("m", "n"), T("n", "k"))], kinds="ifc", vary=vary_matrices),
    Row(
        "bmm",
        np.matmul,
        [Case(T("m", 2, "n"), T("m", "n", "k"))],
        kinds="ifc",
        errors=[(Case(T(1, 2, 2), T(3, 2, 2)), ValueError)],
        vary=lambda d: vary_matrices(d, 1),
    ),
    Row(
        "dot",
        lambda x, y: (x * y).sum(-1, x.dtype),
        [Case(T("m"), T("m")), Case(T("m", "n"), T("m", "n"))],
        kinds="ifc",
        errors=[(Case(T(2), T(3)), ValueError)],
        vary=vary_dot,
    ),
    Row(
        "addmm",
        addmm,
        [
            Case(T("m", "k"), T("m", "n"), T("n", "k")),
            Case(T("k"), T("m", "n"), T("n", "k"), 2.0, -3),
            Case(T("m", 1), T("m", "n"), T("n", "k"), beta=0),
            Case(T(1, 1), T("n", "m"), T("m", "k")),
        ],
        kinds="ifc",
        errors=[
            (Case(T(2, 3), T(1, 4), T(4, 3)), ValueError),
            (Case(T(), T(2, 4), T(4, 3)), ValueError),
            (Case(T(3), T(2, 2, 4), T(4, 3)), ValueError),
            (Case(T(3, dtype="float64"), T(2, 4), T(4, 3)), ValueError),
        ],
        vary=vary_added,
    ),
    Row("outer", np.outer, [Case(T("m"), T("n")), Case(T("k", "m"), T())], vary=vary_pair),
    Row("ger", np.outer, [Case(T("m"), T("n"))], vary=vary_pair),
    Row(
        "kron",
        np.kron,
        [Case(T("m", "k"), T("k", "n")), Case(T("m"), T("k", 2, 3)), Case(T(), T())],
        vary=vary_pair,
    ),
    Row(
        "trace",
        lambda x, *args: np.trace(x, *args, dtype=x.dtype),
        [
            Case(T("m", "n")),
            Case(T("n", "m", "k"), 1),
            Case(T("m", "k", "n"), -1, -1, 0),
            Case(T("k", "k"), 9),
        ],
        kinds="uifc",
        errors=[
            (Case(T(3)), IndexError),
            (Case(T(3, 3), 0, 1, 4), IndexError),
            (Case(T(3, 3), 0, 1, -1), ValueError),
        ],
        vary=vary_trace,
    ),
    Row(
        "cross",
        cross,
        [
            Case(T("n", 3), T("n", 3)),
            Case(T("m", 3), T("m", 3), -1),
            Case(T(3, "m", 3), T(3, "m", 3), axis=0),
        ],
        kinds="ifc",
        errors=[
            (Case(T(2, 3), T(1, 3)), ValueError),
            (Case(T(2, 2), T(2, 2)), ValueError),
            (Case(T(4, 3), T(4, 3), 0), ValueError),
            (Case(T(3), T(3), 1), IndexError),
        ],
        vary=vary_cross,
    ),
    Row(
        "baddbmm",
        addmm,
        [
            Case(T("m", "k", 2), T("m", "k", "n"), T("m", "n", 2)),
            Case(T(1, "k"), T(2, "m", "n"), T(2, "n", "k"), 2.0, -3),
            Case(T(1, "n", 1), T("k", "n", "m"), T("k", "m", 2), beta=0),
        ],
        kinds="ifc",
        errors=[
            (Case(T(2), T(3, 2, 4), T(3, 4, 2)), ValueError),
            (Case(T(3, 2, 2), T(1, 2, 4), T(3, 4, 2)), ValueError),
            (Case(T(2, 2, 2), T(3, 2, 4), T(3, 4, 2)), ValueError),
            (Case(T(1, 1), T(3, 2, 4), T(3, 4, 2), "1"), TypeError),
        ],
        vary=lambda d: vary_added(d, 1),
        faults=[
            Fault(
                "Takes the rows of a matrix `input` for its batch, and refuses it",
                lambda added, x, *_, **__: added.ndim == 2 and len(added) != len(x),
            )
        ],
    ),
    Row(
        "mv",
        np.matmul,
        [Case(T("m", "n"), T("n")), Case(T("n", "m"), T("m"))],
        kinds="ifc",
        errors=[(Case(T(3), T(3)), ValueError), (Case(T(2, 3), T(2)), ValueError)],
        vary=vary_mv,
    ),
    Row(
        "inner",
        np.inner,
        [Case(T("m", "n"), T(2, "k", "n")), Case(T("m"), T("m")), Case(T(), T("m", "n"))],
        kinds="ifc",
        errors=[(Case(T(2, 3), T(2, 4)), ValueError)],
        vary=vary_inner,
    ),
    Row(
        "vecdot",
        vecdot,
        [Case(T("m", "n"), T("n")), Case(T("m", 1), T("m", "n"), 0), Case(T(), T())],
        kinds="ifc",
        errors=[(Case(T(2, 3), T(4)), ValueError), (Case(T(3), T(3), 1), ValueError)],
        vary=vary_vecdot,
    ),
    Row(
        "matrix_transpose",
        np.matrix_transpose,
        [Case(T("m", "n")), Case(T("k", "m", "n"))],
        aliases=True,
        errors=[(Case(T(3)), ValueError)],
        vary=lambda d: Case(T(*d.shape(2))),
    ),
    Row(
        "linalg.multi_dot",
        lambda x: functools.reduce(np.matmul, x),
        [
            Case([T("m", "n"), T("n", "k")]),
            Case([T("n"), T("n", "m"), T("m", "k"), T("k")]),
            Case([T("m", "n"), T("n", "n"), T("n", 1), T(1, 5), T(5, "k")]),
        ],
        kinds="ifc",
        tolerance=3,
        errors=[
            (Case([T(2, 2)]), ValueError),
            (Case([T(2, 3), T(3), T(3, 2)]), ValueError),
            (Case([T(2, 3), T(2, 2)]), ValueError),
            (Case([T(2, 3), T(3, 2, dtype="float64")]), ValueError),
        ],
        vary=vary_chain,
    ),
    Row(
        "tensordot",
        tensordot,
        [
            Case(T("m", "n", "k"), T("n", "k", 2)),
            Case(T("m"), T("n"), 0),
            Case(T("m", "n"), T("m", "k"), [0]),
            Case(T("n", "m", "k"), T("m", "n", "k"), [[0, 1, 2], [1, 0]]),
            Case(T("m", "n"), T("k", 1), [[-1], [1]]),
            Case(T(), T(), []),
        ],
        kinds="ifc",
        errors=[
            (Case(T(2), T(2), -1), AssertionError),
            (Case(T(2), T(2)), IndexError),
            (Case(T(2), T(2), [1]), IndexError),
            (Case(T(2, 2), T(2, 2), [0, 0]), ValueError),
            (Case(T(2), T(3), 1), AssertionError),
            (Case(T(2), T(2), 1.5), TypeError),
        ],
        vary=vary_tensordot,
    ),
    Row(
        "einsum",
        np.einsum,
        [
            Case("ij,jk->ik", T("m", "n"), T("n", "k")),
            Case("bqhd, bkhd -> bhqk", T("m", 2, "k", "n"), T("m", 3, "k", "n")),
            Case("ji", T("m", "n")),
            Case("ij", T("m", "n")),
            Case("iji->j", T("m", "n", "m")),
            Case("iii->i", T("k", "k", "k")),
            Case("i...,...j", T("n", "m", 1), T("k", 2)),
            Case("ij,ij->i", T("m", "n"), T(1, "n")),
            Case("ij,jk->k", T("m", 1), T("n", "k")),
            Case("ab,bc,cd,d->a", T("n", "m"), T("m", "k"), T("k", "n"), T("n")),
            Case("i,j,,i->ji", T("m"), T("n"), T(), T("m")),
        ],
        kinds="ifc",
        errors=[
            (Case("i"), AssertionError),
            (Case("i,j", T(2)), AssertionError),
            (Case("ij", T(2)), AssertionError),
            (Case("i", T(2, 2)), AssertionError),
            (Case("i->j", T(2)), ValueError),
            (Case("i->i->i", T(2)), AssertionError),
            (Case("..i", T(2)), AssertionError),
            (Case("...i->i", T(2, 3)), AssertionError),
            (Case("i,i", T(2), T(3)), ValueError),
            (Case("i,i", T(2), T(2, dtype="float64")), ValueError),
            (Case("i,i", T(2), 3), TypeError),
        ],
        vary=vary_einsum,
        faults=[
            CONJUGATED,
            Fault("Can look for an axis that a diagonal has removed", diagonal_beside_other_label),
            Fault("Fails on three operands whose ellipses differ in length", dots_differ),
            Fault(
                "Backward fails when a summed label broadcasts",
                lambda equation, *_: equation == "ij,jk->k",
                "gradients",
            ),
        ],
    ),
    Row(
        "einsum[diagonal result]",
        onto_diagonal,
        [Case("ij->iji", T("m", "n")), Case("ijk->jjij", T("m", "n", "k"))],
        call=paddle.einsum,
        vary=vary_diagonal_result,
        faults=[
            CONJUGATED,
            Fault(
                "raises if a repeated label first stands past the count of different ones",
                lambda equation, _: any(count > 1 for count in late_label_counts(equation)),
            ),
            Fault(
                "raises if any label does",
                lambda equation, _: late_label_counts(equation),
                "gradients",
            ),
        ],
    ),
]

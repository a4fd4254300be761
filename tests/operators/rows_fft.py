import numpy as np

from operators.table import Case, Fault, Row, T

NORMS = "backward", "ortho", "forward"


def along(name, x, s, axes, norm):
    """By NumPy's transforms of one axis. A half spectrum lies along the last of the axes."""
    if axes is None:
        axes = range(-(x.ndim if s is None else len(s)), 0)
    plain = "ifft" if name[0] == "i" else "fft"
    steps = [(plain, n, axis) for n, axis in zip(s or [None] * len(axes), axes)]
    steps[-1] = (name, *steps[-1][1:])
    for kind, n, axis in steps if name in ("irfft", "hfft") else reversed(steps):
        if n and not x.shape[axis]:  # which NumPy pads with unset memory
            x = np.insert(x, 0, 0, axis)
        x = getattr(np.fft, kind)(x, n, axis, norm)
    return x


def transforms(name):
    kinds = "if" if name in ("rfft", "ihfft") else "ifc"
    real_result = name in ("irfft", "hfft")
    refused = [(Case(T(2, 2, dtype="complex64")), RuntimeError)] * ("c" not in kinds)

    def row(suffix, reference, cases, vary, bad):
        return Row(
            f"fft.{name}{suffix}",
            reference,
            cases,
            kinds,
            dtypes=dict.fromkeys(("float16", "bfloat16"), "float32") if real_result else {},
            errors=[(case, ValueError) for case in (*bad, Case(T()), Case(T(2, 2), norm=None))]
            + refused,
            vary=vary,
        )

    def vary(d, count):
        shape = d.shape(count or 1, sizes=(2, 6))
        axes = d.axes(len(shape), count)
        return T(*shape), d.pick(None, [d.integer(1, 8) for _ in axes]), axes, d.pick(*NORMS)

    def vary_one(d):
        x, s, axes, norm = vary(d, 1)
        return Case(x, s and s[0], axes[0], norm)

    return [
        row(
            "",
            lambda x, n=None, axis=-1, norm="backward": along(name, x, [n], [axis], norm),
            [Case(T("m", "n")), Case(T("m", 3), 7, 0, "ortho"), Case(T(5), 2, norm="forward")],
            vary_one,
            [Case(T(4), 0), Case(T(4), 1.5), Case(T(4), axis=1)],
        ),
        row(
            "2",
            lambda x, s=None, axes=(-2, -1), norm="backward": along(name, x, s, axes, norm),
            [Case(T("m", "k", "n")), Case(T("m", "k", 5), (3, 4), (2, 0), "ortho")],
            lambda d: Case(*vary(d, 2)),
            [Case(T(4)), Case(T(4, 4), (2,)), Case(T(4, 4), axes=(0,)), Case(T(4, 4), axes=(0, 0))],
        ),
        row(
            "n",
            lambda x, s=None, axes=None, norm="backward": along(name, x, s, axes, norm),
            [Case(T("k", 3, "n")), Case(T("m", 3, "n"), (2, 5), norm="forward")],
            lambda d: Case(*vary(d, None)),
            [Case(T(4), 2), Case(T(4), (2, 2)), Case(T(4), (-1,)), Case(T(4, 4), (2,), (0, 1))],
        ),
    ]


def vary_shift(d):
    shape = d.shape(1)
    return Case(T(*shape), d.pick(None, d.axis(len(shape)), d.axes(len(shape))))


ROWS = [
    *(
        row
        for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
        for row in transforms(name)
    ),
    *(
        Row(
            f"fft.{name}",
            getattr(np.fft, name),
            [Case(T("m", "n")), Case(T("m", 5), 1), Case(T("k", 3, "m"), (-1, 1))],
            errors=[(Case(T(3), 1), IndexError)],
            vary=vary_shift,
            faults=[
                Fault(
                    "a single axis raises SystemError",
                    lambda x, axes=None: np.size(range(x.ndim) if axes is None else axes) == 1,
                ),
                Fault(
                    "the axis -1 in a list gets no shift, unlike in NumPy",
                    lambda x, axes=None: -1 in (axes or ()),
                ),
            ],
        )
        for name in ("fftshift", "ifftshift")
    ),
]

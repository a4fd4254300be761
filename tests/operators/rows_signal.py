import numpy as np

import paddle
from operators.table import Case, Fault, Row, T


def centred(window, win_length, n_fft):
    window = np.ones(win_length or n_fft) if window is None else window
    before = (n_fft - len(window)) // 2
    return np.pad(window, (before, n_fft - len(window) - before))


def waves(n_fft):
    return np.exp(-2j * np.pi * np.outer(range(n_fft), range(n_fft)) / n_fft)


def stft(x, n_fft, hop_length=None, win_length=None, window=None, **options):
    hop, window = hop_length or n_fft // 4, centred(window, win_length, n_fft)
    if options.get("center", True):
        widths = [(0, 0)] * (x.ndim - 1) + [(n_fft // 2, n_fft // 2)]
        x = np.pad(x, widths, options.get("pad_mode", "reflect"))
    starts = range(0, x.shape[-1] - n_fft + 1, hop)
    frames = np.stack([x[..., start : start + n_fft] * window for start in starts], -1)
    spectra = waves(n_fft) @ frames / (n_fft**0.5 if options.get("normalized") else 1)
    return (
        spectra[..., : n_fft // 2 + 1, :] if options.get("onesided", np.isrealobj(x)) else spectra
    )


def istft(x, n_fft, hop_length=None, win_length=None, window=None, **options):
    hop, window = hop_length or n_fft // 4, centred(window, win_length, n_fft)
    if options.get("return_complex"):
        frames = waves(n_fft).conj() @ x
    else:
        half = x[..., : n_fft // 2 + 1, :]
        mirrored = half[..., (n_fft - 1) // 2 : 0 : -1, :].conj()
        frames = (waves(n_fft).conj() @ np.concatenate([half, mirrored], -2)).real
    frames /= n_fft**0.5 if options.get("normalized") else n_fft
    total = (x.shape[-1] - 1) * hop + n_fft
    signal, envelope = np.zeros((*x.shape[:-2], total), frames.dtype), np.zeros(total, window.dtype)
    for index in range(x.shape[-1]):
        signal[..., index * hop : index * hop + n_fft] += frames[..., index] * window
        envelope[index * hop : index * hop + n_fft] += window**2
    start = n_fft // 2 if options.get("center", True) else 0
    return (signal / envelope)[..., start : start + options.get("length", total - 2 * start)]


def window(size, **options):
    return T(size, low=1, high=2, **options)


def frame(x, length, hop, axis=-1):
    starts = range(0, x.shape[axis] - length + 1, hop)
    return np.stack([x.take(range(start, start + length), axis) for start in starts], axis)


def overlap_add(x, hop, axis=-1):
    if axis == 0:
        return overlap_add(x.T, hop).T
    length, count = x.shape[-2:]
    signal = np.zeros((*x.shape[:-2], (count - 1) * hop + length), x.dtype)
    for index in range(count):
        signal[..., index * hop : index * hop + length] += x[..., index]
    return signal


def framing(d):
    """n_fft, hop_length, win_length and window."""
    size = d.integer(2, 6) * 2
    width = d.integer(size // 2 + 1, size)
    return size, d.integer(1, width // 2), width, d.pick(None, window(width))


def vary_stft(d):
    options = {"center": d.flag(), "pad_mode": d.pick("reflect", "constant")}
    options |= {"normalized": d.flag(), **d.pick({}, {"onesided": False})}
    return Case(T(*d.shape(0, 1), d.integer(13, 30)), *framing(d), **options)


def vary_istft(d):
    size, *rest = framing(d)
    options = d.pick({}, {"onesided": False}, {"onesided": False, "return_complex": True})
    x = T(*d.shape(0, 1), size if options else size // 2 + 1, d.integer(3, 6))
    return Case(x, size, *rest[:2], normalized=d.flag(), **options, **d.pick({}, {"length": 2}))


def vary_frame(d):
    shape, axis = d.shape(1, 3, (3, 9)), d.pick(0, -1)
    return Case(T(*shape), d.integer(1, shape[axis]), d.integer(1, 4), axis)


def vary_overlap_add(d):
    shape, axis = d.shape(2), d.pick(0, -1)
    return Case(T(*shape), d.integer(1, shape[1 if axis == 0 else -2]), axis)


ROWS = [
    Row(
        "signal.frame",
        frame,
        [Case(T("m", 9), 4, 2), Case(T(8, "m"), 2, 3, 0), Case(T(5), 5, 1, 0)],
        errors=[(Case(T(8), *bad), ValueError) for bad in [(9, 1), (0, 1), (2, 0), (2, 1, 1)]],
        vary=vary_frame,
    ),
    Row(
        "signal.overlap_add",
        overlap_add,
        [Case(T("m", 5, "n"), 2), Case(T("m", 3, "k"), 3, 0), Case(T(4, "m"), 1)],
        kinds="uifc",
        errors=[(Case(T(8), 1), ValueError), (Case(T(2, 4), 3), ValueError)],
        vary=vary_overlap_add,
    ),
    Row(
        "signal.stft",
        stft,
        [
            Case(T("m", 20), 8),
            Case(T(21), 7, 3, 4, window(4), pad_mode="constant", normalized=True),
            Case(T("m", 16), 6, 5, 3, center=False, onesided=False),
        ],
        kinds="ifc",
        vary=vary_stft,
        errors=[
            (Case(T(6), 8), AssertionError),
            (Case(T(16), 8, 0), AssertionError),
            (Case(T(16), 8, 2, 9), AssertionError),
            (Case(T(16), 8, 2, 4, T(3)), AssertionError),
            (Case(T(16), 8, pad_mode="replicate"), AssertionError),
            (Case(T(16, dtype="complex64"), 8, onesided=True), AssertionError),
            (Case(T(2, 2, 16), 8), AssertionError),
        ],
    ),
    Row(
        "signal.stft[any length]",
        lambda x: stft(np.tile(x, 4), 4),
        [Case(T("m"))],
        kinds="f",
        call=lambda x: paddle.concat([x] * 4).stft(4),
        vary=lambda d: Case(T(d.integer(1, 9))),
        empty=False,
    ),
    Row(
        "signal.istft",
        istft,
        [
            Case(T("m", 5, "n"), 8),
            Case(T(4, "m"), 7, 2, 5, window(5, dtype="float32"), normalized=True, length=2),
            Case(T(6, "m"), 6, 6, center=False, onesided=False),
            Case(T("k", 6, "n"), 6, 2, 6, window(6), onesided=False, return_complex=True),
        ],
        kinds="c",
        vary=vary_istft,
        faults=[
            Fault(
                "with an odd one-sided n_fft its frames are a sample short, and it raises",
                lambda x, n_fft, *_, onesided=True, **__: onesided and n_fft % 2,
            )
        ],
        empty=False,
        errors=[
            (Case(T(6, 9), 8), AssertionError),
            (Case(T(5, 0), 8), AssertionError),
            (Case(T(5, 9), 8, 9), AssertionError),
            (Case(T(5, 9), 8, return_complex=True), AssertionError),
            (Case(T(5, 9), 8, window=T(8, dtype="complex64")), AssertionError),
            (Case(T(5, 9), 8, length=0), ValueError),
            (Case(T(5, 9), 8, window=T(8, prepare=np.zeros_like)), ValueError),
        ],
    ),
]

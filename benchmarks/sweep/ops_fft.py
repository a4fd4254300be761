"""Fourier transforms and frames."""

from benchmarks.sweep.table import Op


def _of_real(name: str) -> Op:
    return Op(
        f"fft.{name}",
        lambda p, x: getattr(p.fft, name)(x),
        lambda p, x: getattr(p.fft, name)(x).resolve_conj(),  # PyTorch only marks a conjugate
    )


def _of_complex(name: str) -> Op:
    return Op(f"fft.{name}", lambda p, z: getattr(p.fft, name)(z))


def _half(name: str) -> Op:
    return Op(f"fft.{name}", lambda p, z, n: getattr(p.fft, name)(z[:, : n // 2 + 1]))


_SUFFIXES = "", "2", "n"

OPS = [
    *(_of_complex(name + suffix) for name in ("fft", "ifft") for suffix in _SUFFIXES),
    *(_of_real(name + suffix) for name in ("rfft", "ihfft") for suffix in _SUFFIXES),
    *(_half(name + suffix) for name in ("irfft", "hfft") for suffix in _SUFFIXES),
    _of_real("fftshift"),
    _of_real("ifftshift"),
    Op("fft.fftfreq", lambda p, n: p.fft.fftfreq(n * n)),
    Op("fft.rfftfreq", lambda p, n: p.fft.rfftfreq(n * n)),
    Op(
        "signal.stft",
        lambda p, x: p.signal.stft(x, 256, 128, window=p.hann_window(256)),
        lambda p, x: p.stft(x, 256, 128, window=p.hann_window(256), return_complex=True),
    ),
    Op(
        "signal.istft",
        lambda p, z: p.signal.istft(z.reshape([-1, 125, 80]), 248, window=p.hann_window(248)),
        lambda p, z: p.istft(z.reshape([-1, 125, 80]), 248, window=p.hann_window(248)),
    ),
    Op(
        "signal.frame",
        lambda p, x: p.signal.frame(x, 64, 32),
        lambda p, x: x.unfold(-1, 64, 32).mT.contiguous(),
    ),
    Op("signal.overlap_add", lambda p, cube: p.signal.overlap_add(cube, 25), torch=False),
]

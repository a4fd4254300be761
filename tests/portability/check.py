"""Compiled kernels against the NumPy path in float64, with their gradients.

Run from `tests` as `python -m portability.check`. It needs only Oarlock's own dependencies, so
that it runs under an emulator. Sizes are odd, to leave a tail at every vector width.
"""

import argparse
import os
import platform
import sys
import threading
import traceback
from functools import partial

import numpy as np

import paddle
import paddle.nn.functional as F
from oarlock.cpu import host, jit
from paths import path

THREADS = 3
TOLERANCES = {"float16": 2e-3, "float32": 2e-5, "float64": 1e-12}


def evaluate(function, arrays, dtype, compiled, backward):
    with path(compiled):
        inputs = [paddle.to_tensor(a.astype(dtype), stop_gradient=not backward) for a in arrays]
        results = [function(*inputs)]
        if backward:
            upstream = np.random.default_rng(1).standard_normal(results[0].shape).astype("float16")
            results += paddle.grad(results, inputs, [paddle.to_tensor(upstream.astype(dtype))])
        return [result.numpy() for result in results]


def agree(function, *shapes, dtype="float32", backward=True):
    generator = np.random.default_rng(0)
    arrays = [generator.standard_normal(shape).astype(dtype) for shape in shapes]
    actual = evaluate(function, arrays, dtype, True, backward)
    expected = evaluate(function, arrays, "float64", False, backward)
    for index, (result, reference) in enumerate(zip(actual, expected, strict=True)):
        label = f"{f'gradient {index}' if index else 'result'} for {dtype} {shapes}"
        assert (result.dtype, result.shape) == (dtype, reference.shape), label
        atol = TOLERANCES[dtype] * np.abs(reference).max()
        np.testing.assert_allclose(result, reference, 0, atol, equal_nan=False, err_msg=label)


def fused_maps():
    chain = paddle.jit.to_static(lambda x, y: paddle.where(x > y, x * y + 1, x / (y * y + 1)))
    agree(chain, (37, 53), (53,))
    agree(lambda x, y: x.T + y, (37, 53), (53, 37), dtype="float64", backward=False)


def reductions():
    agree(lambda x: x.var(0), (37, 53), backward=False)
    agree(lambda x: x.max(1), (37, 53), backward=False)
    agree(F.softmax, (37, 53))
    agree(lambda x, w, b: F.layer_norm(x, [53], w, b), (37, 53), (53,), (53,))


def vector_maths():
    wide = np.concatenate([np.linspace(-80, 80, 1001), [0, 1e-20, -1e-20, np.inf, -np.inf, np.nan]])
    for dtype in ("float32", "float64"):
        for name in (
            "exp",
            "expm1",
            "log",
            "log1p",
            "tanh",
            "erf",
            "sin",
            "cos",
            "sqrt",
            "floor",
            "log2",
            "atan",
            "asinh",
        ):
            function, arrays = getattr(paddle, name), [wide.astype(dtype)]
            (actual,) = evaluate(function, arrays, dtype, True, False)
            (expected,) = evaluate(function, arrays, "float64", False, False)
            rtol = 6 * np.finfo(dtype).eps
            np.testing.assert_allclose(actual, expected, rtol, err_msg=f"{name} in {dtype}")


def float16():
    """Conversions are exact, with or without the processor's help."""
    halves = np.arange(1 << 16, dtype="uint16").view("float16")
    finite = np.sort(halves[np.isfinite(halves)].astype("float32"))
    ties = (finite[1:] + finite[:-1]) / 2
    singles = np.concatenate([finite, ties, np.nextafter(ties, 0), [65520, np.nan]], dtype="f4")
    for array, dtype in ((halves, "float32"), (singles, "float16")):
        with path(True), np.errstate(all="ignore"):
            actual = paddle.to_tensor(array).astype(dtype).numpy()
            np.testing.assert_array_equal(actual, array.astype(dtype), strict=True)
    agree(lambda x, y: x * y + x, (37, 53), (53,), dtype="float16", backward=False)


def gather():
    index = paddle.to_tensor(np.random.default_rng(2).integers(0, 37, 45))
    for axis in (0, 1):
        agree(partial(paddle.gather, index=index, axis=axis), (37, 53))


def scans_and_selections():
    for axis in (0, 1):
        agree(partial(paddle.cumsum, axis=axis), (37, 53))
        agree(lambda x, axis=axis: paddle.cummax(x, axis)[0], (37, 53), backward=False)
    agree(lambda x: paddle.topk(x.flip(1), 5)[0], (37, 53))


def matmul():
    agree(paddle.matmul, (67, 301), (301, 83))
    agree(paddle.matmul, (3, 29, 35), (3, 35, 41), dtype="float64")
    agree(paddle.matmul, (131, 77), (77,))
    agree(paddle.matmul, (33, 45), (45, 37), dtype="float16", backward=False)
    agree(paddle.jit.to_static(lambda x, w, b: F.linear(x, w, b).tanh()), (35, 9), (9, 51), (51,))


def convolution():
    agree(partial(F.conv2d, padding=1), (2, 35, 13, 15), (37, 35, 3, 3), (37,))
    agree(partial(F.conv2d, stride=2, padding=3), (2, 3, 21, 19), (18, 3, 7, 7))
    agree(F.conv2d, (2, 19, 9, 7), (21, 19, 1, 1))
    agree(partial(F.conv2d, padding=2, groups=19), (2, 19, 11, 9), (19, 1, 5, 5))
    grouped = partial(F.conv2d, dilation=2, groups=2, data_format="NHWC")
    agree(grouped, (2, 11, 9, 10), (14, 5, 3, 2), dtype="float64")


def thread_pool():
    for _ in range(5):
        agree(lambda x: x.exp().sum(1), (701, 903), backward=False)
    agree(paddle.matmul, (259, 131), (131, 263), backward=False)
    assert threading.active_count() >= THREADS, "the pool has not started its workers"


CHECKS = {
    check.__name__: check
    for check in (
        fused_maps,
        reductions,
        vector_maths,
        float16,
        gather,
        scans_and_selections,
        matmul,
        convolution,
        thread_pool,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(CHECKS)}")
    parser.add_argument("--vector-bytes", type=int, choices=(16, 32, 64), help="replace the host's")
    parser.add_argument("--machine", help="fail on any other, such as aarch64")
    parser.add_argument("--lacks", help="fail on a processor with this feature, such as avx")
    options = parser.parse_args()
    if unknown := set(options.names) - CHECKS.keys():
        parser.error(f"there is no check named {min(unknown)}")
    if options.machine not in (None, platform.machine()) or options.lacks in host.cpu_features():
        parser.error(f"this is the wrong processor: {platform.machine()}, {host.cpu_name()}")
    if options.vector_bytes:
        host.vector_bytes = lambda: options.vector_bytes
    os.environ["OMP_NUM_THREADS"] = str(THREADS)

    print(f"{host.triple()}, {host.cpu_name()}, {host.vector_bytes()}-byte vectors", flush=True)
    failed = []
    for name in options.names or CHECKS:
        print(f"  {name}: ", end="", flush=True)  # before the run, which may kill the process
        try:
            CHECKS[name]()
            assert jit._loaded, "no kernel was generated"
            print("ok")
        except Exception:
            failed.append(name)
            print(f"FAILED\n{traceback.format_exc()}")
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()

"""The shim runs threads as a GPU would, and refuses what a GPU would punish."""

import numpy as np
import pytest

from gpu import shim

pytestmark = pytest.mark.skipif(not shim.available(), reason="needs g++")

RIGHT = {
    "shuffled": ("x[t] = __shfl_xor_sync(~0u, t, 5);", np.arange(64) ^ 5),
    "shared": ("s[t] = t; __syncthreads(); x[t] = s[63 - t];", np.arange(64)[::-1]),
}
WRONG = {
    "overrun": ("x[t + 1] = 0;", "out of bounds"),
    "underrun": ("x[t] = x[t - 1];", "out of bounds"),
    "misaligned": ("*(long long*)(x + 1) = 0;", "misaligned"),
    "shared_overrun": ("s[t + 1] = 0;", "outside its array"),
    "missed_barrier": ("if (t < 32) __syncthreads();", "barrier that part of a block misses"),
    "missed_shuffle": ("if (t % 2) __shfl_xor_sync(~0u, t, 1);", "part of a warp misses"),
    "overflow": ("x[t] = 0x7FFFFFF0 + t;", "signed overflow"),
    "division": ("x[t] = 5 / t;", "undefined division"),
}
RACE = "s[t] = blockIdx.x + 1; x[t] += s[63 - t] != blockIdx.x + 1;"
SOURCES = {
    name: f'extern "C" __global__ void __launch_bounds__(64) {name}(int* x) '
    f"{{ __shared__ int s[64]; int t = threadIdx.x; {code} }}"
    for name, (code, _) in (RIGHT | WRONG | {"race": (RACE, None)}).items()
}


def run(name, grid=(1,), block=(64,), more=()):
    shim.prepare([(source, entry) for entry, source in SOURCES.items()])
    x = np.zeros(64, "int32")
    shim.launch(SOURCES[name], name, grid, block, [x.ctypes.data, *more], [shim.span_of(x)])
    return x


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_kernel_is_refused(name):
    with pytest.raises(shim.Violation, match=WRONG[name][1]):
        run(name)


@pytest.mark.parametrize("name", RIGHT)
def test_threads_work_together(name):
    np.testing.assert_array_equal(run(name), RIGHT[name][1])


def test_a_missing_barrier_shows_in_either_direction():
    assert run("race", grid=(2,)).all()


@pytest.mark.parametrize(
    "launch",
    [{"grid": (0,)}, {"grid": (2**31,)}, {"grid": (1, 65536)}, {"block": (65,)}, {"more": [0]}],
)
def test_a_wrong_launch_is_refused(launch):
    with pytest.raises(shim.Violation):
        run("shared", **launch)

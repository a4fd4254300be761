"""What is timed on a GPU. Each workload is a function of a library and of `Sizes`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from benchmarks.gpu.libraries import GpuLibrary
from benchmarks.libraries import COMPILED, TORCH
from benchmarks.workloads import models, training
from benchmarks.workloads.registry import Group, Step, normal, register


class Sizes(NamedTuple):
    side: int = 8192  # of a matrix that is far larger than any GPU's cache
    batch: int = 16
    length: int = 512
    heads: int = 16
    head: int = 64
    layers: int = 6
    channels: int = 256
    image: int = 56


_group = partial(Group, peers=(TORCH, COMPILED), rivals=(TORCH,), settle_seconds=0.0)
MEMORY = _group("Memory-bound kernels, float32", tolerance=1e-3)
PRODUCTS = _group("Products in bfloat16", tolerance=0.25)
TRAINING = _group(
    "Training steps in bfloat16",
    each_target=1.0,
    round_seconds=0.5,
    checked_calls=3,
    tolerance=0.03,
)
SHARE_TARGET = 0.8
COPY = "gpu_copy"

FUNCTIONS: dict[str, Callable[[GpuLibrary, Sizes], Step]] = {}
PASSES: dict[str, int] = {}
"""How many matrices a memory-bound kernel must read and write."""


def _add(name: str, group: Group, function: Callable[..., Step]) -> None:
    FUNCTIONS[name] = function
    register(name, group, partial(function, sizes=Sizes()))


def _kernel(function: Callable[..., Any], count: int, lib: GpuLibrary, sizes: Sizes) -> Step:
    operands = [lib.tensor(normal(sizes.side, sizes.side, seed=seed)) for seed in range(count)]
    row, functional = lib.tensor(normal(sizes.side, seed=count)), lib.api.nn.functional

    def call(*tensors: Any) -> Any:
        return function(functional, *tensors)

    run = lib.compile(call)
    return lambda: run(row, *operands)


for _name, _function, _reads, _writes in (
    ("add", lambda f, row, x, y: x + y, 2, 1),
    ("bias_gelu", lambda f, row, x: f.gelu(x + row), 1, 1),
    ("swiglu", lambda f, row, x, y: f.silu(x) * y, 2, 1),
    ("softmax", lambda f, row, x: f.softmax(x, -1), 1, 1),
    ("residual_layer_norm", lambda f, row, x, y: f.layer_norm(x + y, row.shape, row, row), 2, 1),
    ("var_of_rows", lambda f, row, x: x.var(1), 1, 0),
    ("sum_of_columns", lambda f, row, x: (x * x).sum(0), 1, 0),
):
    PASSES[f"gpu_{_name}"] = _reads + _writes
    _add(f"gpu_{_name}", MEMORY, partial(_kernel, _function, _reads))


def _copy(lib: GpuLibrary, sizes: Sizes) -> Step:
    return lib.tensor(normal(sizes.side, sizes.side)).clone


PASSES[COPY] = 2
_add(COPY, MEMORY, _copy)


def _with_gradients(lib: GpuLibrary, function: Callable[..., Any], *arrays: Any) -> Step:
    """The last array is the result's gradient."""
    *operands, upstream = (
        lib.tensor(array, grad=array is not arrays[-1], dtype="bfloat16") for array in arrays
    )
    run = lib.compile(function)

    def step() -> Any:
        result = run(*operands)
        return result, *lib.grad([result], operands, [upstream])

    return step


def _matmul(lib: GpuLibrary, sizes: Sizes) -> Step:
    arrays = [normal(sizes.side // 2, sizes.side // 2, seed=seed) for seed in range(3)]
    return _with_gradients(lib, lambda x, y: x @ y, *arrays)


def _convolution(lib: GpuLibrary, sizes: Sizes) -> Step:
    conv2d, shape = lib.api.nn.functional.conv2d, (sizes.batch, sizes.channels, *[sizes.image] * 2)
    weight = normal(sizes.channels, sizes.channels, 3, 3, seed=1)
    arrays = normal(*shape), weight, normal(*shape, seed=2)
    return _with_gradients(lib, lambda x, w: conv2d(x, w, padding=1), *arrays)


def _attention(lib: GpuLibrary, sizes: Sizes) -> Step:
    attend, heads_first = lib.api.nn.functional.scaled_dot_product_attention, lib.is_torch

    def causal(*qkv: Any) -> Any:
        if heads_first:
            return attend(*[x.transpose(1, 2) for x in qkv], is_causal=True).transpose(1, 2)
        return attend(*qkv, is_causal=True)

    shape = sizes.batch, sizes.length, sizes.heads, sizes.head
    return _with_gradients(lib, causal, *[normal(*shape, seed=seed) for seed in range(4)])


_add("gpu_matmul", PRODUCTS, _matmul)
_add("gpu_convolution", PRODUCTS, _convolution)
_add("gpu_causal_attention", PRODUCTS, _attention)


def _transformer(lib: GpuLibrary, sizes: Sizes) -> training.Task:
    width, shape = sizes.heads * sizes.head, (sizes.batch, sizes.length)
    model = models.transformer(lib, width, classes=width, heads=sizes.heads, depth=sizes.layers)
    return training.classify(lib, model, (*shape, width), shape[0] * shape[1], width)


def _resnet18(lib: GpuLibrary, sizes: Sizes) -> training.Task:
    shape = (4 * sizes.batch, 3, *[4 * sizes.image] * 2)
    return training.classify(lib, models.resnet18(lib), shape, shape[0], 1000)


def _train(task: Callable[..., training.Task], lib: GpuLibrary, sizes: Sizes) -> Step:
    """Under autocast. Oarlock compiles the whole step, and `torch.compile` the model and loss."""

    def mixed(lib: GpuLibrary) -> training.Task:
        with lib.building():
            plain = task(lib, sizes)

        def loss(*batch: Any) -> Any:
            with lib.autocast():
                return plain.loss(*batch)

        return plain._replace(loss=loss)

    return training.prepare(mixed, lib, static=True, whole=True)


_add("gpu_train_transformer", TRAINING, partial(_train, _transformer))
_add("gpu_train_resnet18", TRAINING, partial(_train, _resnet18))

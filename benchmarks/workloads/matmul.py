"""Matrix products. A name gives [batch x] M x K x N, and `t` marks a transposed operand."""

import math
from dataclasses import dataclass

from benchmarks.libraries import NUMPY, TORCH, Library
from benchmarks.workloads.registry import Group, Step, normal, register

_PEERS = (NUMPY, TORCH)
MATMUL = Group("Matmul", _PEERS, _PEERS, each_target=0.8, mean_target=1.0, round_seconds=0.06)


@dataclass(frozen=True)
class Product:
    m: int
    k: int
    n: int
    batch: tuple[int, ...] = ()
    transposed: str = "nn"

    @property
    def sizes(self) -> tuple[int, ...]:
        return (*self.batch, self.m, self.k, self.n)

    @property
    def name(self) -> str:
        return f"matmul_{'x'.join(map(str, self.sizes))}_{self.transposed}".removesuffix("_nn")

    def prepare(self, lib: Library) -> Step:
        flip_x, flip_y = (letter == "t" for letter in self.transposed)
        x_shape = (self.k, self.m) if flip_x else (self.m, self.k)
        y_shape = (self.n, self.k) if flip_y else (self.k, self.n)
        x = lib.tensor(normal(*self.batch, *x_shape))
        y = lib.tensor(normal(*self.batch, *y_shape, seed=1))
        matmul = lib.api.matmul
        if lib.is_torch or lib.name == NUMPY:
            x, y = x.mT if flip_x else x, y.mT if flip_y else y
            return lambda: matmul(x, y)
        return lambda: matmul(x, y, flip_x, flip_y)


for _product in (
    *(Product(side, side, side) for side in (64, 128, 256, 512, 1024, 2048)),
    Product(1000, 300, 700, transposed="nt"),
    Product(768, 1024, 512, transposed="tn"),
    Product(16, 2048, 2048),
    Product(2048, 2048, 16),
    Product(2048, 64, 2048),
    Product(64, 2048, 64),
    Product(2048, 2048, 1),
    Product(1, 2048, 2048),
    Product(128, 64, 128, batch=(64,), transposed="nt"),
    Product(256, 256, 256, batch=(8,)),
):
    register(_product.name, MATMUL, _product.prepare, 2 * math.prod(_product.sizes))

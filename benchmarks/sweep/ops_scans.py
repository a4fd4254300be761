"""Running sums and products."""

from benchmarks.sweep.table import Op

OPS = [
    Op("cumsum", lambda p, x: p.cumsum(x, 1)),
    Op("cumsum[axis 0]", lambda p, x: p.cumsum(x, 0)),
    Op("cumsum[flat]", lambda p, flat: p.cumsum(flat, 0)),
    Op("cumprod", lambda p, positive: p.cumprod(positive.reshape([-1, 10]), 1)),
    Op("cumprod[axis 0]", lambda p, positive: p.cumprod(positive.reshape([10, -1]), 0)),
    Op("cummax", lambda p, x: p.cummax(x, 1)),
    Op("cummin", lambda p, x: p.cummin(x, 0)),
    Op("logcumsumexp", lambda p, x: p.logcumsumexp(x, 1)),
    Op("prod", lambda p, positive: p.prod(positive.reshape([-1, 40]), 1)),
    Op("prod[axis 0]", lambda p, positive: p.prod(positive.reshape([40, -1]), 0)),
]

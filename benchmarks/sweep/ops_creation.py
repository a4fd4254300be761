"""Constructors and random numbers."""

from benchmarks.sweep.table import Call, Op


def _random(name: str, call: Call, torch: Call | bool = True) -> Op:
    return Op(name, call, torch, tolerance=None)


def _window(name: str) -> Op:
    return Op(name, lambda p, n: getattr(p, name)(n * n))


OPS = [
    # A constant takes no memory in Oarlock until it is used, so these use it.
    Op("zeros", lambda p, n: p.zeros([n, n]) + 1),
    Op("ones", lambda p, n: p.ones([n, n]) + 1),
    Op("full", lambda p, n: p.full([n, n], 1.5) + 1),
    Op("zeros_like", lambda p, x: p.zeros_like(x) + 1),
    Op("ones_like", lambda p, x: p.ones_like(x) + 1),
    Op("full_like", lambda p, x: p.full_like(x, 1.5) + 1),
    Op("Tensor.new_zeros", lambda p, x, n: x.new_zeros([n, n]) + 1),
    Op("Tensor.new_ones", lambda p, x, n: x.new_ones([n, n]) + 1),
    Op("Tensor.new_full", lambda p, x, n: x.new_full([n, n], 1.5) + 1),
    Op("arange", lambda p, n: p.arange(n * n)),
    Op("range", lambda p, n: p.range(0, n * n), lambda p, n: p.arange(n * n + 1.0)),
    Op("linspace", lambda p, n: p.linspace(0, 1, n * n)),
    Op("logspace", lambda p, n: p.logspace(0, 1, n * n)),
    Op("eye", lambda p, n: p.eye(n)),
    Op("tril", lambda p, x: p.tril(x)),
    Op("triu", lambda p, x: p.triu(x)),
    Op("tril_indices", lambda p, n: p.tril_indices(n, n)),
    Op("triu_indices", lambda p, n: p.triu_indices(n, n)),
    Op("diag", lambda p, vector: p.diag(vector)),
    Op("diagflat", lambda p, vector: p.diagflat(vector)),
    Op("diag_embed", lambda p, triples: p.diag_embed(triples)),
    Op("vander", lambda p, share: p.vander(share.flatten()[::8], 8)),
    Op(
        "meshgrid",
        lambda p, vector, vector2: p.meshgrid(vector, vector2),
        lambda p, vector, vector2: [
            grid.contiguous() for grid in p.meshgrid(vector, vector2, indexing="ij")
        ],
    ),
    Op("clone", lambda p, x: p.clone(x)),
    Op("assign", lambda p, x: p.assign(x), lambda p, x: p.clone(x)),
    Op("complex", lambda p, x, y: p.complex(x, y)),
    Op("polar", lambda p, positive, y: p.polar(positive, y)),
    Op("real", lambda p, z: p.real(z), lambda p, z: p.real(z).contiguous()),
    Op("imag", lambda p, z: p.imag(z), lambda p, z: p.imag(z).contiguous()),
    Op("shape", lambda p, x: p.shape(x), lambda p, x: p.tensor(x.shape)),
    Op("rank", lambda p, x: p.rank(x), lambda p, x: p.tensor(x.ndim, dtype=p.int32)),
    Op("numel", lambda p, x: p.numel(x), lambda p, x: p.tensor(x.numel())),
    Op("is_empty", lambda p, x: p.is_empty(x), lambda p, x: p.tensor(x.numel() == 0)),
    *(_window(f"{name}_window") for name in ("bartlett", "blackman", "hamming", "hann", "kaiser")),
    _random("rand", lambda p, n: p.rand([n, n])),
    _random("randn", lambda p, n: p.randn([n, n])),
    _random("normal", lambda p, x, positive: p.normal(x, positive)),
    _random("randint", lambda p, n: p.randint(0, 1000, [n, n])),
    _random("randperm", lambda p, n: p.randperm(n * n)),
    _random("bernoulli", lambda p, share: p.bernoulli(share)),
    _random("multinomial", lambda p, positive: p.multinomial(positive, 10)),
    _random("multinomial[replacement]", lambda p, positive: p.multinomial(positive, 1000, True)),
    _random("poisson", lambda p, positive: p.poisson(positive)),
    _random("binomial", lambda p, positive, share: p.binomial((positive * 10).floor(), share)),
    _random(
        "standard_gamma",
        lambda p, positive: p.standard_gamma(positive),
        lambda p, positive: p._standard_gamma(positive),
    ),
    _random("uniform_", lambda p, x: p.empty_like(x).uniform_(-1, 2)),
    _random("log_normal_", lambda p, x: p.empty_like(x).log_normal_()),
    _random("exponential_", lambda p, x: p.empty_like(x).exponential_()),
    _random("cauchy_", lambda p, x: p.empty_like(x).cauchy_()),
    _random("geometric_", lambda p, x: p.empty_like(x).geometric_(0.3)),
    _random("random_", lambda p, x: p.empty_like(x).random_()),
]

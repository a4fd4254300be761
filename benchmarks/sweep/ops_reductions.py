"""Reductions, differences and integrals."""

from benchmarks.sweep.table import Op


def _three_ways(name: str, operand: str = "x") -> list[Op]:
    """Over everything, along rows and along columns."""

    def over(variant: str, *axis: int) -> Op:
        if operand == "mask":
            return Op(name + variant, lambda p, mask: getattr(p, name)(mask, *axis))
        return Op(name + variant, lambda p, x: getattr(p, name)(x, *axis))

    return [over(""), over("[rows]", 1), over("[columns]", 0)]


OPS = [
    *_three_ways("sum"),
    *_three_ways("mean"),
    *_three_ways("amax"),
    *_three_ways("any", "mask"),
    *_three_ways("var"),
    *_three_ways("nansum"),
    *_three_ways("count_nonzero"),
    Op("max", lambda p, x: p.max(x)),
    Op("min", lambda p, x: p.min(x)),
    Op("amin", lambda p, x: p.amin(x, 1)),
    Op("all", lambda p, mask: p.all(mask, 1)),
    Op("logsumexp", lambda p, x: p.logsumexp(x, 1)),
    Op("std", lambda p, x: p.std(x, 1)),
    Op("nanmean", lambda p, x: p.nanmean(x, 1)),
    Op(
        "reduce_as",
        lambda p, x, vector: p.reduce_as(x, vector),
        lambda p, x, vector: x.sum_to_size(vector.shape),
    ),
    Op("diff", lambda p, x: p.diff(x)),
    Op("trapezoid", lambda p, x, ascending: p.trapezoid(x, ascending)),
    Op("cumulative_trapezoid", lambda p, x: p.cumulative_trapezoid(x)),
    Op("isin", lambda p, index, rows: p.isin(index, rows)),
]

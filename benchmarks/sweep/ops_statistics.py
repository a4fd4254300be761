"""Quantiles and histograms."""

from benchmarks.sweep.table import Op

OPS = [
    Op("median", lambda p, x: p.median(x, mode="min"), lambda p, x: p.median(x)),
    Op("median[min]", lambda p, x: p.median(x, dim=1)[0]),
    Op("nanmedian", lambda p, x: p.nanmedian(x, 0, mode="min")[0], lambda p, x: x.nanmedian(0)[0]),
    Op("quantile", lambda p, x: p.quantile(x, 0.3)),
    Op("nanquantile", lambda p, x: p.nanquantile(x, 0.3, 1)),
    Op("histogram", lambda p, x: p.histogram(x, 64), lambda p, x: p.histc(x, 64)),
    Op("histogram_bin_edges", lambda p, x: p.histogram_bin_edges(x), torch=False),
    Op("histogramdd", lambda p, triples: p.histogramdd(triples, [8, 8, 8])[0]),
    Op("bincount", lambda p, flat_index, flat: p.bincount(flat_index, flat)),
    Op("bincount[counts]", lambda p, index: p.bincount(index.flatten())),
]

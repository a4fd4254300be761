"""Choosing, ordering and finding elements."""

from benchmarks.sweep.table import Op

_SORT = 1.15  # how n log n grows at these sizes

OPS = [
    Op("where", lambda p, mask, x, y: p.where(mask, x, y)),
    Op("nonzero", lambda p, mask: p.nonzero(mask)),
    Op("argwhere", lambda p, mask: p.argwhere(mask)),
    Op("argmax", lambda p, x: p.argmax(x)),
    Op("argmax[columns]", lambda p, x: p.argmax(x, 0)),
    Op("argmin", lambda p, x: p.argmin(x, 1)),
    Op("argsort", lambda p, x: p.argsort(x, stable=True), growth=_SORT),
    Op("sort", lambda p, x: p.sort(x), lambda p, x: p.sort(x)[0], growth=_SORT),
    Op("msort", lambda p, x: p.msort(x), growth=_SORT),
    Op("topk", lambda p, x: p.topk(x, 10)[0]),
    Op("kthvalue", lambda p, x: p.kthvalue(x, 100)[0]),
    Op("mode", lambda p, small: p.mode(small)[0], growth=_SORT),
    Op("unique", lambda p, flat: p.unique(flat), growth=_SORT),
    Op("unique[repeats]", lambda p, index: p.unique(index, return_counts=True), growth=_SORT),
    Op("unique_consecutive", lambda p, flat: p.unique_consecutive(flat)),
    Op(
        "unique_consecutive[repeats]",
        lambda p, small: p.unique_consecutive(small, return_counts=True),
    ),
    Op("searchsorted", lambda p, ascending, x: p.searchsorted(ascending, x), growth=_SORT),
    Op("bucketize", lambda p, x, ascending: p.bucketize(x, ascending), growth=_SORT),
]

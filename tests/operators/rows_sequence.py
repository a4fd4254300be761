import itertools

import numpy as np

import paddle
from operators.rows_attention import attention, ids, qkv
from operators.table import Case, Fault, Row, T


def given(values, dtype="int32"):
    """A tensor argument with these very elements."""
    array = np.array(values)
    return T(*array.shape, dtype=dtype, prepare=lambda _: array)


def tensors_from(name):
    """A call of `nn.functional.<name>` that leaves out None, and gives one dtype."""

    def call(*args, **kwargs):
        function = paddle.nn.functional
        for part in name.split("."):
            function = getattr(function, part)
        found = paddle.utils.flatten(function(*args, **kwargs))
        return [result.astype(found[0].dtype) for result in found if result is not None]

    return call


def sequence_mask(x, maxlen=None, dtype="int64"):
    count = int(x.max(initial=0)) if maxlen is None else maxlen
    return (np.arange(count) < x[..., None]).astype(dtype)


def gather_tree(ids, parents):
    paths = np.empty_like(ids)
    for row, final in np.ndindex(ids.shape[1:]):
        beam = final
        for time in reversed(range(len(ids))):
            paths[time, row, final], beam = ids[time, row, beam], parents[time, row, beam]
    return paths


def vary_tree(d):
    shape = [d.integer(1, 20), *d.shape(2, 2)]
    return Case(T(*shape, high=50), T(*shape, low=0, high=shape[2]))


def scores_of(q, k, scale):
    k = np.repeat(k, q.shape[-2] // k.shape[-2], -2)
    return np.einsum("...ihd,...jhd->...hij", q, k) * (scale or q.shape[-1] ** -0.5)


def log_totals(q, k, seen, scale):
    return np.log((np.exp(scores_of(q, k, scale)) * seen).sum(-1))


def flash(q, k, v, dropout=0, causal=False, return_softmax=False, softmax_scale=None, training=1):
    result = attention(q, k, v, None, dropout, causal, training, softmax_scale)
    powers = np.exp(scores_of(q, k, softmax_scale))
    powers = np.tril(powers) if causal else powers
    return [result, powers / powers.sum(-1, keepdims=True)][: 1 + return_softmax]


def unpacked(x):
    queries = x[..., :-2, :, :]
    heads = queries.shape[-3] * queries.shape[-2]
    return queries.reshape(*x.shape[:-3], heads, x.shape[-1]), x[..., -2, :, :], x[..., -1, :, :]


def vary_flash(d):
    batch, queries, keys, heads, size = d.shape(5, 5)
    others = [T(batch, keys, heads, size)] * 2
    return Case(T(batch, queries, heads, size), *others, 0.0, d.flag(), d.flag())


def band(queries, keys, left, right):
    seen = np.ones((queries, keys), bool)
    seen = seen if left < 0 else np.triu(seen, keys - queries - left)
    return seen if right < 0 else np.tril(seen, keys - queries + right)


def spans(offsets, used=None, room=None):
    lengths = np.diff(offsets) if used is None else used
    starts = offsets if room is None else itertools.count(0, room)
    return [slice(start, start + length) for start, length in zip(starts, lengths)]


def each_sequence(q, k, v, q_spans, k_spans, scale, left, right):
    result, logs = np.zeros((*q.shape[:2], v.shape[2])), np.zeros(q.shape[1::-1])
    for i, j in zip(q_spans, k_spans):
        seen = band(len(q[i]), len(k[j]), left, right)
        result[i] = attention(q[i], k[j], v[j], seen, scale=scale)
        logs[:, i] = log_totals(q[i], k[j], seen, scale)
    return [result, logs]


def unpadded(q, k, v, cu_q, cu_k, max_q, max_k, scale, causal=False):
    return each_sequence(q, k, v, spans(cu_q), spans(cu_k), scale, -1, causal - 1)[0]


def varlen_packed(x, cu_q, cu_k, max_q, max_k, scale, causal=False, varlen_padded=True):
    places = spans(cu_q, room=max_q if varlen_padded else None)
    return each_sequence(*unpacked(x), places, places, scale, -1, causal - 1)[0]


def version_3(q, k, v, cu_q, cu_k, max_q, max_k, used_q=None, used_k=None, **options):
    left, right = options.get("window_size", (-1, -1))
    window = left, 0 if options.get("causal") else right
    places = spans(cu_q, used_q), spans(cu_k, used_k)
    return each_sequence(q, k, v, *places, options.get("softmax_scale"), *window)


def packed_operands(d):
    batch, heads, size = d.shape(3, 3, (1, 3))
    q, k = (np.cumsum([0, *d.shape(batch, batch, (0, 4))]) for _ in range(2))
    others = [T(int(k[-1]), heads, size)] * 2
    return T(int(q[-1]), heads * d.pick(1, 2), size), *others, given(q), given(k), 4, 5


def vary_varlen_packed(d):
    offsets = given(np.cumsum([0, *d.shape(3, 3, (0, 4))]))
    x = T(12, d.integer(3, 4), *d.shape(2, 2))
    return Case(x, offsets, offsets, 4, 4, d.real(0.1), causal=d.flag(), varlen_padded=d.flag())


def flashmask(q, k, v, ranges=None, causal=False, window_size=(-1, -1), return_softmax_lse=False):
    (batch, queries, heads, _), keys = q.shape, k.shape[1]
    left, right = np.broadcast_to(window_size, 2)
    seen = np.tile(band(queries, keys, left, 0 if causal else right), (batch, heads, 1, 1))
    for b, h, j in np.ndindex(batch, heads, keys) if ranges is not None else ():
        edges, column = ranges[b, h * ranges.shape[1] // heads, j], seen[b, h, :, j]
        if len(edges) == 2 and not causal:
            column[edges[0] :] = column[: edges[1]] = False
        else:
            for start, stop in itertools.zip_longest(edges[::2], edges[1::2]):
                column[start:stop] = False
    return [attention(q, k, v, seen), log_totals(q, k, seen, None)][: 1 + return_softmax_lse]


def vary_flashmask(d):
    (batch, length, heads, size), causal = d.shape(4, 4), d.flag()
    count = d.pick(1, 2) * (1 if causal else 2)
    ranges = ids(batch, d.pick(1, heads), length, count, high=length + 1, dtype="int32")
    others = [T(batch, length, heads, size)] * 2
    q = T(batch, length, heads * d.pick(1, 2), size)
    return Case(q, *others, ranges, causal=causal, return_softmax_lse=d.flag())


def sparse_attention(q, k, v, offsets, columns, key_padding_mask=None, attn_mask=None):
    seen = np.zeros((*q.shape[:3], k.shape[2]), bool)
    for b, h, i in np.ndindex(q.shape[:3]):
        seen[b, h, i, columns[b, h, offsets[b, h, i] : offsets[b, h, i + 1]]] = True
    if key_padding_mask is not None:
        seen &= key_padding_mask[:, None, None] != 0
    if attn_mask is not None:
        seen &= attn_mask != 0
    return attention(*(x.swapaxes(1, 2) for x in (q, k, v)), seen).swapaxes(1, 2)


def vary_sparse(d):
    batch, heads, length, size = d.shape(4, 4, (1, 4))
    pairs = [d.axes(length * length, length) for _ in range(batch * heads)]
    rows, columns = np.divmod(np.sort(np.array(pairs) % length**2), length)
    offsets = (rows[:, None] < np.arange(length + 1)[:, None]).sum(-1)
    layout = (given(x.reshape(batch, heads, -1)) for x in (offsets, columns))
    return Case(*qkv(batch, heads, length, size), *layout)


OFFSETS, KEY_OFFSETS = given([0, 2, 2, 5]), given([0, 3, 4, 7])
PACKED = T(5, 4, "m"), T(7, 2, "m"), T(7, 2, "m"), OFFSETS, KEY_OFFSETS, 3, 4
SMALL_PACKED = *qkv(5, 1, 2), OFFSETS
CSR = given([[[0, 2, 2, 4], [0, 1, 2, 4]]]), given([[[0, 2, 1, 2], [1, 0, 0, 2]]])
GPU_ONLY = [Fault("it raises, for want of a CPU kernel or of a flag that only GPU builds have")]

ROWS = [
    Row(
        "nn.functional.sequence_mask",
        sequence_mask,
        [
            Case(T("m", "n", low=0, high=6)),
            Case(T("m", low=0, high=6), 4, "bool"),
            Case(T(low=1, high=6), 7, "int32"),
        ],
        kinds="uif",
        differentiable=False,
        errors=[(Case(T(2), 1.5), TypeError), (Case(T(2, dtype="bool")), TypeError)],
        vary=lambda d: Case(T(*d.shape(), low=1, high=9), d.pick(None, d.integer(1, 9))),
    ),
    Row(
        "nn.functional.gather_tree",
        gather_tree,
        [
            Case(T("m", 2, "n", high=50), T("m", 2, "n", low=0, high="n")),
            Case(T(3, "m", 2, high=50), T(3, "m", 2, low=0, high=2)),
        ],
        kinds="i",
        differentiable=False,
        dtypes={dtype: dtype for dtype in ("int8", "int16", "int32")},
        errors=[
            (Case(ids(2, 2), ids(2, 2)), ValueError),
            (Case(*qkv(2, 1, 2)[:2]), TypeError),
            (Case(ids(2, 1, 2), ids(3, 1, 2, high=2)), ValueError),
            (Case(ids(2, 1, 2), ids(2, 1, 2, low=2, high=3)), ValueError),
        ],
        vary=vary_tree,
    ),
    Row(
        "nn.functional.flash_attention.flash_attention",
        flash,
        [
            Case(*qkv(2, "m", 2, 3), 0.0, True, True),
            Case(T("m", 2, 4, 3), *qkv("m", 5, 2, 3)[:2], 0.5, training=False, softmax_scale=0.3),
        ],
        kinds="f",
        call=tensors_from("flash_attention.flash_attention"),
        errors=[(Case(*qkv(2, 1, 3)), ValueError), (Case(*qkv(1, 2, 1, 3), 2), ValueError)],
        vary=vary_flash,
        faults=[Fault("shared key heads raise", lambda q, k, *_, **__: q.shape[2] != k.shape[2])],
    ),
    Row(
        "nn.functional.flash_attn_qkvpacked",
        lambda x, *args, **kwargs: flash(*unpacked(x), *args, **kwargs),
        [Case(T("m", 4, 3, 2, 3)), Case(T(2, "m", 4, 2, 3), causal=True)],
        kinds="f",
        call=tensors_from("flash_attn_qkvpacked"),
        errors=[(Case(T(1, 2, 2, 1, 3)), ValueError), (Case(T(2, 3, 1, 3)), ValueError)],
        vary=lambda d: Case(T(*d.shape(2, 2), 3, *d.shape(2, 2)), 0.0, d.flag(), d.flag()),
        faults=[Fault("shared key heads raise", lambda x, *_, **__: x.shape[2] > 3)],
    ),
    Row(
        "nn.functional.flash_attention.flash_attn_unpadded",
        unpadded,
        [Case(*PACKED, 0.4, causal=True)],
        kinds="f",
        call=tensors_from("flash_attention.flash_attn_unpadded"),
        errors=[
            (Case(*SMALL_PACKED, OFFSETS, 2, 3, 1.0), ValueError),
            (Case(*SMALL_PACKED, KEY_OFFSETS, 3, 3, 1.0), ValueError),
            (Case(*SMALL_PACKED, given([0, 3, 2, 5]), 3, 3, 1.0), ValueError),
            (Case(*SMALL_PACKED, given([0, 5]), 3, 5, 1.0), ValueError),
            (Case(*SMALL_PACKED, T(4), 3, 3, 1.0), TypeError),
        ],
        vary=lambda d: Case(*packed_operands(d), d.real(0.1), causal=d.flag()),
    ),
    Row(
        "nn.functional.flash_attn_varlen_qkvpacked",
        varlen_packed,
        [Case(T(9, 4, 2, "m"), OFFSETS, OFFSETS, 3, 3, 0.4)],
        kinds="f",
        call=tensors_from("flash_attn_varlen_qkvpacked"),
        errors=[(Case(T(5, 3, 1, 2), OFFSETS, OFFSETS, 3, 3, 1.0), ValueError)],
        vary=vary_varlen_packed,
    ),
    Row(
        "nn.functional.flash_attention_v3_varlen",
        version_3,
        [
            Case(*PACKED, causal=True),
            Case(*PACKED, given([1, 0, 2]), given([2, 1, 3]), window_size=(1, 1)),
        ],
        kinds="f",
        empty=False,
        call=tensors_from("flash_attention_v3_varlen"),
        errors=[(Case(*SMALL_PACKED, OFFSETS, 3, 3, softcap=1.0), NotImplementedError)],
        vary=lambda d: Case(
            *packed_operands(d), causal=d.flag(), window_size=(d.integer(-1, 2), d.integer(-1, 2))
        ),
        faults=GPU_ONLY,
    ),
    Row(
        "nn.functional.flashmask_attention",
        flashmask,
        [
            Case(*qkv(2, "m", 2, 3), ids(2, 1, "m", 4, high="m", dtype="int32")),
            Case(*qkv("m", 5, 1, 3), window_size=1, return_softmax_lse=True),
            Case(T(1, 2, 2, 3), *qkv(1, "m", 1, 3)[:2], causal=True, window_size=(2, 5)),
        ],
        kinds="f",
        call=tensors_from("flashmask_attention"),
        errors=[
            (Case(*qkv(1, 2, 1, 3), ids(1, 1, 2, 1)), ValueError),
            (Case(*qkv(1, 2, 1, 3), ids(1, 1, 3, 2)), ValueError),
            (Case(*qkv(1, 2, 3, 3), ids(1, 2, 2, 2)), ValueError),
            (Case(*qkv(1, 2, 1, 3), block_mask=ids(1, 1, 2, 1)), ValueError),
            (Case(*qkv(1, 2, 1, 3), return_seed_offset=True), NotImplementedError),
        ],
        vary=vary_flashmask,
        faults=GPU_ONLY,
    ),
    Row(
        "nn.functional.sparse_attention",
        sparse_attention,
        [
            Case(*qkv(1, 2, 3, "m"), *CSR),
            Case(*qkv(1, 2, 3, 2), *CSR, given([[1, 1, 0]], "float32"), T(3, 3, dtype="bool")),
        ],
        kinds="f",
        empty=False,
        errors=[
            (Case(*qkv(1, 2, 4, 2), *CSR), ValueError),
            (Case(*qkv(1, 2, 3, 2), CSR[0], ids(1, 2, 4, low=3, high=4)), ValueError),
        ],
        vary=vary_sparse,
    ),
]

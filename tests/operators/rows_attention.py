import numpy as np

from operators.table import Case, Fault, Row, T


def attention(q, k, v, attn_mask=None, dropout_p=0, is_causal=False, training=True, scale=None):
    k, v = (np.repeat(x, q.shape[-2] // x.shape[-2], -2) for x in (k, v))
    scores = np.einsum("...ihd,...jhd->...hij", q, k)
    scores *= q.shape[-1] ** -0.5 if scale is None else scale
    if attn_mask is not None and attn_mask.dtype != bool:
        scores += attn_mask
    weights = np.exp(scores)
    if attn_mask is not None and attn_mask.dtype == bool:
        weights *= attn_mask
    if is_causal:
        weights = np.tril(weights)
    weights = np.nan_to_num(weights / weights.sum(-1, keepdims=True))
    return np.einsum("...hij,...jhd->...ihd", weights, v) * (not training or dropout_p != 1)


def dropout(x, p, axis=None, training=True, mode="upscale_in_train"):
    """The cases that leave nothing to chance."""
    return x * (1 - p) if training or mode == "downscale_in_infer" else x


def embedding(x, weight, padding_idx=None, sparse=False):
    if padding_idx is not None:
        weight[padding_idx] = 0
    return weight[x]


def ids(*shape, low=0, high="n", dtype="int64"):
    return T(*shape, low=low, high=high, dtype=dtype)


def qkv(*shape):
    return [T(*shape)] * 3


def vary_attention(d):
    batch, queries, keys, shared, size, value_size = d.shape(6, 6, sizes=(1, 4))
    heads, lead = shared * d.pick(1, 1, 2), [batch] * d.pick(1, 1, 0)
    scores = d.broadcastable([*lead, heads, queries, keys])
    return Case(
        T(*lead, queries, heads, size),
        T(*lead, keys, shared, size),
        T(*lead, keys, shared, value_size),
        d.pick(None, None, T(*scores), T(*scores, dtype="bool")),
        is_causal=d.pick(False, False, True),
        scale=d.pick(None, d.real()),
    )


def causal_with_mask(q, k, v, attn_mask=None, dropout_p=0, is_causal=False, *_, **__):
    return is_causal and attn_mask is not None


def masks_a_whole_row(q, k, v, attn_mask=None, *_, **__):
    return attn_mask is not None and not np.atleast_1d(attn_mask).any(-1).all()


def scales_a_vector(x, p, axis=None, training=True, mode=""):
    return x.ndim < 2 and axis is None and not training and mode == "downscale_in_infer"


def vary_dropout(d):
    shape, training = d.shape(1), d.flag()
    axis = d.pick(None, d.integer(0, len(shape) - 1), [0])
    p = d.pick(0, 1) if training else d.real(0, 1)
    return Case(T(*shape), p, axis, training, mode=d.pick("upscale_in_train", "downscale_in_infer"))


def vary_embedding(d):
    count, size = d.shape(2, 2)
    x = ids(*d.shape(), high=count, dtype=d.pick("int32", "int64"))
    return Case(x, T(count, size), d.pick(None, d.axis(count)))


ROWS = [
    Row(
        "nn.functional.scaled_dot_product_attention",
        attention,
        [
            Case(T("m", "n", 2, 3), T("m", 5, 2, 3), T("m", 5, 2, "k")),
            Case(*qkv(2, "m", 2, 3), is_causal=True),
            Case(T(2, "n", 4, 3), T(1, "m", 2, 3), T(1, "m", 2, 3), T(4, 1, "m"), scale=0.3),
            Case(*qkv("m", 2, 3), T("m", "m", dtype="bool"), is_causal=True),
            Case(T(1, "m", 1, 2), T(1, 2, 1, 2), T(1, 2, 1, 2), T(2), 0.5, True, False),
            Case(*qkv(1, "m", 1, 2), dropout_p=1),
        ],
        kinds="f",
        errors=[
            (Case(*qkv(2, 3)), ValueError),
            (Case(T(2, 1, 3), T(2, 1, 4), T(2, 1, 4)), ValueError),
            (Case(T(2, 1, 3), T(2, 1, 3), T(4, 1, 3)), ValueError),
            (Case(T(2, 2, 1, 3), T(3, 2, 1, 3), T(3, 2, 1, 3)), ValueError),
            (Case(T(2, 4, 3), T(2, 3, 3), T(2, 3, 3)), AssertionError),
            (Case(T(2, 4, 3), T(2, 2, 3), T(2, 2, 3), enable_gqa=False), AssertionError),
            (Case(T(2, 1, 3), T(2, 1, 3, dtype="float64"), T(2, 1, 3)), ValueError),
            (Case(*qkv(2, 1, 3), T(3)), ValueError),
            (Case(*qkv(2, 1, 3), T(2, 2, 2)), ValueError),
            (Case(*qkv(2, 1, 3), T(2, dtype="int64")), TypeError),
            (Case(*qkv(2, 1, 3), dropout_p=2), ValueError),
            (Case(*qkv(2, 1, 3), backend="p2p"), NotImplementedError),
        ],
        vary=vary_attention,
        faults=[
            Fault("with is_causal the mask is ignored", causal_with_mask),
            Fault("a query that may see no key gives NaN", masks_a_whole_row),
        ],
    ),
    Row(
        "nn.functional.dropout",
        dropout,
        [
            Case(T("m", "n"), 1),
            Case(T("m", "n"), 1, 0, mode="downscale_in_infer"),
            Case(T("m", "n"), 0.3, training=False),
            Case(T(), 0.3, training=False, mode="downscale_in_infer"),
        ],
        kinds="fc",
        errors=[
            (Case(T(2), 1.5), ValueError),
            (Case(T(2), T(1, low=2, high=3)), ValueError),
            (Case(T(2), "half"), TypeError),
            (Case(T(2), axis=-1), ValueError),
            (Case(T(2), axis=[]), ValueError),
            (Case(T(2), axis=0.5), TypeError),
            (Case(T(2), mode="upscale"), ValueError),
            (Case(T(2, dtype="int64")), TypeError),
        ],
        vary=vary_dropout,
        faults=[Fault("scaling at inference raises for fewer than two axes", scales_a_vector)],
    ),
    Row(
        "nn.functional.embedding",
        embedding,
        [
            Case(ids("m", 5), T("n", "k")),
            Case(ids("m", 5, dtype="int32"), T("n", 3), -1),
            Case(ids(), T("n", "m"), 0, sparse=True),
        ],
        kinds="fc",
        errors=[
            (Case(ids(2, low=3, high=4), T(3, 2)), ValueError),
            (Case(ids(2, low=-1, high=0), T(3, 2)), ValueError),
            (Case(T(2), T(3, 2)), NotImplementedError),
            (Case(ids(2), T(4)), ValueError),
            (Case(ids(2), T(4, 2), 4), ValueError),
            (Case(ids(2), T(4, 2), max_norm=-1), ValueError),
            (Case(ids(2), T(4, 2), sparse=True, scale_grad_by_freq=True), AttributeError),
        ],
        vary=vary_embedding,
        faults=[
            Fault(
                "the sparse gradient for a 0-d id reads an uninitialised axis",
                lambda x, *_, sparse=False: sparse and not x.ndim,
                "gradients",
            )
        ],
    ),
]

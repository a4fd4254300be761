"""The rows of `sparse.nn.functional`, in the manner of `rows_sparse`."""

import itertools

import numpy as np

import paddle
from operators.rows_sparse import NO_CSR_GRADIENT, S, any_operand, named, sparse, stored, thinned
from operators.table import Case, Fault, Row, T


def softmax_where(x, present, axis):
    powers = np.where(present, np.exp(x * 1.0), 0)
    return powers / np.maximum(powers.sum(axis, keepdims=True), 1e-300)


def vary_softmax(dice):
    shape, operand, form = any_operand(dice)
    return Case(*operand, form, dice.axis(len(shape)))


def image(*shape):
    """The arguments for an image of which whole pixels are missing."""
    return T(*shape), T(*shape[:-1], 1, dtype="bool")


def under_taps(x, lengths, stride, widths, dilation, fill=0):
    """For each tap, the pixel under it in each window."""
    x = np.pad(x, [(0, 0), *widths, (0, 0)], constant_values=fill)
    strides, dilations = (np.broadcast_to(value, len(lengths)) for value in (stride, dilation))
    for tap in itertools.product(*map(range, lengths)):
        axes = zip(x.shape[1:], tap, lengths, strides, dilations)
        yield tap, x[:, *(slice(t * d, n - (k - 1 - t) * d, s) for n, t, k, s, d in axes)]


def convolution(submanifold):
    def reference(x, keep, weight, bias, stride=1, padding=0, dilation=1):
        x, lengths = thinned(x, keep), weight.shape[:-2]
        reaches = [(length - 1) * dilation for length in lengths]
        widths = [(r - r // 2, r // 2) if submanifold else (padding, padding) for r in reaches]
        pixels = list(under_taps(x, lengths, stride, widths, dilation))
        met = [x] if submanifold else [under for _, under in pixels]
        present = np.any([under.any(-1, keepdims=True) for under in met], 0)
        return thinned(sum(under @ weight[tap] for tap, under in pixels) + bias, present)

    return reference


def applied(name):
    def call(x, keep, *args, **kwargs):
        function = named(f"nn.functional.{name}")
        return function(sparse(x, keep, x.ndim - 1), *args, **kwargs).to_dense()

    return call


def is_off_centre(x, keep, weight, bias, stride=1, padding=0, dilation=1):
    return any(n % 2 == 0 or (n > 1 and dilation > 1) for n in weight.shape[:-2])


def convolution_row(name, rank):
    submanifold = name.startswith("subm")

    def vary(dice):
        channels, lengths = dice.shape(2, 2, (1, 3)), dice.shape(rank, rank, (1, 3))
        x = image(dice.integer(1, 2), *dice.shape(rank, rank, (5, 6)), channels[0])
        how = 1 if submanifold else dice.integer(1, 3), dice.integer(0, 2), dice.integer(1, 2)
        return Case(*x, T(*lengths, *channels), T(channels[1]), *how)

    flat = [1] * (rank - 2)
    x, weight = image("m", *flat, 4, 5, "k"), T(*flat, 3, 1, "k", 3)
    return Row(
        f"sparse.nn.functional.{name}",
        convolution(submanifold),
        [Case(*x, weight, T(3), stride=1 if submanifold else 2, padding=1)],
        kinds="fc",
        call=applied(name),
        errors=[
            (Case(*x, T(*flat, 3, 1, 5, 3), T(3)), ValueError),
            (Case(*x, weight, T(2)), ValueError),
            (Case(*x, weight, None, groups=2), AssertionError),
            (Case(*x, T(*flat, 9, 1, "k", 3), None, stride=2), ValueError),
        ],
        vary=vary,
        faults=[Fault("changes the shape and the stored places", is_off_centre)] * submanifold,
    )


def max_pool(x, keep, kernel_size, stride=None, padding=0, ceil_mode=False):
    stride = np.broadcast_to(stride or kernel_size, 3)
    widths = [(padding, padding + ceil_mode * (step - 1)) for step in stride]
    lengths, x = np.broadcast_to(kernel_size, 3), np.where(keep, x, -np.inf)
    result = np.max([under for _, under in under_taps(x, lengths, stride, widths, 1, -np.inf)], 0)
    return thinned(result, result > -np.inf)


def vary_pool(dice):
    x = image(dice.integer(1, 2), *dice.shape(3, 3, (3, 5)), dice.integer(1, 3))
    return Case(*x, dice.integer(2, 3), dice.pick(None, 1, 2), dice.integer(0, 1), dice.flag())


def attention(q, k, v, pairs, key_padding_mask=None, attn_mask=None):
    present = pairs.reshape(*q.shape[:3], k.shape[2])
    if key_padding_mask is not None:
        present = present & (key_padding_mask != 0)[:, None, None]
    if attn_mask is not None:
        present = present & (attn_mask != 0)
    return softmax_where(q @ k.swapaxes(2, 3) / q.shape[3] ** 0.5, present, -1) @ v


def attend(q, k, v, pairs, **masks):
    layout = pairs.astype("float32").to_sparse_csr()
    return paddle.sparse.nn.functional.attention(q, k, v, layout, **masks)


def attention_case(batch, heads, queries, keys, size, masked):
    sizes = {"key_padding_mask": (batch, keys), "attn_mask": (queries, keys)}
    masks = {name: T(*sizes[name], low=0, high=4, dtype="int32") for name in sizes if masked}
    parts = (T(batch, heads, length, size) for length in (queries, keys, keys))
    return Case(*parts, T(batch * heads, queries, keys, dtype="bool"), **masks)


ROWS = [
    Row(
        "sparse.nn.functional.softmax",
        lambda x, keep, form, axis: softmax_where(thinned(x, keep), stored(x, keep, form), axis),
        [Case(*S("m", "n"), *how) for how in [("csr", -1), (2, 0), (1, 0), (1, 1)]],
        kinds="if",
        call=lambda x, keep, form, axis: paddle.sparse.nn.functional.softmax(
            sparse(x, keep, form), axis
        ).to_dense(),
        errors=[(Case(*S(2, 2), 2, 2), ValueError)],
        vary=vary_softmax,
        faults=[
            NO_CSR_GRADIENT,
            Fault(
                "raises: CSR takes only -1",
                lambda x, keep, form, axis: form == "csr" and axis != -1,
            ),
        ],
    ),
    *(convolution_row(f"{kind}conv{rank}d", rank) for kind in ("", "subm_") for rank in (2, 3)),
    Row(
        "sparse.nn.functional.max_pool3d",
        max_pool,
        [Case(*image("m", 2, 3, 4, "k"), [1, 2, 2], ceil_mode=mode) for mode in (False, True)],
        kinds="f",
        call=applied("max_pool3d"),
        errors=[(Case(*image(1, 2, 2, 2, 1), 3), ValueError)],
        vary=vary_pool,
        faults=[
            Fault("ignores ceil_mode", lambda *args, ceil_mode=False: ceil_mode or args[-1] is True)
        ],
    ),
    Row(
        "sparse.nn.functional.attention",
        attention,
        [attention_case(2, 2, "m", "n", "k", masked) for masked in (False, True)],
        kinds="f",
        call=attend,
        errors=[(Case(*[T(1, 2, 3, 4)] * 3, T(1, 3, 3, dtype="bool")), ValueError)],
        vary=lambda dice: attention_case(*dice.shape(5, 5), dice.flag()),
    ),
]

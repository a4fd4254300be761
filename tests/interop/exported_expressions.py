"""Expressions for PaddlePaddle to export, which between them hold the operators that we read."""

import numpy as np

INPUTS = {  # a letter is a size that the export leaves unknown
    "x": (("n", 4, "h", "w"), "normal"),
    "y": (("n", 4, "h", "w"), "normal"),
    "z": ((2, 4, 8, 8), "normal"),
    "v": (("n", 4, "w"), "normal"),
    "u": (("n", 4, 5, "h", "w"), "normal"),
    "a": (("n", 6), "normal"),
    "b": (("n", 6), "normal"),
    "p": (("n", 6), "fraction"),
    "q": (("n", 6), "fraction"),
    "s": ((3, 3), "definite"),
    "r": (("w",), "normal"),
    "i": (("n", 6), "index"),
    "j": (("n", 6), "index"),
    "k": ((3,), "index"),
    "t": (("n",), "index"),
    "c": (("n", 6), "flag"),
    "d": (("n", 6), "flag"),
}
SIZES = [{"n": 4, "h": 8, "w": 12}, {"n": 5, "h": 11, "w": 9}]


def make_input(name, sizes):
    shape, kind = INPUTS[name]
    shape, random = [sizes.get(size, size) for size in shape], np.random.default_rng(ord(name))
    if kind in ("index", "flag"):
        return random.integers(0, 4, shape) if kind == "index" else random.random(shape) < 0.5
    values = random.uniform(0.1, 0.9, shape) if kind == "fraction" else random.normal(size=shape)
    return (values @ values.T + np.eye(3) if kind == "definite" else values).astype("float32")


def each(template, names):
    return [template.format(name) for name in names.split()]


# P is paddle, F its nn.functional, L its linalg and V its vision.ops. W(*shape) is a constant.
ELEMENTWISE = [
    *each(
        "P.{}(p)",
        "abs acos asin asinh atan atanh ceil cos cosh digamma erf erfinv exp expm1 floor frac i0 "
        "i0e i1 i1e lgamma gammaln log log10 log1p log2 logit neg reciprocal round rsqrt sign sin "
        "sinh sqrt square stanh tan tanh trunc isnan isinf isfinite angle conj deg2rad sinc "
        "nan_to_num assign zeros_like ones_like",
    ),
    *each(
        "P.{}(p, q)",
        "add subtract multiply divide pow maximum minimum fmax fmin remainder atan2 heaviside "
        "hypot copysign nextafter logaddexp equal not_equal less_than less_equal greater_than "
        "greater_equal isclose allclose equal_all kron dist gammaincc",
    ),
    *each(
        "P.{}(i - 2, j + 1)",
        "floor_divide remainder divide bitwise_and bitwise_or bitwise_xor bitwise_left_shift "
        "bitwise_right_shift",
    ),
    *each("P.logical_{}(c, d)", "and or xor"),
    *each(
        "F.{}(a * 3)",
        "relu relu6 elu selu celu gelu silu swish mish sigmoid hardsigmoid hardswish hardtanh "
        "hardshrink softshrink tanhshrink softplus softsign log_sigmoid leaky_relu "
        "thresholded_relu softmax log_softmax glu normalize",
    ),
    "P.acosh(p + 1), P.logical_not(c), P.bitwise_not(i), P.polygamma(p, 1), P.round(a, 1)",
    "a * 2 + 1, 3 - a, 2 / p, p**1.5, 2**a, a**2, -a, i * 2 + 1, i / 2, i // 2, i % 3, i**2",
    "P.scale(a, 2.0, 1.0, False), P.scale(i, 2.5, 1.5), P.scale(a, b[0, 0]), P.increment(a[0, :1])",
    "P.clip(a, -0.5, 0.3), P.clip(a, min=0), P.clip(i, 1, 2), P.clip(a, b.min(), b.max() / 2)",
    "a.astype('int32'), i.astype('float64'), c.astype('float32'), a.astype('bool')",
    "P.where(c, a, b), P.lerp(a, b, 0.3), P.add_n([a, b, p]), P.masked_fill(a, c, 2.0)",
    "F.gelu(a, True), F.leaky_relu(a, 0.2), F.hardsigmoid(a, 0.2, 0.4), F.softplus(a, 2, 1)",
    "F.prelu(x, W(4)), F.prelu(x, W(1)), F.maxout(x, 2), F.rrelu(a, training=False)",
    "F.dropout(a, 0.3, training=False)",
    "F.dropout(a, 0.3, training=False, mode='downscale_in_infer')",
    "P.real(P.complex(a, b)), P.imag(P.complex(a, b)), P.as_real(P.as_complex(a[:, :2]))",
]
REDUCTIONS = [
    *each(
        "P.{0}(x), P.{0}(x, 1), P.{0}(x, [2, 3], keepdim=True)",
        "sum mean max min amax amin prod logsumexp std var nansum nanmean",
    ),
    *each("P.{0}(c), P.{0}(c, 1, True)", "all any count_nonzero"),
    *each("P.{0}(a), P.{0}(a, 1), P.{0}(a, 0, True, 'int32')", "argmax argmin"),
    *each("P.{0}(a), P.{0}(a, 1)", "cumsum cummax cummin logcumsumexp"),
    "P.sum(c), P.sum(i.astype('int32'), 1), P.sum(a, 1, 'float64'), P.cumprod(a, 1)",
    "P.sort(a), P.argsort(a, 0, True), P.topk(a, 2), P.topk(a, P.shape(a)[0] - 2, 0, False)",
    "P.kthvalue(a, 2), P.mode(i)[0], P.median(a, 1), P.nanmedian(a, 1)",
    "L.norm(a), L.norm(a, 1, 1), L.norm(x, 'fro', [2, 3]), L.norm(a, float('inf'), 0, True)",
    "P.unique(i), P.unique(t, True, True, True), P.unique_consecutive(t, True, True)",
    "P.nonzero(c), P.masked_select(a, c), a[a > 0], P.bincount(t), P.histogram(a, 4, -1, 1)",
    "P.searchsorted(P.sort(r), a), P.bucketize(a, P.sort(r), True, True)",
    "P.trace(s), P.diagonal(x, 1, 2, 3), P.renorm(v, 2, 1, 1.0)",
]
PRODUCTS = [
    "a @ W(6, 3), P.matmul(a, b, transpose_y=True), P.matmul(x, y, True)",
    "F.linear(a, W(6, 2), W(2))",
    "P.bmm(v, v.transpose([0, 2, 1])), P.dot(r, r), P.mv(a, W(6)), P.outer(r, r)",
    "P.addmm(s, s, s, 0.5, 2.0), P.cross(s, s.T, 1), L.multi_dot([a, W(6, 3), s])",
    "P.einsum('nchw,ncw->nh', x, v), P.einsum('ij->j', a), F.bilinear(a, b, W(2, 6, 6), W(1, 2))",
    "P.baddbmm(s[None], s[None], s[None], 0.5, 2.0)",
    *each("L.{}(s)", "inv det slogdet cholesky eigvalsh pinv svdvals"),
    "L.solve(s, s + 1), L.matrix_power(s, 3), L.triangular_solve(s, s), L.cholesky_solve(s, s)",
    "L.svd(s)[1], L.eigh(s)[0], L.qr(s)[1].abs()",
    "P.fft.rfft(a).abs(), P.fft.irfft(P.fft.rfft(a))",
    "P.fft.ifft2(P.complex(x, y), norm='ortho').real()",
    "P.fft.fft(a).imag(), P.fft.ihfft(a).imag(), P.fft.hfft(P.complex(a, b))",
    "P.signal.stft(z[0, 0], 4).abs(), P.signal.stft(z[0, 0], 4, 2, normalized=True).abs()",
    "L.matrix_rank(s, P.full([1], 0.1)), L.matrix_rank(s, atol=0.1, rtol=0.5)",
    "P.signal.frame(r, 4, 2), P.signal.overlap_add(a, 2)",
]
SHAPES = [
    "x.reshape([0, -1]), x.reshape([P.shape(x)[0], 2, -1, P.shape(x)[2] * P.shape(x)[3]])",
    "x.flatten(1, 2)",
    "x.transpose([0, 2, 3, 1]), a.T, x.unsqueeze([0, -1]), x[:, :1].squeeze(1)",
    "z[:1, :1].squeeze(), a[:1].squeeze(0)",
    "P.shape(x), P.numel(x), P.shape(x)[2:] * 2, P.shape(x)[2] // 2 + 1",
    "P.shape(x).astype('float32') / 2",
    "x.reshape(P.concat([P.shape(x)[:2], P.to_tensor([-1])])), P.shape(x)[2] > 9",
    "x[1], x[:, 1:3, ::2, ::-1], x[..., -1], x[:, None, :, 1:-1], x[:, :, : P.shape(x)[2] // 2]",
    "a[k[0]]",
    "a[k], x[:, k], x[k, k], x[:, k, :, k], a[:, [0, 2]], a[t > 1], x[k, 1:3]",
    "P.strided_slice(x, [2, 3], [-1, 1], [-100, 100], [-2, 3]), P.slice(x, [1], [-3], [1000])",
    "P.concat([x, y], 2), P.stack([a, b], -1), P.split(x, [1, -1], 1), P.chunk(a, 3, 1)",
    "P.unbind(x, 1), P.unstack(a, 1), P.split(x, [2, P.shape(x)[2] - 2], 2)",
    "P.tile(a, [2, 1, 2]), P.tile(r, [P.shape(a)[0], 1]), r.expand([P.shape(x)[0], -1])",
    "r.expand_as(x)",
    "P.flip(x, [1, 3]), P.roll(x, [1, -2], [2, 3]), P.roll(a, 2), P.tril(a), P.triu(x, 1)",
    "P.meshgrid(r, a[0]), P.broadcast_tensors([r, x]), P.crop(a, [2, 3], [1, 1])",
    "P.diag(r), P.diag(s, 1), P.diag_embed(a, 1), P.diagflat(r), P.rot90(a)",
    "P.repeat_interleave(a, 2, 1), P.repeat_interleave(a, t, 0)",
    "P.gather(a, k), P.gather(x, k, 2), P.gather(a, k[0], 1), P.gather_nd(x, i[:, :2])",
    "P.index_select(a, k, 1), P.index_sample(a, i), P.take_along_axis(a, i, 1), P.take(a, k)",
    "P.scatter(a, P.to_tensor([2, 0]), b[:2]), P.scatter(a, k, b[:3], False)",
    "P.scatter_nd_add(a, i[:, :2], b[:, 0]), P.index_add(a, k, 0, b[:3])",
    "P.put_along_axis(a, i[:, :1], 2.0, 1), P.put_along_axis(a, i, b, 1, 'add')",
    "P.index_put(a, (k, k), b[0, :3], True), P.multiplex([a, b], (t % 2).astype('int32')[:, None])",
    "P.static.setitem(a + 0, (slice(1, 3), 2), 5.0), P.static.setitem(a + 0, 1, b[0])",
    "P.static.setitem(x + 0, (..., slice(None, None, 2)), y[..., ::2])",
    "P.static.setitem(a + 0, c, 0.0)",
    "P.static.setitem(a + 0, (slice(None), k), 1.0)",
    "P.slice_scatter(a, b[:, :2], [1], [1], [5], [2])",
    "P.diagonal_scatter(s, s[0]), P.select_scatter(a, b[0], 0, 1)",
    "P.zeros([P.shape(x)[0], 3]), P.full(P.shape(a), 2.5), P.full([2], P.shape(x)[2], 'int32')",
    "P.full_like(a, 3)",
    "P.arange(P.shape(x)[2]), P.arange(1, P.shape(x)[3], 2, 'float32'), P.arange(0, 1, 0.25)",
    "P.arange(t.max())",
    "P.linspace(0, 1, 5), P.linspace(-1, 1, P.shape(x)[2]), P.logspace(0, 1, 3), P.eye(3, 4)",
    "P.eye(P.shape(a)[0])",
    "P.to_tensor([[1, 2], [3, 4]]), P.to_tensor([True]), P.tril_indices(3, 3)",
    "P.triu_indices(3, 4, 1)",
    "P.shape(P.empty([P.shape(a)[0], 2])), P.shape(P.empty_like(a)), P.is_empty(a)",
    "P.rand([P.shape(a)[0], 2]) < 1, P.randn([2]) < 99, P.randint(3, 4, [2]), P.randperm(4).sum()",
    "P.standard_gamma(p) >= 0, P.binomial(i, p * 0), P.poisson(p * 0), P.static.Print(k)",
    "P.nn.clip.clip_by_norm(a, 1.0), P.incubate.softmax_mask_fuse(z, z[:, :1])",
    "P.bernoulli(p * 0), P.multinomial(F.one_hot(t, 4))",
    "F.one_hot(i, 5), F.embedding(i, W(4, 3)), F.embedding(i, W(4, 3), 1), F.sequence_mask(t, 5)",
    "F.sequence_mask(t), P.shard_index(t.unsqueeze(1), 4, 2, 1), F.label_smooth(p)",
]
IMAGES = [
    "F.conv2d(x, W(6, 4, 3, 3), W(6), 2, 1)",
    "F.conv2d(x, W(6, 2, 3, 2), None, 1, [1, 0, 2, 1], 2, 2)",
    "F.conv2d(x, W(4, 1, 3, 3), groups=4), F.conv2d(x, W(2, 4, 3, 3), None, 2, 'SAME', 2)",
    "F.conv2d(x.transpose([0, 2, 3, 1]), W(2, 4, 3, 3), W(2), padding='VALID', data_format='NHWC')",
    "F.conv1d(v, W(2, 4, 3), padding=1), F.conv3d(u, W(2, 4, 3, 3, 3), stride=2)",
    "F.conv2d_transpose(x, W(4, 3, 2, 2), W(3), 2)",
    "F.conv2d_transpose(x, W(4, 1, 3, 3), None, 2, 1, 1, groups=4)",
    "F.conv2d_transpose(x, W(4, 3, 3, 3), None, 2, 'SAME')",
    "F.conv1d_transpose(v, W(4, 2, 3), stride=2)",
    "F.conv3d_transpose(u, W(4, 2, 2, 2, 2), stride=2)",
    "F.conv2d_transpose(x[:, :, :4, :4], W(4, 3, 3, 3), stride=2, output_size=[10, 9])",
    "F.max_pool2d(x, 3, 2, 1), F.max_pool2d(x, 2, ceil_mode=True), F.max_pool2d(x, 3, 2, 'SAME')",
    "F.avg_pool2d(x, 3, 2, 1), F.avg_pool2d(x, 3, 2, 1, True, False), F.avg_pool2d(x, [3, 2])",
    "F.avg_pool2d(x, 3, 2, [0, 1, 2, 1], exclusive=False)",
    "F.avg_pool2d(x, 4, 2, 'SAME', exclusive=False)",
    "F.max_pool2d(x, 2, return_mask=True), F.adaptive_max_pool2d(x, 3, True), F.lp_pool2d(x, 2, 2)",
    "F.adaptive_avg_pool2d(x, 1), F.adaptive_avg_pool2d(x, [3, 5]), F.adaptive_avg_pool1d(v, 2)",
    "F.max_pool1d(v, 2), F.avg_pool3d(u, 2), F.max_pool3d(u, 2, return_mask=True)",
    "F.adaptive_avg_pool3d(u, 2)",
    "F.max_unpool2d(*F.max_pool2d(z, 2, return_mask=True), 2)",
    "F.max_unpool3d(*F.max_pool3d(z[:, None], 2, return_mask=True), 2)",
    *each(
        "F.interpolate(x, scale_factor=2, mode='{0}'), F.interpolate(x, [5, 7], mode='{0}'), "
        "F.interpolate(x, scale_factor=[1.5, 0.7], mode='{0}'), "
        "F.interpolate(x[:, :, ::2, ::3], P.shape(x)[2:], mode='{0}'), "
        "F.interpolate(x, [P.shape(x)[2] * 2, 5], mode='{0}')",
        "nearest bilinear bicubic",
    ),
    "F.interpolate(x, [5, 17], None, 'bilinear', True)",
    "F.interpolate(x, [5, 17], None, 'bilinear', False, 1)",
    "F.interpolate(v, [5], mode='linear', data_format='NCW')",
    "F.interpolate(u, scale_factor=2, mode='trilinear')",
    "F.interpolate(x, scale_factor=P.to_tensor([2.0, 3.0])), F.interpolate(u, [2, 3, 4])",
    *each(
        "F.pad(x, [1, 2, 0, 3], '{0}'), F.pad(v, [2, 1], '{0}')",
        "constant reflect replicate circular",
    ),
    "F.pad(a, [1, 0, 2, 1], value=3.0), F.pad(x, P.to_tensor([1, 0, 0, 2], 'int32'))",
    "F.pad(u, [1] * 6)",
    "F.pad(x, [0, P.shape(x)[3] % 5, 0, 1]), F.pad(x, [1, 2, 0, 1], data_format='NHWC')",
    "F.batch_norm(x, W(4), W(4).exp(), W(4), W(4)), F.batch_norm(a, W(6), W(6).exp(), None, None)",
    "F.layer_norm(a, 6, W(6), W(6)), F.layer_norm(x.transpose([0, 2, 3, 1]), [4])",
    "F.local_response_norm(z, 3)",
    "F.group_norm(x, 2, 1e-5, W(4), W(4)), F.instance_norm(x, weight=W(4), bias=W(4))",
    "F.instance_norm(v)",
    "F.pixel_shuffle(x, 2), F.pixel_unshuffle(z, 2), F.channel_shuffle(x, 2)",
    "F.unfold(x, 3, 2, 1), F.fold(z.flatten(2), [9, 9], 2), F.temporal_shift(x[:4], 2)",
    "F.grid_sample(x, y[:, :2].transpose([0, 2, 3, 1]))",
    "F.affine_grid(a.reshape([-1, 2, 3]), P.shape(x))",
    "F.grid_sample(x, y[:, :2].transpose([0, 2, 3, 1]), 'nearest', 'border', False)",
    "F.scaled_dot_product_attention(z, z, z, is_causal=True, training=False)",
    "F.cosine_similarity(a, b)",
]
LOSSES = [
    "F.cross_entropy(a, t), F.cross_entropy(a, F.softmax(b), soft_label=True), F.nll_loss(a, t)",
    *each(
        "F.{}(p, q)",
        "mse_loss l1_loss smooth_l1_loss kl_div binary_cross_entropy "
        "binary_cross_entropy_with_logits",
    ),
    "F.log_loss(p[:, :1], q[:, :1])",
]
BOXES = "P.concat([p[:, :2] * 4, q[:, :2] * 4 + 4], 1)"
COUNTS = "P.ones([P.shape(x)[0]], 'int32')"
DETECTION = [
    f"V.roi_align(x, {BOXES}, {COUNTS}, 2), V.roi_align(x, {BOXES}, {COUNTS}, 3, 0.5, 2, False)",
    f"V.roi_pool(x, {BOXES}, {COUNTS}, 2), V.psroi_pool(x, {BOXES}, {COUNTS}, 1)",
    f"V.nms({BOXES}, 0.5)",
    f"V.box_coder({BOXES}, [0.1, 0.1, 0.2, 0.2], {BOXES} + 1)",
    f"V.box_coder({BOXES}, p[:, :4], x[:2, :, 0, :4].transpose([1, 0, "
    "2])[:1].tile([P.shape(a)[0], 1, 1]), 'decode_center_size', False, 1)",
    "V.prior_box(x, y, [2.0], [4.0], [1.0, 2.0], flip=True, clip=True)",
    "V.yolo_box(P.concat([x, y, x, y], 1)[:, :, :8, :8], (i[:, :2] + 60).astype('int32'), [3, 4, "
    "5, 6], 3, 0.3, 8)",
    "V.deform_conv2d(x, y.tile([1, 2, 1, 1])[:, :, 1:, 1:], W(3, 4, 2, 2), mask=y[:, :, 1:, 1:])",
    f"V.matrix_nms({BOXES}.unsqueeze(0), p.T.unsqueeze(0), 0.3, 0.2, 10, 8, return_index=True)",
    f"V.distribute_fpn_proposals({BOXES} * 40, 2, 4, 3, 160, rois_num={COUNTS})",
    "V.generate_proposals(x[:, :1, :8, :8], y[:, :, :8, :8], p[:, :2] + 20, "
    "W(8, 8, 1, 4).abs().cumsum(-1) * 4, W(8, 8, 1, 4).abs(), 20, 5, return_rois_num=True)",
    *(
        f"P._C_ops.multiclass_nms3({given}, {limits})"
        for given in (
            f"P.stack([{BOXES}, {BOXES} / 2]), P.stack([p.T, q.T]), None",
            f"{BOXES}[:, None] + a[..., None], p, "
            "P.stack([P.shape(p)[0] - 1, P.numel(k) - 2]).astype('int32')",
        )
        for limits in (
            "0.3, 10, 8, 0.5, False, 1.0, -1",
            "0.2, 3, -1, 0.7, True, 0.9, 0",
            "0.99, 3, 3, 0.5, True, 1.0, 0",
        )
    ),
]
EXPRESSIONS = [*ELEMENTWISE, *REDUCTIONS, *PRODUCTS, *SHAPES, *IMAGES, *LOSSES, *DETECTION]

"""Expressions for PaddlePaddle 2 to export: those for Paddle 3, and operators that only it has."""

import ast

from interop.exported_expressions import BOXES, EXPRESSIONS, each

# O(type, inputs, outputs, **attributes) appends an operator that no function of 2.6.2 writes.
NMS = (
    f"dict(BBoxes={BOXES}.unsqueeze(0), Scores=p.T.unsqueeze(0)), 'Out{{}}', score_threshold=0.3, "
    "nms_top_k=10, keep_top_k=8, nms_threshold=0.5, normalized=False"
)
OLD = [
    *each(
        "O('elementwise_{0}', dict(X=x.exp(), Y=W(4)), axis=1), "
        "O('elementwise_{0}', dict(X=a[:, :4].exp(), Y=x), axis=0)",
        "add sub mul div max min pow",
    ),
    "O('elementwise_add', dict(X=a, Y=b), axis=0), P.round(P.arange(-5, 6) / 2.0 + 0 * a.sum())",
    "O('mul', dict(X=z, Y=W(64, 3)), x_num_col_dims=2), P.static.nn.fc(z, 3, 2)",
    "O('mul', dict(X=a, Y=W(2, 3, 5)), y_num_col_dims=2)",
    "O('fc', dict(Input=z, W=W(256, 3), Bias=W(3)), activation_type='relu')",
    "O('matmul', dict(X=x, Y=y), transpose_Y=True, alpha=0.5), O('matmul', dict(X=r, Y=r))",
    "O('reshape', dict(X=x), shape=[0, 2, -1]), O('transpose', dict(X=a), axis=[1, 0])",
    "O('reshape2', dict(X=x, Shape=P.shape(x).flip(0)), 'Out XShape', shape=[-1, 0, 0, 0])[0]",
    "O('flatten2', dict(X=x), 'Out XShape', axis=2)[0]",
    "O('expand', dict(X=a), expand_times=[2, 3]), O('fill_zeros_like', dict(X=a))",
    *each(
        "O('{0}_interp', dict(X=x), scale=1.5, interp_method='{0}', align_corners=False, "
        "align_mode=0), O('{0}_interp', dict(X=x), out_h=5, out_w=17, interp_method='{0}'), "
        "O('{0}_interp', dict(X=x, OutSize=P.shape(x)[2:] * 2), interp_method='{0}', "
        "align_corners=False)",
        "nearest bilinear",
    ),
    "O('lookup_table', dict(W=W(4, 3), Ids=i.unsqueeze(-1)), padding_idx=1)",
    "O('top_k', dict(X=a), 'Out Indices:int64', k=2), O('mean', dict(X=a))",
    "O('affine_channel', dict(X=x, Scale=W(4), Bias=W(4)), data_layout='NCHW')",
    "O('lrn', dict(X=x), 'Out MidOut', n=3, alpha=0.1)[0]",
    "O('norm', dict(X=x), 'Out Norm', axis=1)[0], O('pow', dict(X=p, FactorTensor=q[0, :1]))",
    "O('shuffle_channel', dict(X=x), group=2), O('reverse', dict(X=x), axis=[1, 3])",
    "O('dropout', dict(X=a), 'Out Mask:uint8', is_test=True, dropout_prob=0.25)[0]",
    "O('pool2d', dict(X=x), pooling_type='avg', ksize=[7, 7], global_pooling=True)",
    "O('reduce_sum', dict(X=x), dim=[1], reduce_all=True)",
    f"O('multiclass_nms', {NMS.format('')}), O('multiclass_nms2', {NMS.format(' Index:int32')})",
    f"O('multiclass_nms3', {NMS.format(' Index:int32 NmsRoisNum:int32')}, background_label=-1)",
    "P.static.nn.group_norm(x, 2), P.static.nn.prelu(z, 'element')",
    "P.static.nn.spectral_norm(W(4, 3, 2), 1, 2)",
    "P.scatter(z, P.to_tensor([1, 0]), z * 2), P.scatter(z, P.to_tensor([1, 1]), z, False)",
    "P.static.setitem(a + 0, slice(None, None, -1), b), a[2::-2, 1], a[-1, ::2], a[:, None, -1]",
    "P.static.setitem(a + 0, (None, 1, slice(4, 1, -2)), 2.0), P.static.setitem(i + 0, -1, 7)",
    "F.interpolate(u, scale_factor=2, mode='trilinear', data_format='NCDHW')",
    "F.pad(v, [2, 1], 'reflect', data_format='NCL'), F.pad(u, [1] * 6, data_format='NCDHW')",
    "P.sum(x, P.to_tensor([1, 2])), P.argmax(a, P.to_tensor([1])), P.tile(r, P.shape(a))",
    "P.shape(x)[2] < t.sum(), i.astype('int32') == j, P.shape(x)[3] * a, P.shape(x)[2] / 2",
    "P.static.nn.switch_case(t[:1], {0: lambda: a, 1: lambda: b * 2}, lambda: a - b)",
    "P.static.nn.while_loop(lambda n, w: n < t.sum(), lambda n, w: [n + 1, w * 0.5 + b], "
    "[t.min(), a + 0])",
    "L.lu(s, get_infos=True), L.lu_unpack(*L.lu(s)[:2]), L.lstsq(s, s * s)[0], L.matrix_rank(s)",
    "P.signal.stft(z.reshape([2, -1]), 8, 4).abs(), F.gumbel_softmax(a, hard=True).sum(1)",
    "F.gather_tree(i.reshape([-1, 2, 3]), j.reshape([-1, 2, 3]) % 3)",
]
# Expressions for Paddle 3 that hold one of these pieces are left out, for the reason given.
LEFT_OUT = {
    "2.6.2 lacks it": "gammaln|sinc|copysign|gammaincc|_shift(i|baddbmm|svdvals|slice_scatter|"
    "lp_pool2d|F.group_norm|_C_ops|atol=|standard_gamma|binomial|P.round(a, 1)",
    "it refuses these arguments": "P.scatter(a,|F.interpolate(u|F.pad(v|F.pad(u|P.eye(P.shape|"
    "P.to_tensor([-1])|i[:, :1], 2.0|[0, P.shape(x)[3] % 5",
    "it crashes or fails on its own export": "rrelu|nanmedian|psroi_pool|is_causal",
    "its backward slice to an end before the start misses the first element": "[-100, 100]",
}
PIECES = "|".join(LEFT_OUT.values()).split("|")


def parts(expressions):
    trees = [ast.parse(expression, mode="eval").body for expression in expressions]
    return [ast.unparse(part) for x in trees for part in (x.elts if type(x) is ast.Tuple else [x])]


SHARED = [part for part in parts(EXPRESSIONS) if not any(piece in part for piece in PIECES)]
LEGACY_EXPRESSIONS = [*SHARED, *parts(OLD)]

"""Paddle 2's operators in terms of Paddle 3's, or of `paddle._exported.operators.legacy`."""

from __future__ import annotations

from typing import Any, NamedTuple


class Rule(NamedTuple):
    name: str
    operands: list[list[str]]
    results: list[str]
    renamed: dict[str, str]
    defaults: dict[str, Any]


RULES: dict[str, Rule] = {}


def _rule(
    names: str, operands: str = "X", results: str = "Out", renamed: str = "", /, **defaults: Any
) -> None:
    """Attributes are handed on as they are. An arrow, in `names` and `renamed`, reads old>new.

    operands: for each, its sources in order of precedence, as in `Shape/ShapeList*/@shape`. A star
        takes a slot as a list, `@` takes an attribute, and a last source `-` makes it optional.
    results: slots, perhaps with a star, or `-` for a result that Paddle 2 lacks.
    defaults: for attributes that a program may leave out.
    """
    sources = [operand.split("/") for operand in operands.split()]
    new_names = {old: new for old, _, new in (pair.partition(">") for pair in renamed.split())}
    for old, _, new in (name.partition(">") for name in names.split()):
        RULES[old] = Rule(new or old, sources, results.split(), new_names, defaults)


# Arithmetic and activations
_rule(
    "abs acos acosh angle asin asinh atan atanh bitwise_not ceil conj cos cosh digamma erf erfinv "
    "exp expm1 floor imag lgamma log log10 log1p log2 logical_not real reciprocal rsqrt sign sin "
    "sinh sqrt square tan tanh trunc isfinite_v2>isfinite isinf_v2>isinf isnan_v2>isnan "
    "round>round_half_away as_complex as_real stanh logit relu relu6 sigmoid silu swish softsign "
    "celu elu selu mish logsigmoid tanh_shrink thresholded_relu hard_swish>hardswish "
    "hard_shrink>hardshrink hard_sigmoid>hardsigmoid brelu>hardtanh log_softmax rrelu share_data"
)
_rule(
    "elementwise_add>add elementwise_sub>subtract elementwise_mul>multiply elementwise_div>divide "
    "elementwise_floordiv>floor_divide elementwise_mod>remainder elementwise_pow "
    "elementwise_max>maximum elementwise_min>minimum elementwise_fmax>fmax elementwise_fmin>fmin "
    "elementwise_heaviside>heaviside equal not_equal less_than less_equal greater_than "
    "greater_equal equal_all logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor "
    "complex elementwise_at_axis",
    "X Y",
)
_rule("i0 i0e i1 i1e polygamma", "x", "out")
_rule("nextafter", "x y", "out")
_rule("atan2", "X1 X2")
_rule("gelu", approximate=False)
_rule("softmax", axis=-1)
_rule("maxout", axis=1)
_rule("softplus", beta=1.0, threshold=20.0)
_rule("softshrink", "X", "Out", "lambda>threshold")
_rule("leaky_relu", "X", "Out", "alpha>negative_slope")
_rule("prelu", "X Alpha", data_format="NCHW")
_rule("cast", "X", "Out", "out_dtype>dtype")
_rule("increment", "X", "Out", "step>value")
_rule("pow", "X", "Out", "factor>y")
_rule("scale", "X ScaleTensor/@scale")
_rule("clip", "X Min/@min Max/@max")
_rule("isclose allclose", "Input Other Rtol/@rtol Atol/@atol")
_rule("where", "Condition X Y")
_rule("lerp", "X Y Weight")
_rule("sum>add_n", "X*")

# Reductions, scans and searches
_rule(
    "reduce_sum>sum reduce_mean>mean reduce_max>max reduce_min>min reduce_prod>prod",
    "X @dim",
    "Out",
    "keep_dim>keepdim out_dtype>dtype",
    dtype=None,
)
_rule(
    "reduce_all>all reduce_any>any reduce_amax>amax reduce_amin>amin",
    "X",
    "Out",
    "dim>axis keep_dim>keepdim",
)
_rule("frobenius_norm", "X @dim")
_rule("mean>mean_all logsumexp logcumsumexp cumprod nanmedian renorm squared_l2_norm")
_rule("p_norm", asvector=False)
_rule("arg_max>argmax arg_min>argmin", "X @axis", flatten=False, keepdims=False, dtype=3)
_rule("cumsum", "X @axis", flatten=False, exclusive=False, reverse=False)
_rule("cummax cummin", "x", "out indices")
_rule("argsort kthvalue mode", "X", "Out Indices", descending=False)
_rule("top_k>topk top_k_v2>topk", "X K/@k", "Out Indices", axis=-1, largest=True, sorted=True)
_rule("unique", "X", "Out Indices Index Counts")
_rule("unique_consecutive", "X", "Out Index Counts")
_rule("bincount", "X Weights/- @minlength")
_rule("histogram", "X Weight/-")
_rule("searchsorted", "SortedSequence Values")
_rule("where_index>nonzero", "Condition")

# Products and linear algebra
_rule("matmul_v2>matmul", "X Y", "Out", "trans_x>transpose_x trans_y>transpose_y")
_rule("matmul>scaled_matmul mul bmm dot kron dist solve cholesky_solve triangular_solve", "X Y")
_rule("fc", "Input W Bias/-")
_rule("mv", "X Vec")
_rule("addmm", "Input X Y", "Out", "Alpha>alpha Beta>beta")
_rule("cross", "X Y", "Out", "dim>axis")
_rule("einsum", "Operands*")
_rule("multi_dot", "X*")
_rule("bilinear_tensor_product>bilinear", "X Y Weight Bias/-")
_rule("determinant>det slogdeterminant>slogdet trace diagonal diag_embed", "Input")
_rule("inverse", "Input", "Output")
_rule("cholesky matrix_power eigvals fft_c2c fft_r2c fft_c2r frame overlap_add")
_rule("eig eigh", "X", "Eigenvalues Eigenvectors")
_rule("eigvalsh", "X", "Eigenvalues", "UPLO>uplo")
_rule("svd", "X", "U S VH")
_rule("qr", "X", "Q R")
_rule("lu>lu_v2", "X", "Out Pivots Infos", "pivots>pivot")
_rule("lu_unpack", "X Pivots", "Pmat L U")
_rule("lstsq", "X Y @rcond", "Solution Residuals Rank SingularValues")
_rule("matrix_rank>matrix_rank_v2", "X TolTensor/-")
_rule("stft", "X Window")

# Shapes
_rule("shape size>numel", "Input")
_rule("reshape reshape2>reshape", "X ShapeTensor*/Shape/@shape")
_rule("transpose transpose2>transpose", "X", "Out", "axis>perm")
_rule("squeeze squeeze2>squeeze", "X @axes")
_rule("unsqueeze unsqueeze2>unsqueeze", "X AxesTensorList*/AxesTensor/@axes")
_rule("flatten_contiguous_range>flatten flatten>flatten_to_matrix flatten2>flatten_to_matrix")
_rule("flip reverse tril triu diag_v2>diag is_empty")
_rule("concat", "X* AxisTensor/@axis")
_rule("stack", "X*", "Y")
_rule("split", "X SectionsTensorList*/@sections AxisTensor/@axis", "Out*")
_rule("split_with_num", "X AxisTensor/@axis", "Out*")
_rule("unbind", "X", "Out*")
_rule("unstack", "X", "Y*")
_rule("tile", "X RepeatTimes/repeat_times_tensor*/@repeat_times")
_rule("expand>tile", "X ExpandTimes/expand_times_tensor*/@expand_times")
_rule("expand_v2>expand", "X Shape/expand_shapes_tensor*/@shape")
_rule("expand_as_v2>expand_as", "X Y/target_tensor/-", target_shape=[])
_rule("broadcast_tensors meshgrid", "X*", "Out*")
_rule("roll", "X ShiftsTensor/@shifts")
_rule("crop_tensor>crop", "X ShapeTensor*/Shape/@shape OffsetsTensor*/Offsets/@offsets")
_rule("repeat_interleave", "X", "Out", "Repeats>repeats dim>axis")
_rule("repeat_interleave_with_tensor_index", "X RepeatsTensor", "Out", "dim>axis")
_rule("pad", "X @pad_value")
_rule("pad2d", "X Paddings/@paddings")
_rule("pad3d", "X Paddings/@paddings", "Out", "value>pad_value")

# Indexing
_BOUNDS = "StartsTensor/StartsTensorList*/@starts EndsTensor/EndsTensorList*/@ends"
_rule("slice slice_array>array_part", f"Input {_BOUNDS}")
_rule("slice_array_dense>array_item", f"Input {_BOUNDS}")
_rule(
    "strided_slice>decreasing_slice", f"Input {_BOUNDS} StridesTensor/StridesTensorList*/@strides"
)
_rule("set_value", f"Input {_BOUNDS} StepsTensorList*/@steps", decrease_axes=[], none_axes=[])
_rule(
    "set_value_with_tensor",
    f"Input ValueTensor {_BOUNDS} StepsTensorList*/@steps",
    decrease_axes=[],
    none_axes=[],
)
_rule("gather", "X Index Axis/@axis/-")
_rule("gather_nd index_sample", "X Index")
_rule("index_select", "X Index", "Out", "dim>axis")
_rule("index_add", "X Index AddValue")
_rule("index_put", "x indices* value", "out")
_rule("masked_select", "X Mask", "Y")
_rule("multiplex", "X* Ids")
_rule("scatter", "X Ids Updates")
_rule("scatter_nd_add", "X Index Updates")
_rule("take_along_axis", "Input Index", "Result", "Axis>axis")
_rule(
    "put_along_axis",
    "Input Index Value",
    "Result",
    "Axis>axis Reduce>reduce Include_self>include_self",
)
_rule("fill_diagonal_tensor", "X Y")
_rule("gather_tree", "Ids Parents")

# Arrays of tensors
_rule("write_to_array>array_write_", "Array X I")
_rule("read_from_array>array_read", "X I")
_rule("lod_array_length>array_length")
_rule("tensor_array_to_tensor>array_to_tensor", "X", "Out OutIndex", use_stack=False)

# Constants and random numbers
_SHAPE = "ShapeTensor/ShapeTensorList*/@shape"
_rule("full assign_value", "")
_rule("fill_constant>full_with_tensor", f"ValueTensor/@value {_SHAPE}")
_rule("fill_any_like>full_like fill_zeros_like>full_like", "X @value", value=0)
_rule("fill_any>fill", "X @value")
_rule("fill_constant_batch_size_like>full_batch_size_like", "Input")
_rule("empty randint gaussian_random>gaussian", _SHAPE, seed=0)
_rule("uniform_random>uniform", f"{_SHAPE} @min @max", seed=0)
_rule("randperm", "")
_rule("bernoulli poisson shard_index")
_rule("multinomial", "X @num_samples")
_rule("range>arange", "Start End Step")
_rule("linspace", "Start Stop Num")
_rule("logspace", "Start Stop Num Base")
_rule("eye", "@num_rows @num_columns")
_rule("tril_indices triu_indices", "", "out")
_rule("one_hot_v2>one_hot", "X depth_tensor/@depth")
_rule("sequence_mask", "X MaxLenTensor/@maxlen", "Y")

# Layers
_rule("conv2d depthwise_conv2d conv3d", "Input Filter", "Output")
_rule(
    "conv2d_transpose depthwise_conv2d_transpose conv3d_transpose",
    "Input Filter @output_size/-",
    "Output",
)
_rule("pool2d pool3d", "X @ksize")
_rule("max_pool2d_with_index max_pool3d_with_index", "X", "Out Mask", "ksize>kernel_size")
_rule("unpool unpool3d", "X Indices @output_size")
_rule(
    "batch_norm sync_batch_norm>batch_norm",
    "X Mean Variance Scale/- Bias/-",
    "Y",
    "data_layout>data_format",
)
_rule(
    "layer_norm group_norm instance_norm",
    "X Scale/- Bias/-",
    "Y",
    "data_layout>data_format",
    data_format="NCHW",
)
_rule("affine_channel", "X Scale Bias")
_rule("spectral_norm", "Weight U V")
_rule("lrn norm>l2_normalize")
_rule(
    "dropout",
    "X Seed/- @dropout_prob",
    "Out",
    "dropout_implementation>mode",
    mode="downgrade_in_infer",
)
_rule("lookup_table_v2>embedding lookup_table", "Ids W")
_rule("label_smooth", "X PriorDist/-")
_rule("rnn", "Input PreState* WeightList* SequenceLength/-", "Out - State*")
_rule("fused_softmax_mask_upper_triangle>causal_softmax")
_rule("gumbel_softmax clip_by_norm")
_rule("fused_softmax_mask", "X Mask")

# Images
for _method in ("nearest", "linear", "bilinear", "bicubic", "trilinear"):
    _rule(
        f"{_method}_interp_v2>{_method}_interp {_method}_interp>interp_v1",
        "X OutSize/- SizeTensor*/- Scale/-",
        "Out",
        "data_layout>data_format",
        interp_method=_method,
    )
_rule("grid_sampler>grid_sample", "X Grid", "Output")
_rule("affine_grid", "Theta OutputShape/@output_shape", "Output", align_corners=True)
_rule("pixel_shuffle pixel_unshuffle channel_shuffle temporal_shift", data_format="NCHW")
_rule("shuffle_channel>channel_shuffle", "X", "Out", "group>groups", data_format="NCHW")
_rule("unfold fold", "X", "Y")

# Detection
_rule("roi_align roi_pool psroi_pool", "X ROIs RoisNum/-", aligned=False)
_rule("nms", "Boxes", "KeepBoxesIdxs", "iou_threshold>threshold")
_rule(
    "multiclass_nms>multiclass_nms3 multiclass_nms2>multiclass_nms3 multiclass_nms3",
    "BBoxes Scores RoisNum/-",
    "Out Index NmsRoisNum",
)
_rule("matrix_nms", "BBoxes Scores", "Out Index RoisNum")
_rule("box_coder", "PriorBox PriorBoxVar/- TargetBox", "OutputBox")
_rule("prior_box", "Input Image", "Boxes Variances")
_rule("yolo_box", "X ImgSize", "Boxes Scores", scale_x_y=1.0, iou_aware=False, iou_aware_factor=0.5)
_rule(
    "generate_proposals_v2>generate_proposals",
    "Scores BboxDeltas ImShape Anchors Variances",
    "RpnRois RpnRoiProbs RpnRoisNum",
    "pre_nms_topN>pre_nms_top_n post_nms_topN>post_nms_top_n",
    pixel_offset=True,
)
_rule(
    "distribute_fpn_proposals",
    "FpnRois RoisNum/-",
    "MultiFpnRois* MultiLevelRoIsNum* RestoreIndex",
    pixel_offset=True,
)
_rule("deformable_conv deformable_conv_v1>deformable_conv", "Input Offset Filter Mask/-", "Output")

# Effects
_rule("print", "In")
_rule("assert", "Cond Data*/-", "")

# Losses
_rule(
    "softmax_with_cross_entropy>cross_entropy_with_softmax",
    "Logits Label",
    "Softmax Loss",
    use_softmax=True,
)
_rule("bce_loss", "X Label")
_rule("sigmoid_cross_entropy_with_logits", "X Label pos_weight/-")
_rule("nll_loss", "X Label Weight/-")
_rule("huber_loss", "X Y")
_rule("kldiv_loss", "X Target", "Loss", log_target=False)
_rule("log_loss", "Predicted Labels", "Loss")

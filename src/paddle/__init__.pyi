# Written by scripts/write_stubs.py; do not edit.

import builtins
from oarlock.core.dtypes import DType as _dtype
from oarlock.core.tensor import Tensor as Tensor
from paddle import autograd as autograd, base as base, cuda as cuda, decomposition as decomposition, device as device, fft as fft, framework as framework, incubate as incubate, jit as jit, linalg as linalg, nn as nn, optimizer as optimizer, pir as pir, pir_utils as pir_utils, profiler as profiler, regularizer as regularizer, signal as signal, sparse as sparse, static as static, sysconfig as sysconfig, tensor as tensor, utils as utils, version as version, vision as vision
from paddle.autograd.backward_mode import grad as grad
from paddle.autograd.grad_mode import enable_grad as enable_grad, is_grad_enabled as is_grad_enabled, no_grad as no_grad, set_grad_enabled as set_grad_enabled
from paddle.base import core as core
from paddle.base.data_feeder import check_shape as check_shape
from paddle.batch import batch as batch
from paddle.device import device_guard as device_guard, get_default_device as get_default_device, get_device as get_device, get_device_module as get_device_module, set_default_device as set_default_device, set_device as set_device
from paddle.device.build import get_cudnn_version as get_cudnn_version, is_compiled_with_cinn as is_compiled_with_cinn, is_compiled_with_cuda as is_compiled_with_cuda, is_compiled_with_custom_device as is_compiled_with_custom_device, is_compiled_with_distribute as is_compiled_with_distribute, is_compiled_with_ipu as is_compiled_with_ipu, is_compiled_with_rocm as is_compiled_with_rocm, is_compiled_with_xpu as is_compiled_with_xpu
from paddle.device.places import CPUPlace as CPUPlace, CUDAPinnedPlace as CUDAPinnedPlace, CUDAPlace as CUDAPlace, CustomPlace as CustomPlace, IPUPlace as IPUPlace, XPUPinnedPlace as XPUPinnedPlace, XPUPlace as XPUPlace
from paddle.device.streams import Event as Event, Stream as Stream
from paddle.framework.dtype import finfo as finfo, iinfo as iinfo
from paddle.framework.flags import get_flags as get_flags, set_flags as set_flags
from paddle.framework.framework import disable_signal_handler as disable_signal_handler, disable_static as disable_static, enable_static as enable_static, get_default_dtype as get_default_dtype, in_dynamic_mode as in_dynamic_mode, set_default_dtype as set_default_dtype
from paddle.nn.parameter import ParamAttr as ParamAttr, create_parameter as create_parameter
from paddle.pir_utils import IrGuard as IrGuard
from paddle.tensor._methods.facts import Size as Size
from paddle.tensor.attribute import imag as imag, is_complex as is_complex, is_empty as is_empty, is_floating_point as is_floating_point, is_integer as is_integer, is_tensor as is_tensor, numel as numel, rank as rank, real as real, shape as shape
from paddle.tensor.creation.complex_numbers import complex as complex, polar as polar
from paddle.tensor.creation.conversion import BFloat16Tensor as BFloat16Tensor, BoolTensor as BoolTensor, ByteTensor as ByteTensor, CharTensor as CharTensor, DoubleTensor as DoubleTensor, FloatTensor as FloatTensor, HalfTensor as HalfTensor, IntTensor as IntTensor, LongTensor as LongTensor, ShortTensor as ShortTensor, as_tensor as as_tensor, asarray as asarray, assign as assign, clone as clone, from_numpy as from_numpy, to_tensor as to_tensor
from paddle.tensor.creation.filled import create_tensor as create_tensor, empty as empty, empty_like as empty_like, fill_constant as fill_constant, full as full, full_like as full_like, ones as ones, ones_like as ones_like, zeros as zeros, zeros_like as zeros_like
from paddle.tensor.creation.matrices import diag as diag, diag_embed as diag_embed, diagflat as diagflat, eye as eye, meshgrid as meshgrid, tril as tril, tril_ as tril_, tril_indices as tril_indices, triu as triu, triu_ as triu_, triu_indices as triu_indices, vander as vander
from paddle.tensor.creation.ranges import arange as arange, linspace as linspace, logspace as logspace, range as range
from paddle.tensor.creation.storage import MmapStorage as MmapStorage
from paddle.tensor.creation.windows import bartlett_window as bartlett_window, blackman_window as blackman_window, hamming_window as hamming_window, hann_window as hann_window, kaiser_window as kaiser_window
from paddle.tensor.einsum import einsum as einsum, tensordot as tensordot
from paddle.tensor.linalg.distances import cdist as cdist, pdist as pdist
from paddle.tensor.linalg.factorisations import cholesky as cholesky, eigvalsh as eigvalsh
from paddle.tensor.linalg.norms import dist as dist, norm as norm, renorm as renorm, renorm_ as renorm_
from paddle.tensor.linalg.products import addmm as addmm, addmm_ as addmm_, baddbmm as baddbmm, baddbmm_ as baddbmm_, bmm as bmm, cross as cross, dot as dot, ger as ger, inner as inner, kron as kron, matmul as matmul, matrix_transpose as matrix_transpose, mm as mm, mv as mv, outer as outer, trace as trace, vecdot as vecdot
from paddle.tensor.linalg.solvers import inverse as inverse
from paddle.tensor.logic import allclose as allclose, bitwise_and as bitwise_and, bitwise_and_ as bitwise_and_, bitwise_invert as bitwise_invert, bitwise_invert_ as bitwise_invert_, bitwise_not as bitwise_not, bitwise_not_ as bitwise_not_, bitwise_or as bitwise_or, bitwise_or_ as bitwise_or_, bitwise_xor as bitwise_xor, bitwise_xor_ as bitwise_xor_, eq as eq, equal as equal, equal_ as equal_, equal_all as equal_all, ge as ge, greater as greater, greater_equal as greater_equal, greater_equal_ as greater_equal_, greater_than as greater_than, greater_than_ as greater_than_, gt as gt, isclose as isclose, le as le, less as less, less_ as less_, less_equal as less_equal, less_equal_ as less_equal_, less_than as less_than, less_than_ as less_than_, logical_and as logical_and, logical_and_ as logical_and_, logical_not as logical_not, logical_not_ as logical_not_, logical_or as logical_or, logical_or_ as logical_or_, logical_xor as logical_xor, logical_xor_ as logical_xor_, lt as lt, ne as ne, not_equal as not_equal, not_equal_ as not_equal_
from paddle.tensor.manipulation import tolist as tolist
from paddle.tensor.manipulation.assembly import atleast_1d as atleast_1d, atleast_2d as atleast_2d, atleast_3d as atleast_3d, block_diag as block_diag, broadcast_tensors as broadcast_tensors, cartesian_prod as cartesian_prod, column_stack as column_stack, combinations as combinations, dsplit as dsplit, dstack as dstack, hsplit as hsplit, hstack as hstack, row_stack as row_stack, tensor_split as tensor_split, vsplit as vsplit, vstack as vstack
from paddle.tensor.manipulation.gather import gather as gather, gather_nd as gather_nd, index_sample as index_sample, index_select as index_select, masked_select as masked_select, multiplex as multiplex, shard_index as shard_index, take as take, take_along_axis as take_along_axis, take_along_dim as take_along_dim
from paddle.tensor.manipulation.joining import cat as cat, chunk as chunk, concat as concat, concatenate as concatenate, repeat as repeat, repeat_interleave as repeat_interleave, roll as roll, split as split, split_with_sizes as split_with_sizes, stack as stack, tile as tile, unbind as unbind, unstack as unstack
from paddle.tensor.manipulation.put_along import put_along_axis as put_along_axis, put_along_axis_ as put_along_axis_, scatter_add as scatter_add, scatter_add_ as scatter_add_, scatter_reduce as scatter_reduce
from paddle.tensor.manipulation.regions import crop as crop, diagonal_scatter as diagonal_scatter, narrow as narrow, select_scatter as select_scatter, slice_scatter as slice_scatter
from paddle.tensor.manipulation.scatter import index_add as index_add, index_add_ as index_add_, index_fill as index_fill, index_fill_ as index_fill_, index_put as index_put, index_put_ as index_put_, masked_fill as masked_fill, masked_fill_ as masked_fill_, masked_scatter as masked_scatter, masked_scatter_ as masked_scatter_, scatter as scatter, scatter_ as scatter_, scatter_nd as scatter_nd, scatter_nd_add as scatter_nd_add
from paddle.tensor.manipulation.shapes import broadcast_to as broadcast_to, cast as cast, cast_ as cast_, diagonal as diagonal, expand as expand, expand_as as expand_as, flatten as flatten, flatten_ as flatten_, flip as flip, moveaxis as moveaxis, permute as permute, ravel as ravel, reshape as reshape, reshape_ as reshape_, reverse as reverse, rot90 as rot90, slice as slice, squeeze as squeeze, squeeze_ as squeeze_, strided_slice as strided_slice, swapaxes as swapaxes, swapdims as swapdims, t as t, t_ as t_, transpose as transpose, transpose_ as transpose_, unflatten as unflatten, unsqueeze as unsqueeze, unsqueeze_ as unsqueeze_
from paddle.tensor.manipulation.strided import as_complex as as_complex, as_real as as_real, as_strided as as_strided, resize_ as resize_, set_ as set_, unfold as unfold, view as view, view_as as view_as, view_as_complex as view_as_complex, view_as_real as view_as_real
from paddle.tensor.math.binary import add as add, add_ as add_, add_n as add_n, atan2 as atan2, broadcast_shape as broadcast_shape, broadcast_shapes as broadcast_shapes, div as div, div_ as div_, divide as divide, divide_ as divide_, floor_divide as floor_divide, floor_divide_ as floor_divide_, floor_mod as floor_mod, floor_mod_ as floor_mod_, fmax as fmax, fmin as fmin, heaviside as heaviside, hypot as hypot, hypot_ as hypot_, lerp as lerp, lerp_ as lerp_, logaddexp as logaddexp, maximum as maximum, minimum as minimum, mod as mod, mod_ as mod_, mul as mul, mul_ as mul_, multiply as multiply, multiply_ as multiply_, pow as pow, pow_ as pow_, remainder as remainder, remainder_ as remainder_, sub as sub, sub_ as sub_, subtract as subtract, subtract_ as subtract_, true_divide as true_divide
from paddle.tensor.math.floats import copysign as copysign, copysign_ as copysign_, frexp as frexp, isneginf as isneginf, isposinf as isposinf, isreal as isreal, ldexp as ldexp, ldexp_ as ldexp_, nan_to_num as nan_to_num, nan_to_num_ as nan_to_num_, nextafter as nextafter, signbit as signbit
from paddle.tensor.math.integers import bitwise_left_shift as bitwise_left_shift, bitwise_left_shift_ as bitwise_left_shift_, bitwise_right_shift as bitwise_right_shift, bitwise_right_shift_ as bitwise_right_shift_, gcd as gcd, gcd_ as gcd_, lcm as lcm, lcm_ as lcm_
from paddle.tensor.math.reduction.calculus import cumulative_trapezoid as cumulative_trapezoid, diff as diff, trapezoid as trapezoid
from paddle.tensor.math.reduction.folds import all as all, amax as amax, amin as amin, any as any, count_nonzero as count_nonzero, isin as isin, logsumexp as logsumexp, max as max, min as min, nanmean as nanmean, nansum as nansum, reduce_as as reduce_as, sum as sum
from paddle.tensor.math.scan import cummax as cummax, cummin as cummin, cumprod as cumprod, cumprod_ as cumprod_, cumsum as cumsum, cumsum_ as cumsum_, logcumsumexp as logcumsumexp, prod as prod
from paddle.tensor.math.special import digamma as digamma, digamma_ as digamma_, erfinv as erfinv, erfinv_ as erfinv_, gammainc as gammainc, gammainc_ as gammainc_, gammaincc as gammaincc, gammaincc_ as gammaincc_, gammaln as gammaln, gammaln_ as gammaln_, i0 as i0, i0_ as i0_, i0e as i0e, i1 as i1, i1e as i1e, lgamma as lgamma, lgamma_ as lgamma_, logit as logit, logit_ as logit_, multigammaln as multigammaln, multigammaln_ as multigammaln_, polygamma as polygamma, polygamma_ as polygamma_, sinc as sinc, sinc_ as sinc_
from paddle.tensor.math.unary import abs as abs, abs_ as abs_, acos as acos, acos_ as acos_, acosh as acosh, acosh_ as acosh_, angle as angle, asin as asin, asin_ as asin_, asinh as asinh, asinh_ as asinh_, atan as atan, atan_ as atan_, atanh as atanh, atanh_ as atanh_, ceil as ceil, ceil_ as ceil_, clamp as clamp, clamp_ as clamp_, clip as clip, clip_ as clip_, conj as conj, cos as cos, cos_ as cos_, cosh as cosh, cosh_ as cosh_, deg2rad as deg2rad, erf as erf, erf_ as erf_, exp as exp, exp_ as exp_, expm1 as expm1, expm1_ as expm1_, floor as floor, floor_ as floor_, frac as frac, frac_ as frac_, increment as increment, isfinite as isfinite, isinf as isinf, isnan as isnan, log as log, log10 as log10, log10_ as log10_, log1p as log1p, log1p_ as log1p_, log2 as log2, log2_ as log2_, log_ as log_, neg as neg, neg_ as neg_, negative as negative, positive as positive, rad2deg as rad2deg, reciprocal as reciprocal, reciprocal_ as reciprocal_, round as round, round_ as round_, rsqrt as rsqrt, rsqrt_ as rsqrt_, scale as scale, scale_ as scale_, sgn as sgn, sigmoid as sigmoid, sigmoid_ as sigmoid_, sign as sign, sin as sin, sin_ as sin_, sinh as sinh, sinh_ as sinh_, sqrt as sqrt, sqrt_ as sqrt_, square as square, square_ as square_, stanh as stanh, tan as tan, tan_ as tan_, tanh as tanh, tanh_ as tanh_, trunc as trunc, trunc_ as trunc_
from paddle.tensor.random.choices import bernoulli as bernoulli, bernoulli_ as bernoulli_, multinomial as multinomial, randperm as randperm
from paddle.tensor.random.continuous import gaussian as gaussian, gaussian_ as gaussian_, log_normal as log_normal, log_normal_ as log_normal_, normal as normal, normal_ as normal_, rand as rand, rand_like as rand_like, randn as randn, randn_like as randn_like, standard_normal as standard_normal, uniform as uniform, uniform_ as uniform_
from paddle.tensor.random.integers import randint as randint, randint_like as randint_like, random_ as random_
from paddle.tensor.random.quantiles import cauchy_ as cauchy_, exponential_ as exponential_, geometric_ as geometric_
from paddle.tensor.random.rejection import binomial as binomial, poisson as poisson, standard_gamma as standard_gamma
from paddle.tensor.random_state import Generator as Generator, get_cuda_rng_state as get_cuda_rng_state, get_rng_state as get_rng_state, manual_seed as manual_seed, seed as seed, set_cuda_rng_state as set_cuda_rng_state, set_rng_state as set_rng_state
from paddle.tensor.search.distinct import unique as unique, unique_consecutive as unique_consecutive
from paddle.tensor.search.lookup import argwhere as argwhere, bucketize as bucketize, nonzero as nonzero, searchsorted as searchsorted, where as where, where_ as where_
from paddle.tensor.search.order import argmax as argmax, argmin as argmin, argsort as argsort, kthvalue as kthvalue, mode as mode, msort as msort, sort as sort, topk as topk
from paddle.tensor.stat.histograms import bincount as bincount, histogram as histogram, histogram_bin_edges as histogram_bin_edges, histogramdd as histogramdd
from paddle.tensor.stat.moments import mean as mean, std as std, var as var
from paddle.tensor.stat.quantiles import median as median, nanmedian as nanmedian, nanquantile as nanquantile, quantile as quantile
from paddle.tensor.to_string import set_printoptions as set_printoptions
from paddle.utils.dlpack import from_dlpack as from_dlpack, to_dlpack as to_dlpack

__version__: builtins.str
bfloat16: dtype
bool: dtype
cdouble: dtype
cfloat: dtype
complex128: dtype
complex64: dtype
double: dtype
dtype = _dtype
e: builtins.float
float: dtype
float16: dtype
float32: dtype
float64: dtype
float8_e4m3fn: dtype
float8_e5m2: dtype
half: dtype
inf: builtins.float
int: dtype
int16: dtype
int32: dtype
int64: dtype
int8: dtype
long: dtype
nan: builtins.float
newaxis: None
pi: builtins.float
pstring: dtype
raw: dtype
short: dtype
uint16: dtype
uint32: dtype
uint64: dtype
uint8: dtype

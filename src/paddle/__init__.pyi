# Written by scripts/write_stubs.py; do not edit.

import builtins
from collections.abc import Sequence
from oarlock.core.dtypes import DType
from oarlock.core.tensor import Tensor as Tensor
from paddle._arguments import AxesLike
from paddle._arguments import DTypeLike
from paddle._arguments import IntLike
from paddle._arguments import ShapeLike
from paddle.tensor.random_state import Generator as _Generator
from typing import Any

from paddle import amp as amp
from paddle import autograd as autograd
from paddle import base as base
from paddle import callbacks as callbacks
from paddle import compat as compat
from paddle import cuda as cuda
from paddle import decomposition as decomposition
from paddle import device as device
from paddle import distributed as distributed
from paddle import distribution as distribution
from paddle import fft as fft
from paddle import framework as framework
from paddle import hapi as hapi
from paddle import incubate as incubate
from paddle import inference as inference
from paddle import io as io
from paddle import jit as jit
from paddle import linalg as linalg
from paddle import metric as metric
from paddle import nn as nn
from paddle import onnx as onnx
from paddle import optimizer as optimizer
from paddle import pir as pir
from paddle import pir_utils as pir_utils
from paddle import profiler as profiler
from paddle import regularizer as regularizer
from paddle import signal as signal
from paddle import sparse as sparse
from paddle import static as static
from paddle import sysconfig as sysconfig
from paddle import tensor as tensor
from paddle import utils as utils
from paddle import version as version
from paddle import vision as vision
from paddle.amp.auto_cast import autocast as autocast
from paddle.amp.auto_cast import get_autocast_dtype as get_autocast_dtype
from paddle.amp.auto_cast import is_autocast_enabled as is_autocast_enabled
from paddle.autograd.backward_mode import grad as grad
from paddle.autograd.grad_mode import enable_grad as enable_grad
from paddle.autograd.grad_mode import is_grad_enabled as is_grad_enabled
from paddle.autograd.grad_mode import no_grad as no_grad
from paddle.autograd.grad_mode import set_grad_enabled as set_grad_enabled
from paddle.base import core as core
from paddle.base.data_feeder import check_shape as check_shape
from paddle.batch import batch as batch
from paddle.device import device_guard as device_guard
from paddle.device import get_default_device as get_default_device
from paddle.device import get_device as get_device
from paddle.device import get_device_module as get_device_module
from paddle.device import set_default_device as set_default_device
from paddle.device import set_device as set_device
from paddle.device.build import get_cudnn_version as get_cudnn_version
from paddle.device.build import is_compiled_with_cuda as is_compiled_with_cuda
from paddle.device.build import is_compiled_with_custom_device as is_compiled_with_custom_device
from paddle.device.places import CPUPlace as CPUPlace
from paddle.device.places import CUDAPinnedPlace as CUDAPinnedPlace
from paddle.device.places import CUDAPlace as CUDAPlace
from paddle.device.places import CustomPlace as CustomPlace
from paddle.device.places import IPUPlace as IPUPlace
from paddle.device.places import XPUPinnedPlace as XPUPinnedPlace
from paddle.device.places import XPUPlace as XPUPlace
from paddle.device.streams import Event as Event
from paddle.device.streams import Stream as Stream
from paddle.distributed.parallel import DataParallel as DataParallel
from paddle.framework.dtype import finfo as finfo
from paddle.framework.dtype import iinfo as iinfo
from paddle.framework.flags import get_flags as get_flags
from paddle.framework.flags import set_flags as set_flags
from paddle.framework.framework import disable_signal_handler as disable_signal_handler
from paddle.framework.framework import disable_static as disable_static
from paddle.framework.framework import enable_static as enable_static
from paddle.framework.framework import get_default_dtype as get_default_dtype
from paddle.framework.framework import in_dynamic_mode as in_dynamic_mode
from paddle.framework.framework import set_default_dtype as set_default_dtype
from paddle.framework.io import async_save as async_save
from paddle.framework.io import clear_async_save_task_queue as clear_async_save_task_queue
from paddle.framework.io import load as load
from paddle.framework.io import save as save
from paddle.hapi.dynamic_flops import flops as flops
from paddle.hapi.model import Model as Model
from paddle.hapi.model_summary import summary as summary
from paddle.nn.functional.conv import conv1d as conv1d
from paddle.nn.functional.conv import conv2d as conv2d
from paddle.nn.functional.conv import conv3d as conv3d
from paddle.nn.functional.norm import group_norm as group_norm
from paddle.nn.functional.norm import layer_norm as layer_norm
from paddle.nn.functional.pooling import adaptive_avg_pool1d as adaptive_avg_pool1d
from paddle.nn.initializer.lazy_init import LazyGuard as LazyGuard
from paddle.nn.parameter import ParamAttr as ParamAttr
from paddle.nn.parameter import create_parameter as create_parameter
from paddle.pir_utils import IrGuard as IrGuard
from paddle.tensor._methods.facts import Size as Size
from paddle.tensor.attribute import imag as imag
from paddle.tensor.attribute import is_complex as is_complex
from paddle.tensor.attribute import is_empty as is_empty
from paddle.tensor.attribute import is_floating_point as is_floating_point
from paddle.tensor.attribute import is_integer as is_integer
from paddle.tensor.attribute import is_tensor as is_tensor
from paddle.tensor.attribute import numel as numel
from paddle.tensor.attribute import rank as rank
from paddle.tensor.attribute import real as real
from paddle.tensor.attribute import shape as shape
from paddle.tensor.compat_softmax import softmax as softmax
from paddle.tensor.creation.complex_numbers import complex as complex
from paddle.tensor.creation.complex_numbers import polar as polar
from paddle.tensor.creation.conversion import as_tensor as as_tensor
from paddle.tensor.creation.conversion import asarray as asarray
from paddle.tensor.creation.conversion import assign as assign
from paddle.tensor.creation.conversion import clone as clone
from paddle.tensor.creation.conversion import from_numpy as from_numpy
from paddle.tensor.creation.conversion import to_tensor as to_tensor
from paddle.tensor.creation.filled import create_tensor as create_tensor
from paddle.tensor.creation.filled import fill_constant as fill_constant
from paddle.tensor.creation.filled import full as full
from paddle.tensor.creation.filled import full_like as full_like
from paddle.tensor.creation.matrices import diag as diag
from paddle.tensor.creation.matrices import diag_embed as diag_embed
from paddle.tensor.creation.matrices import diagflat as diagflat
from paddle.tensor.creation.matrices import eye as eye
from paddle.tensor.creation.matrices import meshgrid as meshgrid
from paddle.tensor.creation.matrices import tril as tril
from paddle.tensor.creation.matrices import tril_indices as tril_indices
from paddle.tensor.creation.matrices import triu as triu
from paddle.tensor.creation.matrices import triu_indices as triu_indices
from paddle.tensor.creation.matrices import vander as vander
from paddle.tensor.creation.ranges import arange as arange
from paddle.tensor.creation.ranges import linspace as linspace
from paddle.tensor.creation.ranges import logspace as logspace
from paddle.tensor.creation.ranges import range as range
from paddle.tensor.creation.storage import MmapStorage as MmapStorage
from paddle.tensor.creation.windows import bartlett_window as bartlett_window
from paddle.tensor.creation.windows import blackman_window as blackman_window
from paddle.tensor.creation.windows import hamming_window as hamming_window
from paddle.tensor.creation.windows import hann_window as hann_window
from paddle.tensor.creation.windows import kaiser_window as kaiser_window
from paddle.tensor.einsum import einsum as einsum
from paddle.tensor.einsum import tensordot as tensordot
from paddle.tensor.linalg.distances import cdist as cdist
from paddle.tensor.linalg.distances import pdist as pdist
from paddle.tensor.linalg.factorisations import cholesky as cholesky
from paddle.tensor.linalg.factorisations import eigvalsh as eigvalsh
from paddle.tensor.linalg.norms import dist as dist
from paddle.tensor.linalg.norms import norm as norm
from paddle.tensor.linalg.norms import renorm as renorm
from paddle.tensor.linalg.products import addmm as addmm
from paddle.tensor.linalg.products import baddbmm as baddbmm
from paddle.tensor.linalg.products import bmm as bmm
from paddle.tensor.linalg.products import cross as cross
from paddle.tensor.linalg.products import dot as dot
from paddle.tensor.linalg.products import inner as inner
from paddle.tensor.linalg.products import kron as kron
from paddle.tensor.linalg.products import matmul as matmul
from paddle.tensor.linalg.products import matrix_transpose as matrix_transpose
from paddle.tensor.linalg.products import mm as mm
from paddle.tensor.linalg.products import mv as mv
from paddle.tensor.linalg.products import outer as outer
from paddle.tensor.linalg.products import trace as trace
from paddle.tensor.linalg.products import vecdot as vecdot
from paddle.tensor.linalg.solvers import inverse as inverse
from paddle.tensor.logic import allclose as allclose
from paddle.tensor.logic import bitwise_and as bitwise_and
from paddle.tensor.logic import bitwise_not as bitwise_not
from paddle.tensor.logic import bitwise_or as bitwise_or
from paddle.tensor.logic import bitwise_xor as bitwise_xor
from paddle.tensor.logic import equal_all as equal_all
from paddle.tensor.logic import isclose as isclose
from paddle.tensor.logic import logical_not as logical_not
from paddle.tensor.manipulation import tolist as tolist
from paddle.tensor.manipulation.assembly import atleast_1d as atleast_1d
from paddle.tensor.manipulation.assembly import atleast_2d as atleast_2d
from paddle.tensor.manipulation.assembly import atleast_3d as atleast_3d
from paddle.tensor.manipulation.assembly import block_diag as block_diag
from paddle.tensor.manipulation.assembly import broadcast_tensors as broadcast_tensors
from paddle.tensor.manipulation.assembly import cartesian_prod as cartesian_prod
from paddle.tensor.manipulation.assembly import column_stack as column_stack
from paddle.tensor.manipulation.assembly import combinations as combinations
from paddle.tensor.manipulation.assembly import dsplit as dsplit
from paddle.tensor.manipulation.assembly import dstack as dstack
from paddle.tensor.manipulation.assembly import hsplit as hsplit
from paddle.tensor.manipulation.assembly import hstack as hstack
from paddle.tensor.manipulation.assembly import row_stack as row_stack
from paddle.tensor.manipulation.assembly import tensor_split as tensor_split
from paddle.tensor.manipulation.assembly import vsplit as vsplit
from paddle.tensor.manipulation.assembly import vstack as vstack
from paddle.tensor.manipulation.gather import gather as gather
from paddle.tensor.manipulation.gather import gather_nd as gather_nd
from paddle.tensor.manipulation.gather import index_sample as index_sample
from paddle.tensor.manipulation.gather import index_select as index_select
from paddle.tensor.manipulation.gather import masked_select as masked_select
from paddle.tensor.manipulation.gather import multiplex as multiplex
from paddle.tensor.manipulation.gather import shard_index as shard_index
from paddle.tensor.manipulation.gather import take as take
from paddle.tensor.manipulation.gather import take_along_axis as take_along_axis
from paddle.tensor.manipulation.joining import chunk as chunk
from paddle.tensor.manipulation.joining import concat as concat
from paddle.tensor.manipulation.joining import repeat as repeat
from paddle.tensor.manipulation.joining import repeat_interleave as repeat_interleave
from paddle.tensor.manipulation.joining import roll as roll
from paddle.tensor.manipulation.joining import split as split
from paddle.tensor.manipulation.joining import split_with_sizes as split_with_sizes
from paddle.tensor.manipulation.joining import stack as stack
from paddle.tensor.manipulation.joining import tile as tile
from paddle.tensor.manipulation.joining import unbind as unbind
from paddle.tensor.manipulation.joining import unstack as unstack
from paddle.tensor.manipulation.put_along import put_along_axis as put_along_axis
from paddle.tensor.manipulation.put_along import put_along_axis_ as put_along_axis_
from paddle.tensor.manipulation.put_along import scatter_add as scatter_add
from paddle.tensor.manipulation.put_along import scatter_add_ as scatter_add_
from paddle.tensor.manipulation.put_along import scatter_reduce as scatter_reduce
from paddle.tensor.manipulation.regions import crop as crop
from paddle.tensor.manipulation.regions import diagonal_scatter as diagonal_scatter
from paddle.tensor.manipulation.regions import narrow as narrow
from paddle.tensor.manipulation.regions import select_scatter as select_scatter
from paddle.tensor.manipulation.regions import slice_scatter as slice_scatter
from paddle.tensor.manipulation.scatter import index_add as index_add
from paddle.tensor.manipulation.scatter import index_add_ as index_add_
from paddle.tensor.manipulation.scatter import index_fill as index_fill
from paddle.tensor.manipulation.scatter import index_fill_ as index_fill_
from paddle.tensor.manipulation.scatter import index_put as index_put
from paddle.tensor.manipulation.scatter import index_put_ as index_put_
from paddle.tensor.manipulation.scatter import masked_fill as masked_fill
from paddle.tensor.manipulation.scatter import masked_scatter as masked_scatter
from paddle.tensor.manipulation.scatter import scatter as scatter
from paddle.tensor.manipulation.scatter import scatter_ as scatter_
from paddle.tensor.manipulation.scatter import scatter_nd as scatter_nd
from paddle.tensor.manipulation.scatter import scatter_nd_add as scatter_nd_add
from paddle.tensor.manipulation.shapes import broadcast_to as broadcast_to
from paddle.tensor.manipulation.shapes import cast as cast
from paddle.tensor.manipulation.shapes import diagonal as diagonal
from paddle.tensor.manipulation.shapes import expand as expand
from paddle.tensor.manipulation.shapes import expand_as as expand_as
from paddle.tensor.manipulation.shapes import flatten as flatten
from paddle.tensor.manipulation.shapes import flip as flip
from paddle.tensor.manipulation.shapes import moveaxis as moveaxis
from paddle.tensor.manipulation.shapes import permute as permute
from paddle.tensor.manipulation.shapes import ravel as ravel
from paddle.tensor.manipulation.shapes import reshape as reshape
from paddle.tensor.manipulation.shapes import rot90 as rot90
from paddle.tensor.manipulation.shapes import slice as slice
from paddle.tensor.manipulation.shapes import squeeze as squeeze
from paddle.tensor.manipulation.shapes import strided_slice as strided_slice
from paddle.tensor.manipulation.shapes import t as t
from paddle.tensor.manipulation.shapes import transpose as transpose
from paddle.tensor.manipulation.shapes import unflatten as unflatten
from paddle.tensor.manipulation.shapes import unsqueeze as unsqueeze
from paddle.tensor.manipulation.strided import as_complex as as_complex
from paddle.tensor.manipulation.strided import as_real as as_real
from paddle.tensor.manipulation.strided import as_strided as as_strided
from paddle.tensor.manipulation.strided import resize_ as resize_
from paddle.tensor.manipulation.strided import set_ as set_
from paddle.tensor.manipulation.strided import unfold as unfold
from paddle.tensor.manipulation.strided import view as view
from paddle.tensor.manipulation.strided import view_as as view_as
from paddle.tensor.manipulation.strided import view_as_complex as view_as_complex
from paddle.tensor.manipulation.strided import view_as_real as view_as_real
from paddle.tensor.math.binary import add as add
from paddle.tensor.math.binary import add_n as add_n
from paddle.tensor.math.binary import atan2 as atan2
from paddle.tensor.math.binary import broadcast_shape as broadcast_shape
from paddle.tensor.math.binary import broadcast_shapes as broadcast_shapes
from paddle.tensor.math.binary import divide as divide
from paddle.tensor.math.binary import floor_divide as floor_divide
from paddle.tensor.math.binary import fmax as fmax
from paddle.tensor.math.binary import fmin as fmin
from paddle.tensor.math.binary import heaviside as heaviside
from paddle.tensor.math.binary import hypot as hypot
from paddle.tensor.math.binary import lerp as lerp
from paddle.tensor.math.binary import logaddexp as logaddexp
from paddle.tensor.math.binary import maximum as maximum
from paddle.tensor.math.binary import minimum as minimum
from paddle.tensor.math.binary import multiply as multiply
from paddle.tensor.math.binary import pow as pow
from paddle.tensor.math.binary import remainder as remainder
from paddle.tensor.math.binary import subtract as subtract
from paddle.tensor.math.binary import true_divide as true_divide
from paddle.tensor.math.floats import copysign as copysign
from paddle.tensor.math.floats import frexp as frexp
from paddle.tensor.math.floats import ldexp as ldexp
from paddle.tensor.math.floats import nan_to_num as nan_to_num
from paddle.tensor.math.floats import nextafter as nextafter
from paddle.tensor.math.integers import bitwise_left_shift as bitwise_left_shift
from paddle.tensor.math.integers import bitwise_right_shift as bitwise_right_shift
from paddle.tensor.math.integers import gcd as gcd
from paddle.tensor.math.integers import lcm as lcm
from paddle.tensor.math.reduction.calculus import cumulative_trapezoid as cumulative_trapezoid
from paddle.tensor.math.reduction.calculus import diff as diff
from paddle.tensor.math.reduction.calculus import trapezoid as trapezoid
from paddle.tensor.math.reduction.folds import all as all
from paddle.tensor.math.reduction.folds import amax as amax
from paddle.tensor.math.reduction.folds import amin as amin
from paddle.tensor.math.reduction.folds import any as any
from paddle.tensor.math.reduction.folds import count_nonzero as count_nonzero
from paddle.tensor.math.reduction.folds import isin as isin
from paddle.tensor.math.reduction.folds import logsumexp as logsumexp
from paddle.tensor.math.reduction.folds import max as max
from paddle.tensor.math.reduction.folds import min as min
from paddle.tensor.math.reduction.folds import nanmean as nanmean
from paddle.tensor.math.reduction.folds import nansum as nansum
from paddle.tensor.math.reduction.folds import reduce_as as reduce_as
from paddle.tensor.math.reduction.folds import sum as sum
from paddle.tensor.math.scan import cummax as cummax
from paddle.tensor.math.scan import cummin as cummin
from paddle.tensor.math.scan import cumprod as cumprod
from paddle.tensor.math.scan import cumprod_ as cumprod_
from paddle.tensor.math.scan import cumsum as cumsum
from paddle.tensor.math.scan import cumsum_ as cumsum_
from paddle.tensor.math.scan import logcumsumexp as logcumsumexp
from paddle.tensor.math.scan import prod as prod
from paddle.tensor.math.special import gammainc as gammainc
from paddle.tensor.math.special import gammaincc as gammaincc
from paddle.tensor.math.special import logit as logit
from paddle.tensor.math.special import multigammaln as multigammaln
from paddle.tensor.math.special import polygamma as polygamma
from paddle.tensor.math.unary import clip as clip
from paddle.tensor.math.unary import increment as increment
from paddle.tensor.math.unary import positive as positive
from paddle.tensor.math.unary import round as round
from paddle.tensor.math.unary import scale as scale
from paddle.tensor.math.unary import stanh as stanh
from paddle.tensor.math.unary import trunc as trunc
from paddle.tensor.random.choices import bernoulli as bernoulli
from paddle.tensor.random.choices import bernoulli_ as bernoulli_
from paddle.tensor.random.choices import multinomial as multinomial
from paddle.tensor.random.choices import randperm as randperm
from paddle.tensor.random.continuous import gaussian as gaussian
from paddle.tensor.random.continuous import gaussian_ as gaussian_
from paddle.tensor.random.continuous import log_normal as log_normal
from paddle.tensor.random.continuous import log_normal_ as log_normal_
from paddle.tensor.random.continuous import normal as normal
from paddle.tensor.random.continuous import normal_ as normal_
from paddle.tensor.random.continuous import rand as rand
from paddle.tensor.random.continuous import rand_like as rand_like
from paddle.tensor.random.continuous import randn as randn
from paddle.tensor.random.continuous import randn_like as randn_like
from paddle.tensor.random.continuous import standard_normal as standard_normal
from paddle.tensor.random.continuous import uniform as uniform
from paddle.tensor.random.continuous import uniform_ as uniform_
from paddle.tensor.random.integers import randint as randint
from paddle.tensor.random.integers import randint_like as randint_like
from paddle.tensor.random.integers import random_ as random_
from paddle.tensor.random.quantiles import cauchy_ as cauchy_
from paddle.tensor.random.quantiles import exponential_ as exponential_
from paddle.tensor.random.quantiles import geometric_ as geometric_
from paddle.tensor.random.rejection import binomial as binomial
from paddle.tensor.random.rejection import poisson as poisson
from paddle.tensor.random.rejection import standard_gamma as standard_gamma
from paddle.tensor.random_state import Generator as Generator
from paddle.tensor.random_state import get_cuda_rng_state as get_cuda_rng_state
from paddle.tensor.random_state import get_rng_state as get_rng_state
from paddle.tensor.random_state import seed as seed
from paddle.tensor.random_state import set_cuda_rng_state as set_cuda_rng_state
from paddle.tensor.random_state import set_rng_state as set_rng_state
from paddle.tensor.search.distinct import unique as unique
from paddle.tensor.search.distinct import unique_consecutive as unique_consecutive
from paddle.tensor.search.lookup import argwhere as argwhere
from paddle.tensor.search.lookup import bucketize as bucketize
from paddle.tensor.search.lookup import nonzero as nonzero
from paddle.tensor.search.lookup import searchsorted as searchsorted
from paddle.tensor.search.lookup import where as where
from paddle.tensor.search.lookup import where_ as where_
from paddle.tensor.search.order import argmax as argmax
from paddle.tensor.search.order import argmin as argmin
from paddle.tensor.search.order import argsort as argsort
from paddle.tensor.search.order import kthvalue as kthvalue
from paddle.tensor.search.order import mode as mode
from paddle.tensor.search.order import msort as msort
from paddle.tensor.search.order import sort as sort
from paddle.tensor.search.order import topk as topk
from paddle.tensor.stat.histograms import bincount as bincount
from paddle.tensor.stat.histograms import histogram as histogram
from paddle.tensor.stat.histograms import histogram_bin_edges as histogram_bin_edges
from paddle.tensor.stat.histograms import histogramdd as histogramdd
from paddle.tensor.stat.moments import mean as mean
from paddle.tensor.stat.moments import std as std
from paddle.tensor.stat.moments import var as var
from paddle.tensor.stat.quantiles import median as median
from paddle.tensor.stat.quantiles import nanmedian as nanmedian
from paddle.tensor.stat.quantiles import nanquantile as nanquantile
from paddle.tensor.stat.quantiles import quantile as quantile
from paddle.tensor.to_string import set_printoptions as set_printoptions
from paddle.utils.dlpack import from_dlpack as from_dlpack
from paddle.utils.dlpack import to_dlpack as to_dlpack

BFloat16Tensor: Any
BoolTensor: Any
ByteTensor: Any
CharTensor: Any
DoubleTensor: Any
FloatTensor: Any
HalfTensor: Any
IntTensor: Any
LongTensor: Any
ShortTensor: Any
__version__: builtins.str
def abs(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The magnitude, which is real for complex numbers too."""
def abs_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`abs` in place: `x` takes the result, and is returned."""
def acos(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inverse cosine."""
def acos_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`acos` in place: `x` takes the result, and is returned."""
def acosh(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inverse hyperbolic cosine."""
def acosh_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`acosh` in place: `x` takes the result, and is returned."""
def add_(x: Tensor, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None) -> Tensor:
    """`add` in place: `x` takes the result, and is returned."""
def addmm_(input: Tensor, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor:
    """`addmm` in place: `input` takes the result, and is returned."""
def angle(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The argument of a complex number, in radians."""
def asin(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inverse sine."""
def asin_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`asin` in place: `x` takes the result, and is returned."""
def asinh(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inverse hyperbolic sine."""
def asinh_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`asinh` in place: `x` takes the result, and is returned."""
def atan(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inverse tangent."""
def atan_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`atan` in place: `x` takes the result, and is returned."""
def atanh(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inverse hyperbolic tangent."""
def atanh_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`atanh` in place: `x` takes the result, and is returned."""
def baddbmm_(input: Tensor, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor:
    """`baddbmm` in place: `input` takes the result, and is returned."""
bfloat16: dtype
def bitwise_and_(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """`bitwise_and` in place: `x` takes the result, and is returned."""
def bitwise_invert(x: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """~x."""
def bitwise_invert_(x: Tensor, name: str | None = None) -> Tensor:
    """`bitwise_not` in place: `x` takes the result, and is returned."""
def bitwise_left_shift_(x: Tensor, y: Tensor, is_arithmetic: builtins.bool = True, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """`bitwise_left_shift` in place: `x` takes the result, and is returned."""
def bitwise_not_(x: Tensor, name: str | None = None) -> Tensor:
    """`bitwise_not` in place: `x` takes the result, and is returned."""
def bitwise_or_(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """`bitwise_or` in place: `x` takes the result, and is returned."""
def bitwise_right_shift_(x: Tensor, y: Tensor, is_arithmetic: builtins.bool = True, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """`bitwise_right_shift` in place: `x` takes the result, and is returned."""
def bitwise_xor_(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """`bitwise_xor` in place: `x` takes the result, and is returned."""
bool: dtype
def cast_(x: Tensor, dtype: DTypeLike) -> Tensor:
    """`cast` in place: `x` takes the result, and is returned."""
def cat(x: Sequence[Tensor], axis: IntLike = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Tensors of one dtype joined along an axis that they have."""
cdouble: dtype
def ceil(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Rounded up."""
def ceil_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`ceil` in place: `x` takes the result, and is returned."""
cfloat: dtype
def clamp(x: Tensor, min: Any = None, max: Any = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`x` limited to [min, max]. At a limit itself the gradient passes."""
def clamp_(x: Tensor, min: Any = None, max: Any = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`clip` in place: `x` takes the result, and is returned."""
def clip_(x: Tensor, min: Any = None, max: Any = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`clip` in place: `x` takes the result, and is returned."""
complex128: dtype
complex64: dtype
def concatenate(x: Sequence[Tensor], axis: IntLike = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Tensors of one dtype joined along an axis that they have."""
def conj(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The complex conjugate."""
def copysign_(x: Tensor, y: Tensor | builtins.float, name: str | None = None) -> Tensor:
    """`copysign` in place: `x` takes the result, and is returned."""
def cos(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The cosine."""
def cos_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`cos` in place: `x` takes the result, and is returned."""
def cosh(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The hyperbolic cosine."""
def cosh_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`cosh` in place: `x` takes the result, and is returned."""
def deg2rad(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Degrees as radians."""
def digamma(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The derivative of `lgamma`."""
def digamma_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`digamma` in place: `x` takes the result, and is returned."""
def div(x: Tensor, y: Tensor, name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None) -> Tensor:
    """x / y, in floats unless `rounding_mode` is "floor" or "trunc"."""
def div_(x: Tensor, y: Tensor, name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None) -> Tensor:
    """`divide` in place: `x` takes the result, and is returned."""
def divide_(x: Tensor, y: Tensor, name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None) -> Tensor:
    """`divide` in place: `x` takes the result, and is returned."""
double: dtype
dtype = DType
e: builtins.float
def empty(shape: ShapeLike, dtype: DTypeLike = None, name: str | None = None, *, out: Tensor | None = None, device: Any = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor:
    """A tensor of unspecified values."""
def empty_like(x: Tensor, dtype: DTypeLike = None, name: str | None = None, *, device: Any = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor:
    """A tensor of unspecified values, with the shape of `x` and by default its dtype."""
def eq(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x == y, for each element."""
def equal(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x == y, for each element."""
def equal_(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`equal` in place: `x` takes the result, and is returned."""
def erf(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The error function."""
def erf_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`erf` in place: `x` takes the result, and is returned."""
def erfinv(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inverse of `erf`; NaN outside [-1, 1]."""
def erfinv_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`erfinv` in place: `x` takes the result, and is returned."""
def exp(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """e to the power of each element."""
def exp_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`exp` in place: `x` takes the result, and is returned."""
def expm1(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """exp(x) - 1, accurate near zero."""
def expm1_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`expm1` in place: `x` takes the result, and is returned."""
def flatten_(x: Tensor, start_axis: builtins.int = 0, stop_axis: builtins.int = -1, name: str | None = None) -> Tensor:
    """`flatten` in place: `x` takes the result, and is returned."""
float: dtype
float16: dtype
float32: dtype
float64: dtype
float8_e4m3fn: dtype
float8_e5m2: dtype
def floor(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Rounded down."""
def floor_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`floor` in place: `x` takes the result, and is returned."""
def floor_divide_(x: Tensor, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`floor_divide` in place: `x` takes the result, and is returned."""
def floor_mod(x: Tensor, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x - y * floor(x / y), which has the sign of `y`."""
def floor_mod_(x: Tensor, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`remainder` in place: `x` takes the result, and is returned."""
def frac(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x - trunc(x), which has the sign of `x`."""
def frac_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`frac` in place: `x` takes the result, and is returned."""
def gammainc_(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """`gammainc` in place: `x` takes the result, and is returned."""
def gammaincc_(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """`gammaincc` in place: `x` takes the result, and is returned."""
def gammaln(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The same as `lgamma`."""
def gammaln_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`gammaln` in place: `x` takes the result, and is returned."""
def gcd_(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """`gcd` in place: `x` takes the result, and is returned."""
def ge(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x >= y."""
def ger(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The matrix of each element of `x` times each element of `y`; both are flattened."""
def get_autocast_cpu_dtype(device_type: Any = None) -> str:
    """The name of the half precision in use, which is "float16" outside `auto_cast`."""
def get_autocast_gpu_dtype(device_type: Any = None) -> str:
    """The name of the half precision in use, which is "float16" outside `auto_cast`."""
def greater(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x > y."""
def greater_equal(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x >= y."""
def greater_equal_(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`greater_equal` in place: `x` takes the result, and is returned."""
def greater_than(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x > y."""
def greater_than_(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`greater_than` in place: `x` takes the result, and is returned."""
def gt(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x > y."""
half: dtype
def hypot_(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """`hypot` in place: `x` takes the result, and is returned."""
def i0(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""
def i0_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`i0` in place: `x` takes the result, and is returned."""
def i0e(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """i0(x) * exp(-|x|), which does not overflow."""
def i1(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The modified Bessel function of the first kind, of order 1."""
def i1e(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """i1(x) * exp(-|x|), which does not overflow."""
inf: builtins.float
int: dtype
int16: dtype
int32: dtype
int64: dtype
int8: dtype
def is_compiled_with_cinn() -> builtins.bool:
    """It is no part of Oarlock."""
def is_compiled_with_distribute() -> builtins.bool:
    """It is no part of Oarlock."""
def is_compiled_with_ipu() -> builtins.bool:
    """It is no part of Oarlock."""
def is_compiled_with_rocm() -> builtins.bool:
    """It is no part of Oarlock."""
def is_compiled_with_xpu() -> builtins.bool:
    """It is no part of Oarlock."""
def isfinite(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether each element is neither infinite nor NaN."""
def isinf(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether each element is infinite."""
def isnan(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether each element is NaN."""
def isneginf(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether each element is -inf."""
def isposinf(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether each element is +inf."""
def isreal(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether the imaginary part is zero."""
def lcm_(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """`lcm` in place: `x` takes the result, and is returned."""
def ldexp_(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """`ldexp` in place: `x` takes the result, and is returned."""
def le(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x <= y."""
def lerp_(x: Tensor, y: Tensor, weight: Tensor | builtins.float, name: str | None = None) -> Tensor:
    """`lerp` in place: `x` takes the result, and is returned."""
def less(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x < y."""
def less_(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`less_than` in place: `x` takes the result, and is returned."""
def less_equal(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x <= y."""
def less_equal_(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`less_equal` in place: `x` takes the result, and is returned."""
def less_than(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x < y."""
def less_than_(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`less_than` in place: `x` takes the result, and is returned."""
def lgamma(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The logarithm of the gamma function's magnitude."""
def lgamma_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`lgamma` in place: `x` takes the result, and is returned."""
def log(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The natural logarithm."""
def log10(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The logarithm to base 10."""
def log10_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`log10` in place: `x` takes the result, and is returned."""
def log1p(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """log(1 + x), accurate near zero."""
def log1p_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`log1p` in place: `x` takes the result, and is returned."""
def log2(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The logarithm to base 2."""
def log2_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`log2` in place: `x` takes the result, and is returned."""
def log_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`log` in place: `x` takes the result, and is returned."""
def logical_and(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether neither is zero."""
def logical_and_(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`logical_and` in place: `x` takes the result, and is returned."""
def logical_not_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`logical_not` in place: `x` takes the result, and is returned."""
def logical_or(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether not both are zero."""
def logical_or_(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`logical_or` in place: `x` takes the result, and is returned."""
def logical_xor(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether just one is zero."""
def logical_xor_(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`logical_xor` in place: `x` takes the result, and is returned."""
def logit_(x: Tensor, eps: builtins.float | None = None, name: str | None = None) -> Tensor:
    """`logit` in place: `x` takes the result, and is returned."""
long: dtype
def lt(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x < y."""
def manual_seed(seed: builtins.int) -> _Generator:
    """Restart the random numbers. They are not the ones that PaddlePaddle gives for this seed."""
def masked_fill_(x: Tensor, mask: Tensor, value: Tensor | builtins.complex, name: str | None = None) -> Tensor:
    """`masked_fill` in place: `x` takes the result, and is returned."""
def masked_scatter_(x: Tensor, mask: Tensor, value: Tensor, name: str | None = None) -> Tensor:
    """`masked_scatter` in place: `x` takes the result, and is returned."""
def mod(x: Tensor, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x - y * floor(x / y), which has the sign of `y`."""
def mod_(x: Tensor, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`remainder` in place: `x` takes the result, and is returned."""
def mul(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x * y."""
def mul_(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`multiply` in place: `x` takes the result, and is returned."""
def multigammaln_(x: Tensor, p: builtins.int, name: str | None = None) -> Tensor:
    """`multigammaln` in place: `x` takes the result, and is returned."""
def multiply_(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`multiply` in place: `x` takes the result, and is returned."""
nan: builtins.float
def nan_to_num_(x: Tensor, nan: builtins.float = 0.0, posinf: builtins.float | None = None, neginf: builtins.float | None = None, name: str | None = None) -> Tensor:
    """`nan_to_num` in place: `x` takes the result, and is returned."""
def ne(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x != y."""
def neg(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """-x."""
def neg_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`neg` in place: `x` takes the result, and is returned."""
def negative(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """-x."""
newaxis: None
def not_equal(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x != y."""
def not_equal_(x: Tensor, y: Any, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`not_equal` in place: `x` takes the result, and is returned."""
def ones(shape: ShapeLike, dtype: DTypeLike = None, name: str | None = None, *, out: Tensor | None = None, device: Any = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor:
    """A tensor of ones."""
def ones_like(x: Tensor, dtype: DTypeLike = None, name: str | None = None, *, device: Any = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor:
    """A tensor of ones, with the shape of `x` and by default its dtype."""
pi: builtins.float
def polygamma_(x: Tensor, n: builtins.int, name: str | None = None) -> Tensor:
    """`polygamma` in place: `x` takes the result, and is returned."""
def pow_(x: Tensor, y: Tensor | builtins.complex, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`pow` in place: `x` takes the result, and is returned."""
pstring: dtype
def rad2deg(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Radians as degrees."""
raw: dtype
def reciprocal(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """1 / x."""
def reciprocal_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`reciprocal` in place: `x` takes the result, and is returned."""
def remainder_(x: Tensor, y: Tensor | builtins.float, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`remainder` in place: `x` takes the result, and is returned."""
def renorm_(x: Tensor, p: builtins.float, axis: builtins.int, max_norm: builtins.float) -> Tensor:
    """`renorm` in place: `x` takes the result, and is returned."""
def reshape_(x: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """`reshape` in place: `x` takes the result, and is returned."""
def reverse(x: Tensor, axis: AxesLike, name: str | None = None) -> Tensor:
    """A copy in reverse order along the given axes."""
def round_(x: Tensor, decimals: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`round` in place: `x` takes the result, and is returned."""
def rsqrt(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """One over the square root."""
def rsqrt_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`rsqrt` in place: `x` takes the result, and is returned."""
def scale_(x: Tensor, scale: builtins.float | Tensor = 1.0, bias: builtins.float = 0.0, bias_after_scale: builtins.bool = True, act: str | None = None, name: str | None = None) -> Tensor:
    """`scale` in place: `x` takes the result, and is returned."""
def sgn(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The same as `sign`."""
short: dtype
def sigmoid(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """1 / (1 + exp(-x))."""
def sigmoid_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`sigmoid` in place: `x` takes the result, and is returned."""
def sign(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x / |x|, and 0 at 0."""
def signbit(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Whether the sign is negative, as that of -0.0 is."""
def sin(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The sine."""
def sin_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`sin` in place: `x` takes the result, and is returned."""
def sinc(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """sin(pi x) / (pi x), and 1 at 0."""
def sinc_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`sinc` in place: `x` takes the result, and is returned."""
def sinh(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The hyperbolic sine."""
def sinh_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`sinh` in place: `x` takes the result, and is returned."""
def sqrt(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The square root."""
def sqrt_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`sqrt` in place: `x` takes the result, and is returned."""
def square(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """x * x."""
def square_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`square` in place: `x` takes the result, and is returned."""
def squeeze_(x: Tensor, axis: AxesLike = None, name: str | None = None) -> Tensor:
    """`squeeze` in place: `x` takes the result, and is returned."""
def sub(x: Tensor, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None) -> Tensor:
    """x - alpha * y."""
def sub_(x: Tensor, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None) -> Tensor:
    """`subtract` in place: `x` takes the result, and is returned."""
def subtract_(x: Tensor, y: Tensor, name: str | None = None, *, alpha: Any = 1, out: Tensor | None = None) -> Tensor:
    """`subtract` in place: `x` takes the result, and is returned."""
def swapaxes(x: Tensor, perm: Sequence[builtins.int], name: str | None = None) -> Tensor:
    """A view whose axis i is axis `perm[i]` of `x`. `transpose(x, dim0, dim1)` swaps two axes."""
def swapdims(x: Tensor, perm: Sequence[builtins.int], name: str | None = None) -> Tensor:
    """A view whose axis i is axis `perm[i]` of `x`. `transpose(x, dim0, dim1)` swaps two axes."""
def t_(input: Tensor, name: str | None = None) -> Tensor:
    """`t` in place: `input` takes the result, and is returned."""
def take_along_dim(arr: Tensor, indices: Tensor, axis: builtins.int, broadcast: builtins.bool = True, *, out: Tensor | None = None) -> Tensor:
    """An element for each index along `axis`, as in out[i, j] = arr[i, indices[i, j]]."""
def tan(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The tangent."""
def tan_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`tan` in place: `x` takes the result, and is returned."""
def tanh(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The hyperbolic tangent."""
def tanh_(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`tanh` in place: `x` takes the result, and is returned."""
def transpose_(x: Tensor, perm: Sequence[builtins.int], name: str | None = None) -> Tensor:
    """`transpose` in place: `x` takes the result, and is returned."""
def tril_(x: Tensor, diagonal: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`tril` in place: `x` takes the result, and is returned."""
def triu_(x: Tensor, diagonal: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`triu` in place: `x` takes the result, and is returned."""
def trunc_(input: Tensor, name: str | None = None) -> Tensor:
    """`trunc` in place: `input` takes the result, and is returned."""
uint16: dtype
uint32: dtype
uint64: dtype
uint8: dtype
def unsqueeze_(x: Tensor, axis: AxesLike, name: str | None = None) -> Tensor:
    """`unsqueeze` in place: `x` takes the result, and is returned."""
def zeros(shape: ShapeLike, dtype: DTypeLike = None, name: str | None = None, *, out: Tensor | None = None, device: Any = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor:
    """A tensor of zeros."""
def zeros_like(x: Tensor, dtype: DTypeLike = None, name: str | None = None, *, device: Any = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor:
    """A tensor of zeros, with the shape of `x` and by default its dtype."""

"""Products, norms, factorisations and solvers."""

from paddle._operator import export
from paddle.tensor.linalg.distances import *
from paddle.tensor.linalg.factorisations import *
from paddle.tensor.linalg.float8 import *
from paddle.tensor.linalg.functions import *
from paddle.tensor.linalg.norms import *
from paddle.tensor.linalg.products import *
from paddle.tensor.linalg.solvers import *
from paddle.tensor.linalg.statistics import *
from paddle.tensor.manipulation.shapes import diagonal

_ONLY_IN_LINALG = """
    cholesky_inverse cholesky_solve cond corrcoef cov det eig eigh eigvals fp8_fp8_half_gemm_fused
    householder_product lstsq lu lu_solve lu_unpack matrix_exp matrix_norm matrix_power matrix_rank
    multi_dot ormqr pca_lowrank pinv qr slogdet solve svd svd_lowrank svdvals triangular_solve
    vector_norm
"""

export(globals(), leave_out=_ONLY_IN_LINALG.split())

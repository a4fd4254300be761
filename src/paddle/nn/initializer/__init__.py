"""Ways to choose a parameter's first values."""

from paddle._operator import export
from paddle.nn.initializer.assign import Assign, NumpyArrayInitializer
from paddle.nn.initializer.bilinear import Bilinear
from paddle.nn.initializer.constant import Constant, ConstantInitializer
from paddle.nn.initializer.dirac import Dirac
from paddle.nn.initializer.initializer import Initializer, calculate_gain, set_global_initializer
from paddle.nn.initializer.kaiming import KaimingNormal, KaimingUniform, MSRAInitializer
from paddle.nn.initializer.lazy_init import LazyGuard
from paddle.nn.initializer.normal import (
    Normal,
    NormalInitializer,
    TruncatedNormal,
    TruncatedNormalInitializer,
)
from paddle.nn.initializer.orthogonal import Orthogonal
from paddle.nn.initializer.uniform import Uniform, UniformInitializer
from paddle.nn.initializer.xavier import XavierInitializer, XavierNormal, XavierUniform

export(globals())

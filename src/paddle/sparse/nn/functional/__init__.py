"""The functions behind the layers for sparse tensors."""

from paddle._operator import export
from paddle.sparse.nn.functional.activation import *
from paddle.sparse.nn.functional.conv import *
from paddle.sparse.nn.functional.pooling import *
from paddle.sparse.nn.functional.transformer import *

export(globals())

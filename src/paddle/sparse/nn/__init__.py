"""Layers for sparse tensors."""

from paddle._operator import export
from paddle.sparse.nn import functional, layer
from paddle.sparse.nn.layer.activation import *
from paddle.sparse.nn.layer.conv import *
from paddle.sparse.nn.layer.norm import *
from paddle.sparse.nn.layer.pooling import *

export(globals())

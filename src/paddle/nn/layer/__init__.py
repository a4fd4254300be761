"""The layers, by family."""

from paddle._operator import export
from paddle.nn.layer.activation import *
from paddle.nn.layer.batch_norm import *
from paddle.nn.layer.common import *
from paddle.nn.layer.container import *
from paddle.nn.layer.conv import *
from paddle.nn.layer.distance import *
from paddle.nn.layer.dropout import *
from paddle.nn.layer.embedding import *
from paddle.nn.layer.layers import *
from paddle.nn.layer.loss import *
from paddle.nn.layer.norm import *
from paddle.nn.layer.padding import *
from paddle.nn.layer.pooling import *
from paddle.nn.layer.rnn import *
from paddle.nn.layer.transformer import *
from paddle.nn.layer.vision import *

export(globals())

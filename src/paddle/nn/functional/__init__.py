"""What the layers compute, as functions without state."""

from paddle.nn.functional import extension, sdpa
from paddle.nn.functional.activation import *
from paddle.nn.functional.attention import *
from paddle.nn.functional.batch_norm import *
from paddle.nn.functional.common import *
from paddle.nn.functional.conv import *
from paddle.nn.functional.distance import *
from paddle.nn.functional.dropout import *
from paddle.nn.functional.embedding import *
from paddle.nn.functional.input import *
from paddle.nn.functional.loss import *  # type: ignore[assignment]
from paddle.nn.functional.norm import *
from paddle.nn.functional.padding import *
from paddle.nn.functional.pooling import *
from paddle.nn.functional.sequence import *
from paddle.nn.functional.vision import *
from paddle.tensor.creation import diag_embed
from paddle.tensor.math.unary import sigmoid, tanh, tanh_

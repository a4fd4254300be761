"""Random tensors. After `seed`, the same calls give the same numbers on every machine."""

from paddle._operator import export
from paddle.tensor.random.choices import *
from paddle.tensor.random.continuous import *
from paddle.tensor.random.integers import *
from paddle.tensor.random.quantiles import *
from paddle.tensor.random.rejection import *

export(globals())

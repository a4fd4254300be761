"""Making tensors."""

from paddle._operator import export
from paddle.tensor.creation.complex_numbers import *
from paddle.tensor.creation.conversion import *
from paddle.tensor.creation.filled import *
from paddle.tensor.creation.matrices import *
from paddle.tensor.creation.ranges import *
from paddle.tensor.creation.storage import *
from paddle.tensor.creation.windows import *

export(globals())

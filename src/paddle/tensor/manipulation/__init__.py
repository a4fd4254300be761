"""Rearranging, joining, gathering and scattering."""

from paddle._operator import export
from paddle.tensor.manipulation.gather import *
from paddle.tensor.manipulation.joining import *
from paddle.tensor.manipulation.scatter import *
from paddle.tensor.manipulation.shapes import *

export(globals())

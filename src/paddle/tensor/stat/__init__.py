"""Statistics: moments, quantiles and histograms."""

from paddle._operator import export
from paddle.tensor.stat.histograms import *
from paddle.tensor.stat.moments import *
from paddle.tensor.stat.quantiles import *

export(globals())

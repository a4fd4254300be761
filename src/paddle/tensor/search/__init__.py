"""Choosing, ordering and finding elements."""

from paddle._operator import export
from paddle.tensor.search.distinct import *
from paddle.tensor.search.lookup import *
from paddle.tensor.search.nucleus import *
from paddle.tensor.search.order import *

export(globals(), leave_out={"top_p_sampling"})

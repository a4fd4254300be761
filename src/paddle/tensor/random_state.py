"""random_state."""

from paddle._operator import export

export(globals())

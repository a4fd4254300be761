"""einsum."""

from paddle._operator import export

export(globals())

"""The operations that the engine knows directly, a file for each family."""

from oarlock.primitives import operators

operators.install()

"""The exact method under a distance, which `solver` now covers."""

from reducts.exact.solver import solve

__all__ = ["solve"]

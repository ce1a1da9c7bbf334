"""From a table's columns to the numbers of one regression."""

from .observations import Observations, Points, variables_of

__all__ = ["Observations", "Points", "variables_of"]

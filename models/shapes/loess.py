"""LOESS has no basis. Its fit is `fits.loess_fit`."""

from ..spec.parameters import Parameter
from .base import Shape

SPAN = Parameter("span", "Span", "number", 0.005, 1, slider=(0.05, 1))
DEGREE = Parameter("degree", "Degree", "whole", 0, 2, default=2, advanced=True)
ITERATIONS = Parameter("iterations", "Robustness passes", "whole", 0, 10, default=0, advanced=True)
LOESS = Shape("LOESS", "At each x, a small regression on the rows nearby.", None, (SPAN, DEGREE, ITERATIONS))

"""The registry of shapes. A new shape is one file here and one line below."""

from . import bspline, loess, natural, piecewise, polynomial, smooth, step
from .base import Shape

SHAPES: dict[str, Shape] = {
    "linear": polynomial.LINEAR,
    "quadratic": polynomial.QUADRATIC,
    "polynomial": polynomial.POLYNOMIAL,
    "step": step.STEP,
    "piecewise": piecewise.PIECEWISE,
    "bspline": bspline.BSPLINE,
    "natural": natural.NATURAL,
    "smoothing": smooth.SMOOTHING,
    "gam": smooth.GAM,
    "loess": loess.LOESS,
}

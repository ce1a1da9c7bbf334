"""What can be said about estimated knots. docs/breaks.md describes the methods."""

from .intervals import Breakpoint, breakpoints
from .verdict import BreakTest, break_test, knots_supported

__all__ = ["BreakTest", "Breakpoint", "break_test", "breakpoints", "knots_supported"]

"""Placing a given number of knots. docs/breaks.md describes the method."""

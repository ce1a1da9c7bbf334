"""Choosing the number, places and kinds of changes together with the noise. See docs/breaks.md."""

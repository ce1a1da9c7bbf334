"""The middle column: the plot, the strip under it and the comparison."""

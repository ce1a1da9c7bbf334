"""Design matrices, and the ways to reduce them to an R factor."""

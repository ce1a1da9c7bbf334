"""What a fit says: slopes, predictions, tests, posteriors and its equation."""

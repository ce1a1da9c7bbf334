"""Checks on a fit: residuals, partial effects, penalties and findings."""

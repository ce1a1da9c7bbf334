"""Numerical routines that know nothing of models."""

"""Preparation, common rows, fitting and the cache: the one path to a fit."""

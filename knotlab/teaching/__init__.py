"""Lessons and homework: their steps, answers, files and marks."""

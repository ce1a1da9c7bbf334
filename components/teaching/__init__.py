"""Lessons, the challenge and the simulator."""

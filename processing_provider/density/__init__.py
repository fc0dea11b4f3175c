"""Algorithms: density."""

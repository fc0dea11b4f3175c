"""Algorithms: cover."""

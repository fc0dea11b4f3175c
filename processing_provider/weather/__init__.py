"""Algorithms: weather."""

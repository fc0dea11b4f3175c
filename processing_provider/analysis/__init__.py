"""Algorithms: analysis."""

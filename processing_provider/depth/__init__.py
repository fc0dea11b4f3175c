"""Algorithms: depth."""

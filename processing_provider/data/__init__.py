"""Algorithms: data."""

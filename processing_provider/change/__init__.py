"""Algorithms: change."""

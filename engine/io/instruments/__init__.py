"""Ceilometers and meteorological masts: one module for each family of files."""

"""Optical scenes: which files make one, and how their numbers become surface reflectance."""

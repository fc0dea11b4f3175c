"""Blowing snow and fog from ceilometers and weather stations."""

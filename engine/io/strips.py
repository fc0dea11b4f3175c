"""Cuts a window into strips of about one height."""

from __future__ import annotations

from itertools import pairwise

from .grid import Window


def strips(window: Window, count: int) -> list[Window]:
    """At least one, and at most one for each row."""
    count = max(1, min(count, window.height))
    edges = [window.row + window.height * part // count for part in range(count + 1)]
    return [window._replace(row=top, height=bottom - top) for top, bottom in pairwise(edges)]

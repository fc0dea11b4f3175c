"""Keeps text from being run as a formula when a CSV file is opened in a spreadsheet."""

from __future__ import annotations

import re

_RISKY = re.compile(r"'*(?:[=@\t\r]|[+-](?![\d.]+$)|#(?:[\s#=*-]|$))")


def shielded(text: str) -> str:
    """With an apostrophe in front where it would be taken for a formula, or by our own reader for a comment."""
    return f"'{text}" if _RISKY.match(text) else text


def unshielded(text: str) -> str:
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text

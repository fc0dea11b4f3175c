"""GlobSnow files under other names, and cubes cut from them, known by their title."""

from __future__ import annotations

from pathlib import Path

from ..netcdf import global_attributes
from .globsnow import globsnow_bands
from .product import Product


def _recognises(path: Path) -> bool:
    return "globsnow" in str(global_attributes(path).get("title", "")).lower()


PRODUCT = Product("GlobSnow", _recognises, globsnow_bands, rank=50)

"""One module per family of files. No method knows a file name pattern."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from ...discovery import modules_of
from .product import Product


@cache
def products() -> list[Product]:
    modules = modules_of(__name__)
    return sorted((module.PRODUCT for module in modules if hasattr(module, "PRODUCT")), key=lambda found: found.rank)


def product_of(path: Path) -> Product | None:
    return next((product for product in products() if product.recognises(path)), None)

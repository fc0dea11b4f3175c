"""One module per family of files. No method knows a file name pattern."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from .product import Product


@cache
def products() -> list[Product]:
    modules = [importlib.import_module(f".{found.name}", __name__) for found in pkgutil.iter_modules(__path__)]
    return sorted((module.PRODUCT for module in modules if hasattr(module, "PRODUCT")), key=lambda found: found.rank)


def product_of(path: Path) -> Product | None:
    return next((product for product in products() if product.recognises(path)), None)

"""Finds the modules of a package, so that a new product, sample or algorithm needs no registering."""

from __future__ import annotations

import pkgutil
import sys
from types import ModuleType


def modules_of(package: str) -> list[ModuleType]:
    # Not importlib: QGIS watches __import__ to learn which modules to drop when the plugin is reloaded or upgraded.
    __import__(package, fromlist=["__path__"])
    names = [found.name for found in pkgutil.iter_modules(sys.modules[package].__path__)]
    __import__(package, fromlist=names)
    return [sys.modules[f"{package}.{name}"] for name in names]

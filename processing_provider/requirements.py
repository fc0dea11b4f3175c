"""The Python packages that each feature needs, as pyproject.toml declares them.

The set-up scripts load this file on its own, so it imports only the standard library.
"""

import ast
import re
from pathlib import Path

PYPROJECT = Path(__file__).resolve().parents[1] / "pyproject.toml"

# QGIS is compiled against its own copies of these; another version ahead of them breaks GDAL.
HELD = ("numpy", "scipy", "GDAL", "PyQt5", "PyQt6")


def declared(table: str) -> dict[str, list[str]]:
    """The lists of strings in one table of pyproject.toml. Python 3.10 has no TOML reader."""
    body = PYPROJECT.read_text(encoding="utf-8").split(f"\n[{table}]\n")[1].split("\n\n[")[0]
    lists = re.findall(r"^([\w-]+) = (\[.*?\])$", body, re.MULTILINE | re.DOTALL)
    return {name: ast.literal_eval(text) for name, text in lists}


def features() -> dict[str, list[str]]:
    """Requirement strings by feature: `core` for mapping, then each optional extra."""
    return {"core": declared("project")["dependencies"], **declared("project.optional-dependencies")}

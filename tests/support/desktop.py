"""Starts the real QGIS desktop on a virtual 1366 × 768 screen and runs a file of scenarios inside it."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.append(str(CHECKOUT / "scripts"))

from environment import write_profile  # noqa: E402


def scenario_names(path):
    functions = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.FunctionDef)]
    return [function.name for function in functions if not function.name.startswith("_")]


def clean_profile(root, linked=True):
    """Process variables for a new profile, in which only its plugins folder can supply Nivalis."""
    plugins = write_profile(root)
    if linked and not (plugins / "nivalis").exists():
        (plugins / "nivalis").symlink_to(CHECKOUT)
    paths = [path for path in os.environ["PYTHONPATH"].split(os.pathsep) if not (Path(path) / "nivalis").exists()]
    return plugins, {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(root), "PYTHONPATH": os.pathsep.join(paths)}


def play(scenarios, folder, variables, **facts):
    """Each scenario's failure, or None, by name. `facts` reach the scenarios as `driver.FACTS`."""
    if not all(map(shutil.which, ("xvfb-run", "xdotool", "openbox"))):
        pytest.skip("needs Xvfb, xdotool and Openbox")
    chosen = os.environ.get("NIVALIS_SCENARIOS", "")
    names = [name for name in scenario_names(scenarios) if any(word in name for word in chosen.split(","))]
    shots = os.environ.get("NIVALIS_SCREENSHOTS") or folder
    facts = {"scenarios": scenarios, "names": names, "folder": folder, "shots": shots, **facts}
    (start := folder / "start.py").write_text(
        f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import driver; driver.start()"
    )
    screen = [
        "xvfb-run",
        "-a",
        "-s",
        "-screen 0 1366x768x24 -dpi 96",
        "sh",
        "-c",
        'openbox >/dev/null 2>&1 & exec "$@"',
        "sh",
    ]
    process = subprocess.run(
        [*screen, "qgis", "--nologo", "--noversioncheck", "--code", start],
        env={
            **variables,
            "QT_QPA_PLATFORM": "xcb",
            "QT_FONT_DPI": "96",
            "NIVALIS_FACTS": json.dumps(facts, default=str),
        },
        capture_output=True,
        text=True,
        timeout=1500,
    )
    record = folder / "outcomes.json"
    outcomes = json.loads(record.read_text()) if record.exists() else {}
    crash = f"QGIS ended with {process.returncode}:\n{process.stderr[-3000:]}"
    return {name: outcomes.get(name, crash) for name in names}

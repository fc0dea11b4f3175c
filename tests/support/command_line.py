"""Algorithms run through the real `qgis_process`. Each call starts QGIS, so use it where the interface matters."""

import json
import subprocess


def arguments(name, values):
    target = str(name) if str(name).endswith(".model3") else f"nivalis:{name}"
    listed = {key: value if isinstance(value, list) else [value] for key, value in values.items()}
    return ["qgis_process", "--json", "run", target, "--", *(f"{k}={v}" for k, all_ in listed.items() for v in all_)]


def attempt(name, /, options=None, **values):
    """The finished process. `options` go to `subprocess.run`."""
    return subprocess.run(arguments(name, values), capture_output=True, text=True, timeout=900, **(options or {}))


def qgis_process(name, /, options=None, **values):
    """The outputs of a run that must succeed. `name` is one of our ids or the path of a .model3 file."""
    process = attempt(name, options, **values)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)["results"]

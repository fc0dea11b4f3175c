#!/usr/bin/env python3
"""Set up QGIS outside the checkout, then demonstrate, test, benchmark or package Nivalis."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from environment import CHECKOUT, HOME, Environment, ensure_screen, prepare
from package import build_zip

COMMANDS = {
    "demo": "run every method on synthetic sample data: demo [FOLDER [ALGORITHM…]]",
    "test": "run the tests; further arguments go to pytest",
    "lint": "run ruff, mypy and import-linter",
    "bench": "time the algorithms beside their peers: bench [NAME…]",
    "docs": "write docs/algorithms.md from the code",
    "exec": "run any command with the plugin enabled: exec -- COMMAND…",
    "package": "build the plugin ZIP: package [FOLDER]",
}


def lint(environment: Environment) -> int:
    source = ["-p", "nivalis.engine", "-p", "nivalis.processing_provider", "-p", "nivalis.plugin"]
    settings = CHECKOUT / "pyproject.toml"
    # mypy and import-linter run from outside, where the checkout is known only by its link.
    codes = [
        environment.run("ruff", "check", "--no-cache", ".", cwd=CHECKOUT),
        environment.run("ruff", "format", "--no-cache", "--check", ".", cwd=CHECKOUT),
        environment.run("mypy", "--config-file", settings, *source, cwd=HOME),
        environment.run("lint-imports", "--no-cache", settings, cwd=HOME),
    ]
    return int(any(codes))


def main() -> int:
    listing = "\n".join(f"  {name:8} {purpose}" for name, purpose in COMMANDS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--qgis", choices=["conda", "system"], help="which QGIS to use (default: conda if present)")
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    arguments = options.arguments[1:] if options.arguments[:1] == ["--"] else options.arguments

    if options.command == "package":
        print(build_zip(Path(arguments[0]) if arguments else CHECKOUT / "dist"))
        return 0
    if options.command == "exec" and not arguments:
        parser.error("exec needs a command, as in: exec -- qgis_process list")
    environment = prepare(options.qgis)
    if options.command == "exec":
        try:
            os.execvpe(arguments[0], arguments, environment.variables)
        except FileNotFoundError:
            sys.exit(f"There is no program called {arguments[0]} in this environment.")
    if options.command == "lint":
        return lint(environment)
    if options.command == "test":
        ensure_screen()
        return environment.run("pytest", *arguments, cwd=CHECKOUT)
    script = {"demo": "scripts/demo.py", "bench": "benchmarks/run.py", "docs": "scripts/reference.py"}[options.command]
    return environment.run("python", CHECKOUT / script, *arguments)


if __name__ == "__main__":
    sys.exit(main())

"""Times each case through qgis_process, as a desktop task and from Python, beside its peers, and prints a table."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parent / "scripts"), str(HERE.parent / "tests")]

from case import Case, NoRealData  # noqa: E402
from environment import HOME  # noqa: E402

from support.command_line import arguments  # noqa: E402

INTERFACES = ("qgis_process", "task", "python", "peers")


def peer_python() -> Path:
    """Peers get the newest libraries, in an environment of their own."""
    prefix, wanted = HOME / "peers", HERE / "peers" / "requirements.txt"
    record = prefix / wanted.name
    if not record.exists() or record.read_text() != wanted.read_text():
        if not prefix.exists():
            subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
        subprocess.run([prefix / "bin" / "pip", "install", "-qq", "-r", wanted], check=True, env=plain_variables())
        shutil.copy(wanted, record)
    return prefix / "bin" / "python"


def plain_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name == "PATH" or str(HOME) not in value}


def prepared(case: Case, size: str, afresh: bool) -> Path:
    folder = HOME / "bench" / case.name.replace(" ", "-") / size
    record = folder / "values.json"
    if afresh or not record.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        record.write_text(json.dumps(case.prepare(folder, size), default=str))
    return record


def in_process(python: Path | str, *words: Path | str, variables: dict[str, str] | None = None) -> dict[str, float]:
    done = subprocess.run([python, HERE / "timed.py", *words], capture_output=True, text=True, env=variables)
    if not done.stdout.rstrip().endswith("}"):
        sys.exit(f"{words} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def whole_command(command: list[str]) -> dict[str, float]:
    runs: list[dict[str, float]] = []
    while not runs or (len(runs) < 3 and sum(run["seconds"] for run in runs) < 4):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"This failed: {' '.join(command)}")
        seconds = time.perf_counter() - start
        runs.append({"seconds": seconds, "cpu": usage.ru_utime + usage.ru_stime, "mb": usage.ru_maxrss / 1024})
    return min(runs, key=lambda run: run["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only cases whose name or module contains one of these")
    parser.add_argument("--size", choices=["small", "large"])
    parser.add_argument("--only", choices=INTERFACES, action="append", help="time only this interface")
    parser.add_argument("--afresh", action="store_true", help="write the inputs again")
    parser.add_argument("--cpu", action="store_true", help="show processor time, for a busy machine")
    options = parser.parse_args()
    wanted, clock = options.only or INTERFACES, "cpu" if options.cpu else "seconds"

    def cell(result: dict[str, float] | None) -> str:
        return f"{result[clock]:.{2 if result[clock] < 10 else 1}f} s, {max(result['mb'], 0):.0f} MB" if result else "–"

    idle = whole_command(["qgis_process", "help", "nivalis:checksetup"]) if "qgis_process" in wanted else {}
    print(f"qgis_process alone, subtracted below: {cell(idle)}\n")
    print("| Job | Input | `qgis_process` | Desktop task | Python | Peer | Peer ÷ Python |\n|" + " --- |" * 7)
    for module in sorted(path.stem for path in (HERE / "cases").glob("[a-z]*.py")):
        source = (HERE / "cases" / f"{module}.py").read_text()
        if options.names and not any(name in module or name in source for name in options.names):
            continue
        for case in importlib.import_module(f"cases.{module}").CASES:
            if options.names and not any(name in module or name in case.name for name in options.names):
                continue
            for size in [options.size] if options.size else case.sizes:
                try:
                    small = prepared(case, "small", options.afresh)
                    files = [small if size == "small" else prepared(case, size, options.afresh), small]
                except NoRealData:
                    print(f"| {case.name} | needs NIVALIS_TEST_DATA | | | | | |")
                    break
                command = task = python = None
                if case.algorithm and "qgis_process" in wanted:
                    command = whole_command(arguments(case.algorithm, json.loads(files[0].read_text())))
                    command = {name: value - idle[name] for name, value in command.items()}
                if case.algorithm and "task" in wanted:
                    task = in_process(sys.executable, "task", case.algorithm, *files)
                if "python" in wanted:
                    python = in_process(sys.executable, "python", f"{module}:{case.name}", *files)
                peers = {
                    label: in_process(peer_python(), "peer", peer, *files, variables=plain_variables())
                    for label, peer in (case.peers.items() if "peers" in wanted else ())
                }
                beside = "; ".join(f"{label}: {cell(result)}" for label, result in peers.items()) or "–"
                ratio = f"{min(one[clock] for one in peers.values()) / python[clock]:.1f}×" if peers and python else "–"
                row = [case.name, case.sizes[size], cell(command), cell(task), cell(python), beside, ratio]
                print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()

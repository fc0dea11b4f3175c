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
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parent / "scripts"), str(HERE.parent / "tests")]

from case import Case, NoRealData  # noqa: E402
from environment import HOME, ensure_screen  # noqa: E402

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


def write_inputs(module: str, name: str, size: str, record: Path) -> None:
    case = next(one for one in importlib.import_module(f"cases.{module}").CASES if one.name == name)
    record.write_text(json.dumps(case.prepare(record.parent, size), default=str))


def prepared(module: str, case: Case, size: str, afresh: bool) -> Path:
    folder = HOME / "bench" / case.name.replace(" ", "-") / size
    record = folder / "values.json"
    if afresh or not record.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        # In a process of its own: a command that we start inherits our peak memory.
        with ProcessPoolExecutor(1) as apart:
            apart.submit(write_inputs, module, case.name, size, record).result()
    return record


def in_process(python: Path | str, *words: Path | str, variables: dict[str, str] | None = None) -> dict[str, float]:
    done = subprocess.run([python, HERE / "timed.py", *words], capture_output=True, text=True, env=variables)
    if not done.stdout.rstrip().endswith("}"):
        sys.exit(f"{words} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def whole_command(command: list[str]) -> dict[str, float]:
    runs: list[dict[str, float]] = []
    while not runs or (len(runs) < 3 and sum(run["seconds"] for run in runs) < 2.5):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"This failed: {' '.join(command)}")
        seconds = time.perf_counter() - start
        runs.append({"seconds": seconds, "cpu": usage.ru_utime + usage.ru_stime, "mb": usage.ru_maxrss / 1024})
    return min(runs, key=lambda run: run["seconds"])


def measure(module: str, case: Case, size: str, options: argparse.Namespace) -> dict[str, dict[str, float]]:
    """Results by interface, then by peer."""
    small = prepared(module, case, "small", options.afresh)
    files = [small if size == "small" else prepared(module, case, size, options.afresh), small]
    results = {}
    if case.algorithm and "qgis_process" in options.only:
        command = whole_command(arguments(case.algorithm, json.loads(files[0].read_text())))
        results["qgis_process"] = {name: value - qgis_alone()[name] for name, value in command.items()}
    if case.algorithm and "task" in options.only:
        results["task"] = in_process(sys.executable, "task", case.algorithm, *files)
    if "python" in options.only:
        results["python"] = in_process(sys.executable, "python", f"{module}:{case.name}", *files)
    for label, peer in case.peers.items() if "peers" in options.only else ():
        results[label] = in_process(peer_python(), "peer", peer, *files, variables=plain_variables())
    return results


@cache
def qgis_alone() -> dict[str, float]:
    """The best of several: one cold start here would flatter every case."""
    starts = [whole_command(["qgis_process", "help", "nivalis:checksetup"]) for _ in range(4)]
    return min(starts, key=lambda start: start["seconds"])


def plugin_start_s() -> float:
    desktop = ["xvfb-run", "-a", "qgis", "--nologo", "--noversioncheck", "--code", HERE / "loading.py"]
    return float(subprocess.check_output(desktop, stderr=subprocess.DEVNULL))


def cell(result: dict[str, float] | None, clock: str) -> str:
    return f"{result[clock]:.{2 if result[clock] < 10 else 1}f} s, {max(result['mb'], 0):.0f} MB" if result else "–"


def row(case: Case, size: str, results: dict[str, dict[str, float]], clock: str) -> str:
    peers = {label: results[label] for label in case.peers if label in results}
    beside = "; ".join(f"{label}: {cell(result, clock)}" for label, result in peers.items()) or "–"
    fastest = min((result[clock] for result in peers.values()), default=None)
    ratio = f"{fastest / results['python'][clock]:.1f}×" if fastest and "python" in results else "–"
    ours = [cell(results.get(interface), clock) for interface in INTERFACES[:3]]
    return "| " + " | ".join([case.name, case.sizes[size], *ours, beside, ratio]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only cases whose name contains one, or whose module is one")
    parser.add_argument("--size", choices=["small", "large"])
    parser.add_argument("--only", choices=INTERFACES, action="append", help="time only this interface")
    parser.add_argument("--afresh", action="store_true", help="write the inputs again")
    parser.add_argument("--cpu", action="store_true", help="show processor time, without that of child processes")
    options = parser.parse_args()
    options.only, clock = options.only or INTERFACES, "cpu" if options.cpu else "seconds"
    if not options.names:
        ensure_screen()
        print(f"qgis_process alone, subtracted below: {cell(qgis_alone(), clock)}")
        print(f"Starting the plugin in the desktop: {1000 * min(plugin_start_s() for _ in range(5)):.0f} ms\n")
    print("| Job | Input | `qgis_process` | Desktop task | Python | Peer | Peer ÷ Python |\n|" + " --- |" * 7)
    modules = sorted(path.stem for path in (HERE / "cases").glob("[a-z]*.py"))
    words = set(options.names) - set(modules)
    for module in modules:
        for case in getattr(importlib.import_module(f"cases.{module}"), "CASES", ()):
            if options.names and module not in options.names and not any(word in case.name for word in words):
                continue
            try:
                for size in [options.size] if options.size else case.sizes:
                    print(row(case, size, measure(module, case, size, options), clock), flush=True)
            except NoRealData:
                print(f"| {case.name} | needs NIVALIS_TEST_DATA | | | | | |")


if __name__ == "__main__":
    main()

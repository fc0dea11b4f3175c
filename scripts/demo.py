"""Runs every algorithm through qgis_process on the synthetic sample, and leaves a project, reports and a picture."""

from __future__ import annotations

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from environment import CHECKOUT

sys.path.append(str(CHECKOUT / "tests"))

from demo_project import save_picture, save_project

from nivalis.processing_provider.algorithm import Algorithm
from nivalis.processing_provider.provider import algorithm_classes
from support.command_line import qgis_process
from support.qgis_app import start


def demonstrate(algorithm: Algorithm, folder: Path) -> dict[str, str]:
    values = {**algorithm.example_values(folder / "sample"), **algorithm.example_outputs(folder / "results")}
    results = qgis_process(algorithm.name(), **values)
    print(f"{algorithm.name()}: {results['SUMMARY']}", flush=True)
    return results


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else CHECKOUT / "demo").resolve()
    print(qgis_process("sampledata", OUTPUT=folder / "sample")["SUMMARY"], flush=True)
    start()
    every = [kind() for kind in algorithm_classes()]
    algorithms = [one for one in every if (one.name() in sys.argv[2:] if sys.argv[2:] else one.name() != "sampledata")]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        results = list(pool.map(lambda algorithm: demonstrate(algorithm, folder), algorithms))
    maps = save_project(folder / "nivalis-demo.qgz", list(zip(algorithms, results, strict=True)))
    save_picture(folder / "maps.png", maps)
    print(f"\nAll of this is synthetic. Open nivalis-demo.qgz, maps.png and the reports in results/, under {folder}")


if __name__ == "__main__":
    main()

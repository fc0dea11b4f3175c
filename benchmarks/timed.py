"""Times one job in this process and prints the result: timed.py python|task|peer NAME VALUES.json WARM-UP.json"""

import importlib
import json
import resource
import sys
import time
from pathlib import Path


def job(interface, name):
    if interface == "peer":
        return importlib.import_module(f"peers.{name}").run
    if interface == "python":
        module, case = name.split(":")
        return next(one for one in importlib.import_module(f"cases.{module}").CASES if one.name == case).python
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.qgis_app import run_task, start

    start()
    return lambda values: run_task(name, **values)


def peak_mb():
    status = Path("/proc/self/status")
    if status.exists():
        # getrusage would count the parent's peak too.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


if __name__ == "__main__":
    run = job(*sys.argv[1:3])
    values, warm_up = (json.loads(Path(path).read_text()) for path in sys.argv[3:5])
    idle = peak_mb()
    run(warm_up)
    times, cpu = [], time.process_time()
    while not times or (len(times) < 3 and sum(times) < 1.5):
        start = time.perf_counter()
        run(values)
        times.append(time.perf_counter() - start)
    cpu = (time.process_time() - cpu) / len(times)
    print(json.dumps({"seconds": min(times), "cpu": cpu, "mb": peak_mb() - idle}), flush=True)

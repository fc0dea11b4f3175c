"""A run in a process of its own, which the kernel ends without warning when a file grows past a size."""

import multiprocessing
import resource
import signal
import sys

from .qgis_app import run_task, start

# The processes are forked from one that has imported these and has run nothing, so each starts at once.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["qgis.core", "pandas", "scipy.spatial", "matplotlib.figure", "onnx", "lightgbm"])


def killed_while_writing(name, values, size):
    process = _PROCESSES.Process(target=_run, args=(name, values, size))
    process.start()
    process.join(600)
    process.kill()
    return process.exitcode == -signal.SIGXFSZ


def _run(name, values, size):
    start()
    sys.dont_write_bytecode = True
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    run_task(name, **values)

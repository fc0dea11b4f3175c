"""Prints the milliseconds that importing the plugin and registering its algorithms take in a running QGIS."""

import os
import time

import processing  # noqa: F401  (QGIS loads it before other plugins)
from qgis.core import QgsApplication

application = QgsApplication([], False)
application.initQgis()
start = time.perf_counter()
plugin = __import__("nivalis").classFactory(None)
plugin.initProcessing()
print(1000 * (time.perf_counter() - start), flush=True)
os._exit(0)

"""Run inside the QGIS desktop: prints the seconds that QGIS itself recorded for starting the plugin."""

import os

import qgis.utils

os.write(1, qgis.utils.plugin_times["nivalis"].removesuffix("s").encode())
os._exit(0)

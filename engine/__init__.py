"""The science and the file handling of Nivalis. Nothing here imports QGIS or Qt."""

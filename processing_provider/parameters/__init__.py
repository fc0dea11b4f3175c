"""Each kind of parameter says how QGIS shows it and how its value becomes plain data for the engine."""

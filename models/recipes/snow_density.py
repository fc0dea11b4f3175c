"""Trains models/snow_density.onnx: python3 scripts/run.py exec -- python models/recipes/snow_density.py [REPORT.html]

NIVALIS_TEST_DATA names the data folder. It takes a few minutes of one processor.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

from nivalis.engine.density.training import train_snow_density
from nivalis.engine.io.blocks import using

DATA = Path(os.environ["NIVALIS_TEST_DATA"]) / "density"
CLASS_MAP = DATA / "grids-western-us" / "SnowClass_GL_50km_0.50degree_2021_v01.0.tif"

CREDIT = (
    "Daily snow depth and SWE, October to June of the water years 2013 to 2024, from the USDA NRCS (SNOTEL and "
    "cooperating networks), the California Department of Water Resources, and the Province of British Columbia (Open "
    "Government Licence - British Columbia), as gathered by egagli/global_snow_networks"
)
LIMITS = (
    "The training stations are mountain sites of western North America, mostly in sheltered clearings. Wind-packed "
    "tundra and prairie snow, and the light snow of the taiga, are hardly among them: expect a bias there.",
    "It uses no coordinates. The latitude only tells the hemisphere, and so the day of the season.",
    "Snow pillows read too high under thin snow. So under 10 cm for a single date, and under 5 cm in a series, Nivalis "
    "lets the trees give way to Sturm's formula and to a settling model. Nothing validates those depths.",
    "Depths under 5 cm, and July to September (January to March in the south), are outside its training range.",
)


def records() -> pd.DataFrame:
    daily = pd.read_csv(DATA / "snow-networks" / "snow_daily.csv.gz", parse_dates=["date"])
    sites = pd.read_csv(DATA / "snow-networks" / "stations.csv", index_col="code")
    return daily.join(sites[["lon", "lat"]], on="station")


def main() -> None:
    # On a busy machine LightGBM's threads spend their time waiting for each other.
    with tempfile.TemporaryDirectory() as folder, using(workers=1):
        trained = train_snow_density(
            records(),
            Path(__file__).resolve().parents[1] / "snow_density.onnx",
            snow_classes=shutil.copy(CLASS_MAP, folder),  # GDAL writes beside what it opens
            max_samples=350_000,
            credit=CREDIT,
            limits=LIMITS,
            report=sys.argv[1] if len(sys.argv) > 1 else None,
        )
    print(trained.report.inputs["Stations"])
    print(pd.DataFrame(trained.scores).T.round(3).to_string())


if __name__ == "__main__":
    main()

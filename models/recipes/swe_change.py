"""Trains swe_change.onnx on three regions of GlobSnow v3.0. An argument names a file for the training report.

The last three winters and all of Finland are held out for the card's scores; then the network learns from everything.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from nivalis.engine.change.training import train_swe_change
from nivalis.engine.progress import Progress

CUBES = Path(os.environ["NIVALIS_TEST_DATA"]) / "swe" / "globsnow3-cubes"
MODEL = Path(__file__).resolve().parents[1] / "swe_change.onnx"
REGIONS = {
    f"globsnow3_{key}_72x72_19991011_20130524.nc": name
    for key, name in (("greatlakes", "Great Lakes"), ("prairies", "Prairies"), ("finland-nwrussia", "Finland"))
}
CREDIT = (
    "ESA GlobSnow v3.0 daily SWE (Finnish Meteorological Institute; Luojus et al. 2021, "
    "doi:10.1038/s41597-021-00939-2), January to April of 2000 to 2013, over the Great Lakes, the Prairies, and "
    "Finland with north-west Russia."
)
LIMITS = (
    "It was trained on one product with 25 km cells, which masks mountains. Its skill on other products is unmeasured.",
    "Its thresholds were chosen on maps of 1,800 km a side. Snow-free land pulls the similarity towards 1.",
)


def with_region_names(text: str) -> str:
    for file, name in REGIONS.items():
        text = text.replace(file, name)
    return text


def main(report: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # GDAL may write side files next to what it opens.
        *learnt, unseen = (shutil.copyfile(CUBES / file, Path(folder) / file) for file in REGIONS)
        trained = train_swe_change(
            learnt,
            Path(folder) / MODEL.name,
            test_regions=[unseen],
            test_winters=3,
            epochs=22,
            compare=False,
            report=report,
            progress=Progress(say=print),
        )
    card = trained.model.card
    scores = {with_region_names(name): row for name, row in card.scores.items()}
    card = replace(card, credit=CREDIT, limits=LIMITS, split=with_region_names(card.split), scores=scores)
    trained.model.with_card(card).save(MODEL)
    print(trained.report.answer, card.to_json(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What every report of a density model's run says: which model ran, and where it left its training range."""

from __future__ import annotations

import numpy as np

from ..learning.reporting import add_card
from ..report.builder import Report
from .pretrained import DensityModel
from .series import LONGEST_GAP_DAYS
from .words import MODEL_USED, OUTSIDE, SERIES, SINGLE

SERIES_RULE = (
    "The series model runs where a winter's record is daily or nearly so, begins before the snow does, and has no gap "
    f"of more than {LONGEST_GAP_DAYS} days that ends in snow. Everything else gets the single-date model."
)


def which_ran(counts: np.ndarray) -> str:
    """A sentence, from the number of values with each code of `MODEL_USED`."""
    single, series = (counts[code] + counts[code + OUTSIDE] for code in (SINGLE, SERIES))
    if single and series:
        share = np.clip(series / (single + series), 0.01, 0.99)
        return f"The series model gave {share:.0%} of the estimates, and the single-date model the rest."
    return f"The {'series' if series else 'single-date'} model gave every estimate."


def add_model_use(report: Report, model: DensityModel, counts: np.ndarray, what: str) -> None:
    outside, estimates = counts[SINGLE + OUTSIDE] + counts[SERIES + OUTSIDE], counts[SINGLE:].sum()
    if outside > 0.05 * estimates:
        report.caution(f"{outside / estimates:.0%} of the estimates lie outside the model's training range.")
    columns = {"Model": [entry.label for entry in MODEL_USED.classes], what: list(counts)}
    report.table("Which model ran", columns, SERIES_RULE)
    add_card(report, model.model)

"""How a depth model did on held-out stations, beside its rivals, and whether Grody's tree helps it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..learning.scores import RegressionScores, regression_scores
from .formulas import chang_cm
from .ground import COVER, FOREST
from .screen import DENSE_FOREST_PERCENT, snow_free
from .validation import HeldOut
from .words import Cover, Reason

SNOWY_CM = 5.0
# Stations that hardly ever report bare ground cannot show whether a model finds it without the screen.
_LEAST_ZEROS = 0.05

MODEL, SCREENED, UNSCREENED = "The model", "The model with Grody's screen", "The model without the screen"
BLIND, MEAN, CHANG = "The same learner without brightness temperatures", "The mean depth", "Chang's formula"
POOLED, SHUFFLED = "One regressor for all classes", "The model on a random split, as in the paper"


@dataclass(frozen=True)
class Skill:
    """`after_screen` is the held-out depth as a screened map would show it: zero or unknown where the tree objects."""

    frame: pd.DataFrame
    held: HeldOut
    shuffled: np.ndarray
    split: str
    after_screen: np.ndarray
    screened: bool
    per_class: bool
    has_static: bool

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        held: HeldOut,
        shuffled: np.ndarray,
        split: str,
        screen: str,
        *,
        per_class: bool,
        has_static: bool,
    ) -> Skill:
        reasons, observed = frame.reason.to_numpy(), frame.depth_cm.to_numpy()
        after = np.where(reasons == Reason.RETRIEVED, held.chosen, np.nan)
        after[snow_free(reasons) & ~np.asarray(frame.get(FOREST, 0) >= DENSE_FOREST_PERCENT)] = 0
        # On the same rows, or the screen would win by leaving out the hard ones.
        plain = regression_scores(observed, np.where(np.isnan(after), np.nan, held.chosen))
        helps = regression_scores(observed, after).rmse <= plain.rmse or np.mean(observed == 0) < _LEAST_ZEROS
        screened = bool(helps) if screen == "auto" else screen == "grody"
        return cls(frame, held, shuffled, split, after, screened, per_class, has_static)

    @property
    def estimates(self) -> np.ndarray:
        """As the model maps."""
        return self.after_screen if self.screened else self.held.chosen

    @property
    def chang(self) -> np.ndarray:
        return chang_cm(self.frame["19H"].to_numpy(), self.frame["37H"].to_numpy())

    @property
    def blind_name(self) -> str:
        return BLIND if self.has_static else MEAN

    @property
    def omission(self) -> tuple[int, int]:
        """How many records with snow the tree rejects, and of how many."""
        snowy = self.frame[self.frame.depth_cm >= SNOWY_CM]
        return int((snowy.reason != Reason.RETRIEVED).sum()), len(snowy)

    @property
    def omission_rate(self) -> float:
        missed, snowy = self.omission
        return missed / snowy if snowy else np.nan

    def scores(self, estimates: np.ndarray, rows: np.ndarray | slice = slice(None)) -> RegressionScores:
        return regression_scores(self.frame.depth_cm.to_numpy()[rows], estimates[rows])

    def comparison(self) -> dict[str, RegressionScores]:
        other = {UNSCREENED: self.held.chosen} if self.screened else {SCREENED: self.after_screen}
        rivals = {
            MODEL: self.estimates,
            self.blind_name: self.held.without_brightness,
            CHANG: self.chang,
            **other,
            **({POOLED: self.held.pooled} if self.per_class else {}),
            SHUFFLED: self.shuffled,
        }
        return {name: self.scores(estimates) for name, estimates in rivals.items()}


def cover_names(frame: pd.DataFrame) -> np.ndarray:
    codes = frame[COVER] if COVER in frame else pd.Series(np.nan, frame.index)
    return codes.map({float(cover): cover.word for cover in Cover}).fillna("unknown").to_numpy(str)

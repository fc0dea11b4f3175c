"""From a pair's numbers to words: changed or not, and which event."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from ..errors import ModelError
from ..learning.model import Model
from .vocabulary import ABLATION, NO, NO_EVENT, SNOWFALL, TURN, UNCERTAIN, YES


@dataclass(frozen=True)
class Rules:
    """What a model's card settles, under these names.

    `threshold` divides the network's similarity into "change" and "no change". Half of the pairs labelled "change" lie
    below `clear_change`. The two SSIM limits are those of the paper's labels. The last two describe the training maps.
    """

    threshold: float
    clear_change: float
    no_change_ssim: float
    change_ssim: float
    ssim_data_range_mm: float
    cell_size_m: float
    highest_swe_mm: float

    @classmethod
    def of(cls, model: Model) -> Rules:
        try:
            return cls(*(float(model.card.settings[field.name]) for field in fields(cls)))
        except (KeyError, TypeError, ValueError):
            raise ModelError(
                f"{model.name} is not a SWE change model: its card lacks the thresholds. "
                "Choose a model made by Train a SWE change model, or none for the one that comes with Nivalis."
            ) from None

    def verdicts(self, similarity: np.ndarray, ssim: np.ndarray) -> np.ndarray:
        """The network's answer where the labels cover the pair, and uncertain where they say nothing or disagree.

        Even snowfall on deep snow hardly moves plain SSIM, so a similarity as low as a typical change needs no support.
        """
        alike = similarity >= self.threshold
        changed = ~alike & ((ssim <= self.change_ssim) | (similarity < self.clear_change))
        return np.select([changed, alike & (ssim >= self.no_change_ssim)], [YES, NO], UNCERTAIN)


def events(change_mm: np.ndarray, earlier_change_mm: np.ndarray, negligible_mm: float) -> np.ndarray:
    """The event that two consecutive changes make; None if the earlier one is unknown (NaN) and would decide it."""
    now, before = (np.sign(change) * (np.abs(change) > negligible_mm) for change in (change_mm, earlier_change_mm))
    words = np.select([now * before < 0, now + before == 2, now + before == -2], [TURN, SNOWFALL, ABLATION], NO_EVENT)
    return np.where(np.isnan(before) & (now != 0), None, words.astype(object))  # type: ignore[call-overload]

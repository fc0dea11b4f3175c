"""Trains models/snow_cover_paper.onnx: the forest of Yang et al. (2023), on its 100,000 public pixels."""

from __future__ import annotations

from labelled_pixels import (
    LIMITS,
    MODELS,
    TUOLUMNE_CREDIT,
    by_sensor,
    glaciers,
    samples_of,
    summer_city_percent,
    tuolumne,
)

from nivalis.engine.cover.classes import SURFACES, TASK
from nivalis.engine.cover.settings import PRESETS
from nivalis.engine.learning.card import Card
from nivalis.engine.learning.conversion import to_model
from nivalis.engine.learning.fitting import fit
from nivalis.engine.learning.folds import random_folds
from nivalis.engine.learning.learners import Learner
from nivalis.engine.learning.scores import Detection
from nivalis.engine.learning.validation import cross_predict

FOREST = Learner(*PRESETS["paper"], classify=True)


def main() -> None:
    samples, points = samples_of(tuolumne()), glaciers()
    fitted = fit(FOREST, samples)
    held_out = cross_predict(FOREST, samples, random_folds(len(samples)))[1] > 0.5
    card = Card(
        TASK,
        title="Snow cover: the forest of Yang et al. (2023)",
        classes=SURFACES,
        credit=TUOLUMNE_CREDIT,
        split="Glacier points that it never saw, and five random folds of its own scene as in the paper.",
        scores={
            **by_sensor("unseen glaciers", points, fitted.predict(samples_of(points))),
            "Tuolumne, random folds": Detection.of(samples.target == 1, held_out).summary(),
        },
        limits=(
            "It learned from one scene and is in effect a threshold on blue: it calls most glacier ice snow, and "
            f"{summer_city_percent(fitted.predict):.1f}% of a summer scene of Cape Town.",
            *LIMITS,
        ),
    )
    to_model(fitted, card).save(MODELS / "snow_cover_paper.onnx")
    print(*card.scores.items(), card.limits[0], sep="\n")


if __name__ == "__main__":
    main()

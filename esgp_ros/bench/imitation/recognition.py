"""`esgp bench recognition`: which of RAIL's six skills a motion is, and whether it is familiar."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import PREFIXES, RATE, Split, rail
from esgp_ros.bench.imitation.protocol import averaged, chosen, seeds, shortened
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.evaluation.metrics import dtw_distances
from esgp_ros.imitation.forecast import Status
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.skill import Skill

_CONFIDENCE_BINS = 5
# One certain mistake should weigh heavily on the log loss, but leave it finite.
_LEAST_PROBABILITY = 1e-12
Trials = Iterator[dict[str, Any]]


def run(settings: BenchSettings) -> list[Row]:
    splits = [shortened(split) for split in rail()] if settings.quick else rail()
    methods = chosen({"nearest-dtw": _nearest_by_dtw, "esgp": _libraries}, settings)
    return averaged(
        {"task": "rail-recognition", "method": name, **trial}
        for name, trials in methods.items()
        for trial in trials(splits, settings)
    )


def probability_scores(probabilities: Array, truths: Array) -> dict[str, float]:
    """Score `probabilities` (n_motions, n_skills) against each motion's true skill, an index.

    The calibration error is the mean gap between the top probability and how often it is right,
    in bins of that probability.
    """
    motions = np.arange(len(truths))
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truths
    bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    misses = probabilities - np.eye(probabilities.shape[1])[truths]
    return {
        "accuracy": right.mean(),
        "confidence": confidence.mean(),
        "calibration_error": np.abs(np.bincount(bins, confidence - right)).sum() / len(truths),
        "brier": np.sum(misses**2, axis=1).mean(),
        "log_loss": -np.log(np.maximum(probabilities[motions, truths], _LEAST_PROBABILITY)).mean(),
    }


def _nearest_by_dtw(splits: list[Split], settings: BenchSettings) -> Trials:
    """The skill of the demonstration that has the nearest beginning, of whatever length."""
    for prefix in PREFIXES:
        for truth, seen in _shown(splits, prefix):
            distances = [
                min(dtw_distances(seen, motion).min() for motion in split.train) for split in splits
            ]
            yield {"prefix": prefix, "seed": 0, "accuracy": float(np.argmin(distances) == truth)}


def _libraries(splits: list[Split], settings: BenchSettings) -> Trials:
    for seed in seeds(settings):
        library = SkillLibrary(
            {split.name: Skill.learn(split.train, rate=RATE, seed=seed) for split in splits}
        )
        for prefix in PREFIXES:
            shown = _shown(splits, prefix)
            answers = [library.recognize(seen) for _, seen in shown]
            probabilities = np.array([[answer[name] for name in library] for answer in answers])
            scores = probability_scores(probabilities, np.array([truth for truth, _ in shown]))
            yield {"prefix": prefix, "seed": seed, **scores, **_unfamiliar(library, shown, prefix)}


def _unfamiliar(
    library: SkillLibrary, shown: list[tuple[int, Array]], prefix: str
) -> dict[str, float]:
    """How often a motion is flagged by its own skill and, half seen, by another task's skills."""

    def flagged(name: str, seen: Array) -> bool:
        return library[name].forecast(seen).status is Status.UNFAMILIAR

    motions = [(list(library)[truth], seen) for truth, seen in shown]
    rates = {"unfamiliar_own": float(np.mean([flagged(*motion) for motion in motions]))}
    if prefix == "50%":
        flags = [
            flagged(other, seen)
            for own, seen in motions
            for other in library
            if other.partition("-")[0] != own.partition("-")[0]
        ]
        rates["unfamiliar_other"] = float(np.mean(flags))
    return rates


def _shown(splits: list[Split], prefix: str) -> list[tuple[int, Array]]:
    return [(truth, seen) for truth, split in enumerate(splits) for seen, _ in split.trials(prefix)]

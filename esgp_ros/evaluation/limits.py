"""Thresholds on an evaluation, which make it a regression test."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from esgp_ros.errors import EsgpError
from esgp_ros.evaluation.episodes import OURS
from esgp_ros.evaluation.summary import Evaluation


class Limit(NamedTuple):
    metric: str
    help: str
    largest: float = math.inf


# A name that starts with "max" is a ceiling, and one with "min" a floor.
LIMITS = {
    "max-rmse": Limit("rmse", "the largest RMSE"),
    "max-dtw": Limit("dtw", "the largest DTW distance"),
    "max-end-error": Limit("end_error", "the largest end error"),
    "max-orientation-error": Limit("orientation_error", "the largest orientation error, in rad"),
    "min-coverage": Limit("coverage_95", "the least share of points inside the 95% band", 1),
    "max-unfamiliar": Limit("unfamiliar", "the largest share of motions called unfamiliar", 1),
    "max-latency": Limit("latency", "the largest 99th percentile of the latency, in ms"),
}


def check_thresholds(thresholds: Mapping[str, float]) -> None:
    for name, threshold in thresholds.items():
        largest = LIMITS[name].largest
        if not 0 <= threshold <= largest:
            wanted = "0 or more" if math.isinf(largest) else f"from 0 to {largest:g}"
            raise EsgpError(f"--{name} is {threshold:g}; it must be {wanted}")


def failures(evaluation: Evaluation, thresholds: Mapping[str, float]) -> list[str]:
    """A sentence for each threshold that is crossed, at whichever main prefix is the worst."""
    sentences = []
    for name, threshold in thresholds.items():
        figures = _figures(evaluation, name)
        side, sign = ("above", 1) if name.startswith("max") else ("below", -1)
        worst, figure = max((sign * value, figure) for figure, value in figures.items())
        if not worst <= sign * threshold:
            sentences.append(f"{figure} is {sign * worst:.4g}, {side} --{name} {threshold:g}")
    return sentences


def _figures(evaluation: Evaluation, name: str) -> dict[str, float]:
    metric = LIMITS[name].metric
    if metric == "latency":
        return {"the latency's p99 in ms": evaluation.latency_ms["p99"]}
    if metric not in evaluation.means:
        channels = ", ".join(evaluation.space.names)
        raise EsgpError(f"--{name} cannot be checked: a motion of {channels} has no {metric}")
    return {
        f"{metric} at prefix {prefix}": evaluation.means.loc[(prefix, OURS), metric]
        for prefix in evaluation.main_prefixes
    }

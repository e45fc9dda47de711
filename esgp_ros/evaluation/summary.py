"""The scores of several episodes, as a table and as JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from esgp_ros.evaluation.episodes import OURS, Episode
from esgp_ros.evaluation.metrics import distance_columns
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.forecast import Status
from esgp_ros.imitation.report import with_unit


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`model` is the path of what was scored, or None if one motion was left out at a time."""

    model: str | None
    episodes: Sequence[Episode]

    @property
    def space(self) -> Space:
        """The channels in which the errors are measured."""
        return self.episodes[0].response

    @property
    def unit(self) -> str:
        """That of the distances, or "" for plain channels."""
        columns = distance_columns(self.space)
        return self.space.kinds[columns[0]].unit if columns else ""

    @property
    def main_prefixes(self) -> list[str]:
        return [next(iter(self.episodes[0].trials)), "25%", "50%"]

    @property
    def main_metric(self) -> str:
        return "rmse" if distance_columns(self.space) else "orientation_error"

    @cached_property
    def means(self) -> pd.DataFrame:
        """Each metric's mean over the episodes, by prefix and method."""
        trials = [
            {"prefix": prefix, "method": method, **scores}
            | ({"unfamiliar": float(trial.status is Status.UNFAMILIAR)} if method == OURS else {})
            for episode in self.episodes
            for prefix, trial in episode.trials.items()
            for method, scores in trial.scores.items()
        ]
        return pd.DataFrame(trials).groupby(["prefix", "method"], sort=False).mean()

    @property
    def table(self) -> pd.DataFrame:
        return self.means.loc[self.main_prefixes]

    @cached_property
    def latency_ms(self) -> dict[str, float]:
        """The wall time from a point to its forecast."""
        latencies = 1e3 * np.concatenate([episode.latencies for episode in self.episodes])
        figures = np.percentile(latencies, [50, 99, 100]).tolist()
        return dict(zip(("median", "p99", "max"), figures, strict=True))

    @cached_property
    def plan_error(self) -> float | None:
        """Each motion's worst miss at a place where the takes stop together, on average."""
        worst = [one.plan_errors.max() for one in self.episodes if len(one.plan_errors)]
        return float(np.mean(worst)) if worst else None

    def describe_plan(self) -> str:
        if self.plan_error is None:
            return "the takes stop together nowhere, so the plan is not scored"
        miss = with_unit(self.plan_error, self.unit)
        return f"the plan passes within {miss} of each place where the takes stop together"

    def describe(self) -> str:
        count = len(self.episodes)
        motions = f"{count} motion{'s' * (count != 1)}"
        subject = (
            f"{self.model} on {motions}" if self.model else f"{motions}, each left out in turn"
        )
        units = [f"distances in {self.unit}"] * bool(self.unit)
        if self.space != self.episodes[0].space:
            subject += f"; errors of the response, {', '.join(self.space.names)}"
        return "; ".join([subject, *units, *["angles in rad"] * bool(self.space.quaternions)])

    def describe_latency(self) -> str:
        figures = (f"{name} {value:.3g} ms" for name, value in self.latency_ms.items())
        return f"latency of a forecast: {', '.join(figures)}"

    def as_text(self) -> str:
        table = self.table.to_string(float_format=number, na_rep="")
        return f"{self.describe()}\n\n{table}\n\n{self.describe_plan()}\n{self.describe_latency()}"

    def as_json(self, failures: Sequence[str]) -> str:
        content = {
            "model": self.model,
            "unit": self.unit,
            "failures": list(failures),
            "plan_error": self.plan_error,
            "latency_ms": self.latency_ms,
            "summary": [
                {"prefix": prefix, "method": method, **scores.dropna().to_dict()}
                for (prefix, method), scores in self.means.iterrows()
            ],
            "episodes": [_record(episode) for episode in self.episodes],
        }
        return json.dumps(content, indent=1)


def number(value: float) -> str:
    """Three significant digits, with no exponent."""
    return np.format_float_positional(round(value, 6), 3, fractional=False, trim="-")


def _record(episode: Episode) -> dict[str, Any]:
    forecasts = [
        {"prefix": prefix, "shown": trial.shown, "skill": trial.skill, "status": trial.status}
        | trial.scores[OURS]
        for prefix, trial in episode.trials.items()
    ]
    return {
        "name": episode.motion.name,
        "points": len(episode.motion.points),
        "plan_errors": episode.plan_errors.tolist(),
        "forecasts": forecasts,
    }

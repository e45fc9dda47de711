"""Watching one motion, point by point."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.imitation.forecast import Forecast, Status
from esgp_ros.imitation.resampling import Resampler

if TYPE_CHECKING:
    from esgp_ros.imitation.skill import Skill


class Session:
    def __init__(self, skills: Mapping[str, "Skill"], warm_up: int = 3) -> None:
        self._skills, self._warm_up = skills, warm_up
        first = next(iter(skills.values()))
        self._space, self._rate = first.space, first.rate
        self._resampler = Resampler(first.rate, first.space)
        self._seen: list[Array] = []
        self._forecast: Forecast | None = None
        self._goal: Array | None = None
        self.time = 0.0
        self.finished = False
        self.probabilities = dict.fromkeys(skills, 1 / len(skills))
        self.skill_name = next(iter(skills))

    def observe(
        self, time: float, point: ArrayLike, covariance: ArrayLike | None = None
    ) -> Forecast | None:
        point = finite_array(point, "a point", (len(self._space.names),))
        ticks = self._resampler.push(float(finite_array(time, "a point's time", ())), point)
        for self.time, tick in ticks:
            self._seen.append(tick)
        return self._update() if ticks else self._forecast

    def steer(
        self,
        goal: ArrayLike | None = None,
        via: Sequence[tuple[float, ArrayLike]] = (),
        speed: float = 1.0,
        horizon: float | None = None,
    ) -> Forecast | None:
        self._goal = None if goal is None else finite_array(goal, "the goal", (None,))
        return self._update()

    def finish(self, prefix: ArrayLike) -> Forecast:
        self._seen = list(finite_array(prefix, "the prefix", (None, len(self._space.names))))
        forecast = self._update()
        if forecast is None:
            raise EsgpError(f"a forecast needs 3 points, but the prefix has {len(self._seen)}")
        return forecast

    def _update(self) -> Forecast | None:
        if len(self._seen) < self._warm_up:
            return None
        results = {
            name: skill._model.predict(skill._chart.flatten_motion(np.array(self._seen)))
            for name, skill in self._skills.items()
        }
        weights = {name: 1 / (1e-3 + result[3]) for name, result in results.items()}
        self.probabilities = {name: w / sum(weights.values()) for name, w in weights.items()}
        self.skill_name = max(weights, key=weights.__getitem__)
        mean, covariance, samples, misfit = results[self.skill_name]
        chart = self._skills[self.skill_name]._chart
        self.finished = bool(np.linalg.norm(mean[0] - mean[-1]) < 0.03)
        points = chart.points(mean)
        if self._goal is not None:
            share = np.linspace(0, 1, len(mean) + 1)[1:, None]
            points[:, : len(self._goal)] += share * (self._goal - points[-1, : len(self._goal)])
        self._forecast = Forecast(
            np.arange(1, len(mean) + 1) / self._rate,
            points,
            chart.covariance(mean, covariance),
            chart.points(samples),
            Status.UNFAMILIAR if misfit > 1.5 else Status.OK,
        )
        return self._forecast

"""Scoring the forecasts that a live generator published against the points that followed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.evaluation import metrics
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.resampling import resample
from esgp_ros.live.partner import as_sensed, parts_of
from esgp_ros.model.protocol import WARM_UP

# Of a step: times that were sent as nanoseconds come back a little rounded.
_ROUNDING = 0.01


class Published(NamedTuple):
    """One part of a forecast, made at `time`."""

    time: float
    values: Array


class FirstOfEachMotion:
    """Of a stream of forecasts, keeps those that follow a silence or a rewind."""

    def __init__(self, max_gap: float) -> None:
        self.kept: list[Published] = []
        self._max_gap = max_gap
        self._last = -np.inf

    def wants(self, time: float) -> bool:
        follows, self._last = 0 <= time - self._last <= self._max_gap, time
        return not follows

    def within(self, start: float, end: float) -> Published | None:
        return next((each for each in self.kept if start <= each.time <= end), None)


class LiveScores:
    """Scores the first forecast of each motion, in what a generator's messages carry whole.

    That is the first position with its orientation or, if there is no position, every channel.
    Of a skill with a partner, those are the robot's.

    Attributes:
        heard: the channels that `add_point` takes.
        skills: the name of the one that made the forecast of each time.
    """

    def __init__(self, library: SkillLibrary, max_gap: float) -> None:
        space, rate = library.space, library.rate
        if library.observed_space != space:
            space = as_sensed(parts_of(space, library.observed_space.names).robot)
        self.heard = space
        self.skills: dict[float, str] = {}
        position = space.columns(Kind.POSITION)[:3]
        turn = space.columns(Kind.ORIENTATION)[:4]
        values = space.columns(Kind.JOINT) + space.columns(Kind.PLAIN)
        self._columns = position + turn if position else values
        self.space = Space(
            tuple(space.names[column] for column in self._columns),
            tuple(space.kinds[column] for column in self._columns),
        )
        self.means, self.covariances = FirstOfEachMotion(max_gap), FirstOfEachMotion(max_gap)
        self._rate, self._max_gap = rate, max_gap
        self._library = library
        self._motions: list[list[tuple[float, Array]]] = []

    def add_point(self, time: float, point: Array) -> None:
        step = time - self._motions[-1][-1][0] if self._motions else np.inf
        if abs(step) > self._max_gap:
            self._motions.append([])
        elif step <= 0:
            return
        self._motions[-1].append((time, point[self._columns]))

    def scores(self) -> Iterator[dict[str, float]]:
        """For each motion: when it started and, if it was forecast, the metrics."""
        for motion in self._motions:
            times, points = (np.array(part) for part in zip(*motion, strict=True))
            times, points = resample(times, points, self._rate, self.space)
            slack = _ROUNDING / self._rate
            mean = self.means.within(times[0] - slack, times[-1] - slack)
            scores = {"start": float(times[0])}
            if mean:
                seen, truth = np.split(points, [int(np.sum(times <= mean.time + slack))])
                scores |= {"observed": len(seen), **self._score(mean, truth)}
            yield scores

    def _score(self, mean: Published, truth: Array) -> dict[str, float]:
        path = mean.values[:, : truth.shape[1]]
        scores = metrics.score(path, None, truth, self.space)
        if covariance := self.covariances.within(mean.time, mean.time):
            radius = self._radius(self.skills.get(mean.time, ""))
            scores |= metrics.score(path[:, :3], covariance.values, truth[:, :3], radius=radius)
        return scores

    def _radius(self, name: str) -> metrics.Radius | None:
        """A skill's is the same for any prefix, and is for all its channels at once."""
        if name not in self._library or self._library.space.kinds != Space.position().kinds:
            return None
        take = self._library[name].demonstrations[0]
        return self._library[name].forecast(take.points[:WARM_UP], objects=take.objects).radius

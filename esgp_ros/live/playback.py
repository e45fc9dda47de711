"""A forecast that is being played one step a tick, and that can change course with no jump."""

from dataclasses import dataclass, replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.forecast import Forecast
from esgp_ros.live.metric import Metric

# A change of course adds at most about this speed, in m/s, and takes at least this many seconds.
_FADE_SPEED = 0.25
_SHORTEST_FADE = 0.5


@dataclass(frozen=True, eq=False)
class Plan:
    """A forecast in `space`, whose times count from `time`."""

    time: float
    forecast: Forecast
    space: Space

    def spread(self, *kinds: Kind) -> float:
        """The largest standard deviation, at any step, along any channel of these kinds."""
        names = self.space.tangent_names
        kind_of = dict(zip(self.space.names, self.space.kinds, strict=True))
        axes = [axis for axis, name in enumerate(names) if kind_of[name] in kinds]
        return float(np.sqrt(self.forecast.covariance[:, axes, axes].max(initial=0.0)))


class Playback:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._played = 0
        # Steering forecasts anew from the first prefix. This many of those steps lie behind us.
        self._behind = 0
        self._whole_length = len(plan.forecast.times)

    @property
    def now(self) -> float:
        """The time of the last step that was played."""
        return self.plan.time + self._played * float(self.plan.forecast.times[0])

    def advance(self) -> int | None:
        """The step that is due now, or None past the end."""
        if self._played >= len(self.plan.forecast.times):
            return None
        self._played += 1
        return self._played - 1

    def change_course(self, whole: Forecast, keep_clock: bool) -> None:
        """Fade into `whole`, a new forecast from the first prefix, at the same time or phase."""
        old, played, space = self.plan.forecast, self._played, self.plan.space
        behind = self._behind + played
        if not keep_clock:
            behind = round(behind * len(whole.times) / self._whole_length)
        if behind == 0:
            self.plan = Plan(self.plan.time, whole, space)
            self._whole_length = len(whole.times)
            return
        period = float(whole.times[0])
        remaining = max(1, len(whole.times) - behind)
        steps = np.arange(remaining)
        apart = Metric(space)(_held(old.mean, played + steps), _held(whole.mean, behind + steps))
        needed = int(np.ceil(apart.max() / _FADE_SPEED / period))
        steps = np.arange(max(remaining, needed))
        fade = min(len(steps), max(needed, _SHORTEST_FADE / period))
        share = np.minimum((steps + 1) / fade, 1.0)[:, None]
        share = share**2 * (3 - 2 * share)

        def blend(before: Array, after: Array) -> Array:
            return _mix(_held(before, played + steps), _held(after, behind + steps), share, space)

        mean = blend(old.mean, whole.mean)
        covariance = np.take(whole.covariance, behind + steps, axis=0, mode="clip")
        samples = blend(old.mean, whole.samples)
        forecast = replace(
            whole,
            times=(steps + 1) * period,
            mean=mean,
            _covariance=lambda: covariance,
            _samples=lambda: samples,
        )
        self.plan = Plan(self.now, forecast, space)
        self._played, self._behind, self._whole_length = 0, behind, len(whole.times)


def _held(motion: Array, steps: Array) -> Array:
    """These steps of a motion (..., n, d) that holds its last point for ever."""
    return np.take(motion, steps, axis=-2, mode="clip")


def _mix(before: Array, after: Array, share: Array, space: Space) -> Array:
    mixed: Array = before + share * (after - before)
    for columns in space.quaternions:
        turn = quaternions.difference(after[..., columns], before[..., columns])
        mixed[..., columns] = quaternions.multiply(
            quaternions.exp(share * turn), before[..., columns]
        )
    return mixed

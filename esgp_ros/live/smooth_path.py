"""The path of the hand or arm without its noise, for judging where a motion went."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import interp1d
from scipy.ndimage import gaussian_filter1d

from esgp_ros.arrays import Array
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.live.metric import Metric

_MOST_ROWS, _STATIONS = 2000, 32
# The finest step and the least smoothing, in seconds. A long motion is smoothed by a share of it.
_STEP, _SMOOTHING, _SMOOTHING_SHARE = 0.02, 0.06, 1 / 150
# Below this share of the top speed, the hand has stopped.
SLOW = 0.15


class Stop(NamedTuple):
    """The rows from `first` to `last` are slow, and the next leg sets off from `departure`."""

    first: int
    departure: int
    last: int


class SmoothPath:
    """`places` (n, k), in metres by `Metric`, at even `times`. `plain` has the plain channels.

    Plain channels have no known unit, so they give the places only if `by_plain`.
    """

    def __init__(self, times: Array, points: Array, space: Space, by_plain: bool) -> None:
        metric = Metric(space, plain=by_plain)
        duration = float(times[-1] - times[0])
        rows = int(np.clip(duration / _STEP, 2, _MOST_ROWS))
        self.times, step = np.linspace(times[0], times[-1], rows, retstep=True)
        plain = points[:, [] if by_plain else space.columns(Kind.PLAIN)]
        values = interp1d(times, np.hstack([plain, metric.coordinates(points)]), axis=0)
        width = min(max(_SMOOTHING, _SMOOTHING_SHARE * duration) / step, rows / 10)
        smooth = gaussian_filter1d(values(self.times), width, axis=0, mode="nearest")
        self.plain, self.places = np.hsplit(smooth, [plain.shape[1]])
        self.speeds = np.linalg.norm(np.gradient(self.places, step, axis=0), axis=1)
        self.last = rows - 1

    def row(self, time: float) -> int:
        return min(int(np.searchsorted(self.times, time)), self.last)

    def distances(self, place: Array) -> Array:
        distances: Array = np.linalg.norm(self.places - place, axis=1)
        return distances

    def detour(self, first: int, last: int) -> float:
        """The length of the path between two rows, over the straight distance."""
        chord = np.linalg.norm(self.places[last] - self.places[first])
        return float(self._steps(first, last).sum() / max(float(chord), 1e-9))

    def stations(self, first: int = 0) -> Array:
        """Places (32, k) from row `first` on, evenly spaced along the path whatever its pace."""
        lengths = np.append(0.0, np.cumsum(self._steps(first, self.last)))
        rows = first + np.searchsorted(lengths, np.linspace(0, lengths[-1], _STATIONS))
        stations: Array = self.places[np.minimum(rows, self.last)]
        return stations

    def stops_before(self, end: int, radius: float) -> list[Stop]:
        """In order, with those within `radius` of each other joined.

        Each is slow beside what follows it, so a slow way back is no stop.
        """
        speeds = self.speeds[: end + 1]
        slow = speeds < SLOW * np.maximum.accumulate(speeds[::-1])[::-1]
        edges = np.flatnonzero(np.diff(np.concatenate([[0], slow, [0]])))
        stops: list[Stop] = []
        for first, after in edges.reshape(-1, 2).tolist():
            departure = after - 1
            while departure > first and speeds[departure - 1] < speeds[departure]:
                departure -= 1
            between = self.places[stops[-1].last if stops else first : first + 1]
            if stops and np.linalg.norm(between - between[0], axis=1).max() <= radius:
                first = stops.pop().first
            stops.append(Stop(first, departure, after - 1))
        return stops

    def _steps(self, first: int, last: int) -> Array:
        """The length of each step, less the jitter of a hand at rest."""
        steps = np.linalg.norm(np.diff(self.places[first : last + 1], axis=0), axis=1)
        return np.where(steps > SLOW / 2 * steps.max(initial=0), steps, 0.0)


def likeness(some: Array, others: Array) -> Array:
    """(n, m) for the stations of n and m paths: 2 a·b / (a·a + b·b), each about its own centre.

    It is 1 for the same shape anywhere, 0 for one at right angles, and -1 for the reverse.
    """
    a, b = ((one - one.mean(axis=1, keepdims=True)).reshape(len(one), -1) for one in (some, others))
    alike: Array = 2 * a @ b.T / (np.sum(a**2, axis=1)[:, None] + np.sum(b**2, axis=1) + 1e-18)
    return alike


def moves_plain_channels_alone(points: Array, space: Space, min_travel: float) -> bool:
    if not space.columns(Kind.PLAIN):
        return False
    return bool(Metric(space, plain=False)(points, points[0]).max() <= min_travel)

"""The one definition of rest, for every stream, live and offline.

A rest begins once every channel has kept within `rest_radius` of one value for `rest_time`, and has
not drifted. It lasts until a channel leaves that radius. A noisy channel gets a wider one.

Within that radius, sway about one place is idling, and a move that stands out from the sway is not.
"""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry import angles
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.live.metric import Metric, orientation_coordinates
from esgp_ros.live.outliers import Observation, OutlierSettings
from esgp_ros.settings import setting

# Rest is judged on at most this many points of each `rest_time`, whatever the input's rate.
_WINDOW_POINTS = 25
# The share of `rest_radius` by which the halves of a resting window may differ, beyond noise.
_DRIFT = 0.15
# Noise widens the radius to this many standard deviations, and up to this many times itself.
_SIGMAS, _WIDEST = 4.0, 3.0
# A plain channel has no known unit, so this share of its range counts as noise too.
_RESOLUTION = 0.02
# Noise is measured on no fewer points than this, which a slow stream takes seconds to give.
_NOISE_POINTS = 16
_ROUNDING = 1e-6


@dataclass(frozen=True)
class RestSettings(OutlierSettings):
    rest_radius: float = setting(
        0.012, "metres, or a channel's own units, within which a resting hand stays", above=0
    )
    rest_time: float = setting(0.8, "seconds within rest_radius that make a rest", above=0)
    min_travel: float = setting(0.04, "metres from rest that begin a motion", above=0)


class RestDetector:
    """Give `push` each point of an unbroken stream. It remembers the last `memory` seconds.

    Attributes:
        is_at_rest: whether the stream is resting now.
        has_moved: whether it has gone `min_travel` from its first point, or since `settle`.
        time: that of the last point.
    """

    def __init__(self, space: Space, settings: RestSettings, memory: float = 3.0) -> None:
        self.is_at_rest = self.has_moved = False
        self.time = 0.0
        self._settings = settings
        self._memory = max(memory, settings.rest_time)
        self._channels = _Channels(space)
        self._distance = Metric(space, plain=False)
        self._recent: list[Observation] = []
        self._times: list[float] = []
        self._values: list[Array] = []
        self._origin: Array | None = None
        self._rest_began = 0.0
        self._centre = self._radii = np.zeros(0)
        self._lowest, self._highest = np.array(np.inf), np.array(-np.inf)

    @property
    def rest_duration(self) -> float:
        """Seconds since the present rest began, or 0 in motion."""
        return self.time - self._rest_began if self.is_at_rest else 0.0

    def push(self, time: float, point: Array) -> None:
        self.time = time
        if self._recent:
            point = angles.unwrapped_to(point, self._recent[-1].point, self._channels.space)
        self._recent.append(Observation(time, point))
        if self._times and time - self._times[-1] < self._settings.rest_time / _WINDOW_POINTS:
            return
        self._remember(time, self._channels.values(point[None])[0])
        self.has_moved = self.has_moved or self._has_travelled(point)
        if self.is_at_rest:
            # One stray point does not end a rest.
            outside = np.abs(np.array(self._values[-2:]) - self._centre) > self._radii
            self.is_at_rest = not outside.all(axis=0).any()
        elif still := self._still(self._settings.rest_time):
            self._centre, self._radii = still
            self.is_at_rest, self._rest_began = True, time - self._settings.rest_time

    def has_rested(self, seconds: float) -> bool:
        """Whether the rest has lasted that long, up to `memory`, and is no very slow motion."""
        return self.rest_duration >= seconds - _ROUNDING and self._still(seconds) is not None

    def settle(self) -> None:
        """Take the present place as the one from which the next motion leaves."""
        self._origin, self.has_moved = self._recent[-1].point, False
        self._forget_before(self.time - self._settings.rest_time)

    def since_onset(self) -> list[Observation]:
        """The remembered points, from the last one of the rest with which they begin."""
        times = np.array([observation.time for observation in self._recent])
        points = np.array([observation.point for observation in self._recent])
        return self._recent[onset(times, points, self._channels.space, self._settings) :]

    def _remember(self, time: float, values: Array) -> None:
        self._times.append(time)
        self._values.append(values)
        self._lowest = np.minimum(self._lowest, values)
        self._highest = np.maximum(self._highest, values)
        self._forget_before(time - self._memory)

    def _forget_before(self, time: float) -> None:
        first = self._index_at(time)
        del self._times[:first], self._values[:first]
        del self._recent[: bisect_right(self._recent, self._times[0], key=lambda o: o.time) - 1]

    def _index_at(self, time: float) -> int:
        return max(0, bisect_right(self._times, time + _ROUNDING) - 1)

    def _has_travelled(self, point: Array) -> bool:
        if self._origin is None:
            self._origin = point
        limit, plain = self._settings.min_travel, self._channels.is_plain
        if self._distance(point, self._origin) > limit:
            return True
        change = np.abs(self._values[-1] - self._channels.values(self._origin[None])[0])[plain]
        if not (change > limit).any() or len(self._values) < 8:
            return False
        # Both the origin and this point carry the noise.
        noise = _noise(np.array(self._values))[plain]
        return bool((change > np.maximum(limit, 2 * _SIGMAS * noise)).any())

    def _still(self, seconds: float) -> tuple[Array, Array] | None:
        if self._times[-1] - self._times[0] < seconds - _ROUNDING:
            return None
        window = np.array(self._values[self._index_at(self._times[-1] - seconds) :])
        noise = _noise(np.array(self._values[-max(len(window), _NOISE_POINTS) :]))
        spans = self._highest - self._lowest
        return self._channels.still(window, noise, spans, self._settings.rest_radius)


def onset(
    times: Array, points: Array, space: Space, settings: RestSettings, small_moves: bool = False
) -> int:
    """The last row of the idling with which `points` begin, or 0 if they begin in motion.

    With `small_moves`, a move within `rest_radius` ends the idling too, if it is more than sway.
    """
    if abs(times[-1] - times[0]) < settings.rest_time:
        return 0
    channels, radius = _Channels(space), settings.rest_radius
    values = channels.values(angles.unwrapped(points, space))
    spans = np.ptp(values, axis=0)
    count, stride = _window(times, settings)
    window, noise = values[:count:stride], _noise(values[: max(count, _NOISE_POINTS) : stride])
    radii = channels.radii(noise, spans, radius, radius)
    idle = values[: _departure(np.abs(values - np.median(window, axis=0)) > radii)]
    if small_moves:
        while (move := channels.first_move(idle, noise, spans, radius)) < len(idle):
            idle = idle[:move]
        last = _last_near(idle, idle, radii, 1.0)
        windows = [idle[: last + 1 : stride]] if len(idle) >= count else []
    else:
        # Only the earlier half is sure to be idle.
        last = _last_near(idle, idle[: len(idle) // 2 + 1], radii, 1.5)
        # Noise may look like drift in one window, but seldom in a longer one too.
        windows = [window, values[: 3 * count // 2 : stride]]
    return last if any(channels.still(one, noise, spans, radius) for one in windows) else 0


def without_idling(
    times: Array, points: Array, space: Space, settings: RestSettings, small_moves: bool = False
) -> slice:
    """The rows from the onset of the first move to the end of the last, or all if none moves."""

    def idle_rows(order: slice) -> int:
        swaying = onset(times[order], points[order], space, settings, small_moves=True)
        resting = 0 if small_moves else onset(times[order], points[order], space, settings)
        return max(swaying, resting)

    first, last = idle_rows(slice(None)), len(times) - idle_rows(slice(None, None, -1))
    return slice(first, last) if last - first > 2 else slice(0, len(times))


def moves(take: Demonstration, settings: RestSettings) -> bool:
    """Whether any channel does more than sway about one place."""
    channels, radius = _Channels(take.space), settings.rest_radius
    values = channels.values(angles.unwrapped(take.points, take.space))
    spans, noise = np.ptp(values, axis=0), _noise(values[:: _window(take.times, settings)[1]])
    if channels.is_plain.all():
        # With no unit to go by, a fast signal would pass for noise.
        noise = np.minimum(noise, _WIDEST * radius / _SIGMAS)
    radii = channels.radii(noise, spans, radius, radius)
    outside = np.abs(values - np.median(values, axis=0)) > radii
    # Among a few waypoints, each one counts.
    leaves = outside.any() if len(values) < _NOISE_POINTS else _departure(outside) < len(values)
    return bool(leaves) or channels.first_move(values, noise, spans, radius) < len(values)


def _window(times: Array, settings: RestSettings) -> tuple[int, int]:
    """The rows in the first `rest_time`, and the stride at which they are judged."""
    count = int(np.sum(np.abs(times - times[0]) <= settings.rest_time + _ROUNDING))
    return count, max(1, count // _WINDOW_POINTS)


def _departure(outside: Array) -> int:
    """How many rows come before a channel is outside, and at least 1. A stray or two are not."""
    departures = np.flatnonzero((outside[2:] & outside[1:-1] & outside[:-2]).any(axis=1))
    return max(1, int(departures[0])) if len(departures) else len(outside)


def _last_near(values: Array, idle: Array, radii: Array, margin: float) -> int:
    """A motion begins well inside the radius: where it last was as near as an idle point is."""
    distances = np.linalg.norm((values - np.median(idle, axis=0)) / radii, axis=1)
    usual = max(margin * np.median(distances[: len(idle)]), 1 / 25)
    return int(np.flatnonzero(distances <= usual)[-1])


class _Channels:
    """Each channel is judged in its own unit, so that a finger's 3 cm counts beside an arm's."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._quaternions = space.quaternions
        self._scalars = [n for n, kind in enumerate(space.kinds) if kind != Kind.ORIENTATION]
        plain = [space.kinds[column] == Kind.PLAIN for column in self._scalars]
        self.is_plain = np.array(plain + [False] * 16 * len(self._quaternions), dtype=bool)

    def values(self, points: Array) -> Array:
        turns = [orientation_coordinates(points[:, columns]) for columns in self._quaternions]
        return np.hstack([points[:, self._scalars], *turns])

    def radii(self, noise: Array, spans: Array, smallest: float, rest_radius: float) -> Array:
        plain = np.maximum(_SIGMAS * noise, _RESOLUTION * spans)
        others = np.minimum(_SIGMAS * noise, _WIDEST * rest_radius)
        radii: Array = np.maximum(smallest, np.where(self.is_plain, plain, others))
        return radii

    def first_move(self, values: Array, noise: Array, spans: Array, rest_radius: float) -> int:
        """The rows before a move that stands out from the sway, or all of them.

        Sway comes back, so its earlier and later values overlap. A move that stays parts them by
        more than a rest may drift. One that comes back goes much farther than the sway.
        """
        count, rows = len(values), np.arange(1, len(values))[:, None]
        if count < 2:
            return count
        # The calmer end shows the sway. A hand sways every way, so its widest channel counts.
        ends = np.array([values, values[::-1]])[:, : count // 3 + 1, ~self.is_plain]
        widths = np.ptp(np.percentile(ends, (25, 75), axis=1), axis=0)
        sway = ~self.is_plain * widths.max(axis=1, initial=0).min()
        least = np.maximum(sway, self.radii(noise / 2, spans, _DRIFT * rest_radius, rest_radius))
        # Each channel's least-squares change point, and the quartiles on either side of it.
        sums = np.cumsum(values - values.mean(axis=0), axis=0)[:-1]
        changes = 1 + np.argmax(sums**2 / (rows * (count - rows)), axis=0)
        sides = map(np.split, values.T, changes[:, None])
        low, high = np.transpose([[np.percentile(one, (25, 75)) for one in two] for two in sides])
        are_apart = low.max(axis=0) - high.min(axis=0) > least
        stays = are_apart & (np.minimum(changes, count - changes) > 2)
        if stays.any():
            return int(changes[stays].min())
        return _departure(np.abs(values - np.median(values, axis=0)) > 2 * least)

    def still(
        self, window: Array, noise: Array, spans: Array, rest_radius: float
    ) -> tuple[Array, Array] | None:
        """The centre and the radius of each channel, if all of them rest throughout `window`."""
        centre = np.median(window, axis=0)
        radii = self.radii(noise, spans, rest_radius, rest_radius)
        outside = (np.abs(window - centre) > radii).any(axis=1)
        if outside[-1] or (outside[1:] & outside[:-1]).any():
            return None
        # People creep up on a goal. Unlike noise, that parts the window's halves.
        half = max(1, len(window) // 2)
        drift = np.abs(window[:half].mean(axis=0) - window[-half:].mean(axis=0))
        allowed = _DRIFT * radii + 2.5 * np.minimum(noise, radii / _SIGMAS) * (2 / half) ** 0.5
        return (centre, radii) if (drift <= allowed).all() else None


def _noise(window: Array) -> Array:
    """Each column's standard deviation, from second differences, in which smooth motion is lost."""
    if len(window) < 4:
        return np.zeros(window.shape[1])
    bends = np.diff(window, 2, axis=0)
    deviation: Array = np.median(np.abs(bends - np.median(bends, axis=0)), axis=0)
    return deviation / (0.6745 * 6**0.5)

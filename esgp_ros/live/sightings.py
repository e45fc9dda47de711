"""Where an object has been seen, and where it is once spikes and jitter are taken out."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry import quaternions
from esgp_ros.live.timeline import NANOSECONDS

# Sightings are kept about so far apart, so many of them, and averaged over so long.
_SPACING, _KEPT, _WINDOW = NANOSECONDS // 10, 10_000, NANOSECONDS
# A lone leap is believed after so long. Later than `_PROMPT` into a take, the hand may have come.
_CONFIRMING, _PROMPT = NANOSECONDS // 5, NANOSECONDS
# Metres that are always jitter and that never are, and that a radian of an object's turn counts as.
LEAST_JITTER, _MOST_JITTER, _METRES_PER_RADIAN = 0.004, 0.02, 0.1

_NOISE_SAMPLES = 30


class Sighting(NamedTuple):
    """`place` is (3,) or (7,). `stamp` is on the source's clock and `time` on ROS's, in ns."""

    stamp: int
    time: int
    place: Array


def shift(one: Array, other: Array) -> float:
    """Metres between two places, with the turn if both have one."""
    turn = quaternions.difference(one[3:], other[3:]) if len(one) == len(other) == 7 else ()
    return float(
        np.linalg.norm(np.append(one[:3] - other[:3], _METRES_PER_RADIAN * np.array(turn)))
    )


class Sightings:
    """Of one object. It holds at least the `first`."""

    def __init__(self, first: Sighting) -> None:
        self._kept = [first]

    @property
    def latest(self) -> Sighting:
        return self._kept[-1]

    @property
    def place(self) -> Array:
        return self._mean(len(self._kept) - 1)

    @property
    def noise_bound(self) -> float:
        """Metres by which two sightings of it at rest all but never differ. Turns do not count."""
        places = np.array([one.place[:3] for one in self._kept[-_NOISE_SAMPLES:]])
        steps = np.linalg.norm(np.diff(places, axis=0), axis=1)
        # A few leaps must not raise it, and stereo noise is mostly along one axis.
        usual = float(np.quantile(steps, 0.8)) if len(steps) > 2 else np.inf
        return max(3 * usual, 2 * LEAST_JITTER)

    def add(self, new: Sighting) -> None:
        kept = self._kept
        if new.stamp < kept[-1].stamp - _WINDOW or len(new.place) != len(kept[-1].place):
            kept.clear()
        if len(kept) > 1 and (new.stamp - kept[-2].stamp < _SPACING or self._was_spike(new)):
            kept.pop()
        kept.append(new._replace(stamp=max(new.stamp, kept[-1].stamp)) if kept else new)
        del kept[:-_KEPT]

    def moved_from(self, known: Array, now: int) -> Array | None:
        """Its place, if that differs from the `known` one by more than jitter."""
        kept, last = self._kept, len(self._kept) - 1
        jitter = self._jitter(last)
        is_leap = last and shift(kept[-1].place, kept[-2].place) > jitter
        place = self._mean(last - bool(is_leap and now - kept[-1].time < _CONFIRMING))
        return place if shift(place, known) > jitter else None

    def at(self, stamp: int, since: int, timeout: float) -> Array | None:
        """Its place when a take began, if that is known. The take before began at `since`.

        A stream that has stopped says nothing after `timeout` seconds. A place that was sent just
        once serves the next take.
        """
        stamps = [one.stamp for one in self._kept]
        after = bisect_right(stamps, stamp)
        age = stamp - stamps[after - 1] if after else np.inf
        if after < len(stamps) and stamps[after] - stamp <= min(age, _PROMPT):
            return self._mean(after)
        if not after:
            return None
        last = stamps[after - 1]
        was_streamed = any(
            _PROMPT < last - own <= _PROMPT + timeout * NANOSECONDS for own in stamps
        )
        is_known = age <= timeout * NANOSECONDS or (last > since + _PROMPT and not was_streamed)
        return self._mean(after - 1) if is_known else None

    def _was_spike(self, new: Sighting) -> bool:
        before, suspect = self._kept[-2:]
        is_brief = new.stamp - before.stamp < _WINDOW / 2
        away = min(shift(suspect.place, one.place) for one in (before, new))
        return is_brief and away > max(_MOST_JITTER, 2 * shift(before.place, new.place))

    def _window(self, last: int) -> list[Array]:
        """The places up to that index, latest first."""
        oldest = self._kept[last].stamp - _WINDOW
        first = bisect_left(self._kept, oldest, key=lambda one: one.stamp)
        return [one.place for one in reversed(self._kept[first : last + 1])]

    def _jitter(self, last: int) -> float:
        places = self._window(last)
        steps = list(map(shift, places, places[1:]))
        usual = float(np.median(steps)) if len(steps) > 2 else 0.0
        return min(max(2 * usual, LEAST_JITTER), _MOST_JITTER)

    def _mean(self, last: int) -> Array:
        """Of the sightings up to that index since the object last moved."""
        places, jitter = self._window(last), self._jitter(last)
        apart = (k for k, place in enumerate(places) if shift(place, places[0]) > jitter)
        alike = np.array(places[: next(apart, None)])
        if alike.shape[1] == 3:
            return np.asarray(alike.mean(axis=0))
        turn = quaternions.facing(alike[:, 3:], alike[0, 3:]).mean(axis=0)
        return np.append(alike[:, :3].mean(axis=0), quaternions.normalized(turn))

"""The step that every take passes on its way to a skill: a sensor's faults are taken out.

Each fault shows as a jump, which is a step many times as long as those around it. A path that was
really followed has none, however sharply it turns or stops. A gripper does jump, so plain channels
are judged only where there are no others, and a jump that is not undone is left alone.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry import angles, quaternions
from esgp_ros.geometry.space import METRES_PER_RADIAN, Kind, Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.model.curves import runs

# A jump is so many times the median of so many steps to each side.
_JUMP, _NEIGHBOURS = 6.0, 6
# In metres, and metres a second: the least jump, and the least and the impossible speed of a spike.
_LEAST_JUMP, _SPIKE_SPEED, _IMPOSSIBLE_SPEED = 0.02, 1.0, 4.0
# A spike lasts so many samples or, if it begins at an impossible speed, so many seconds.
_SPIKE_SAMPLES, _SPIKE_SECONDS = 3, 0.5
# A reading that is repeated for longer than this is a rest.
_HELD_SECONDS = 0.12
# A frozen sensor catches up by so many times the steps that follow.
_CATCH_UP = 2.5
# Plain values have no unit, so their usual range counts as so many metres.
_PLAIN_RANGE = 0.2


class Part(NamedTuple):
    """Channels that one sensor measures together, as `places` (n, k) in metres."""

    kind: Kind
    places: Array


def cleaned(take: Demonstration, source: str) -> Demonstration:
    """`take` with its joints unwrapped, and without the samples that a warning names."""
    times, points, space = take.times, take.points, take.space
    finders: dict[str, Callable[[Array, Part], Array]] = {
        "are zeros, as a sensor gives when it is lost": _lost,
        "are spikes": _spikes,
        "are frozen in the middle of a move": _frozen,
    }
    for fault, find in finders.items():
        faulty = np.zeros(len(times), dtype=bool)
        if len(times) > 2 * _SPIKE_SAMPLES:
            for part in parts(angles.unwrapped(points, space), space):
                faulty |= find(times, part)
        if 0 < faulty.sum() < len(faulty):
            notice = (
                f"{source}: {faulty.sum()} of {len(times)} samples {fault}, "
                f"first at {times[faulty.argmax()] - take.times[0]:.6g} s: {fates(~faulty)}"
            )
            warnings.warn(notice, EsgpWarning, stacklevel=2)
            times, points = times[~faulty], points[~faulty]
    return replace(take, times=times, points=angles.unwrapped(points, space))


def fates(kept: Array) -> str:
    """What becomes of the samples that are not `kept`."""
    first, last = np.flatnonzero(kept)[[0, -1]]
    inner = int(np.sum(~kept[first:last]))
    outer = int(np.sum(~kept)) - inner
    told = [f"{inner} bridged"] * bool(inner) + [f"{outer} cut off the ends"] * bool(outer)
    return ", ".join(told)


def parts(points: Array, space: Space) -> Iterator[Part]:
    positions = space.columns(Kind.POSITION)
    for first in range(0, len(positions), 3):
        yield Part(Kind.POSITION, points[:, positions[first : first + 3]])
    for columns in space.quaternions:
        yield Part(Kind.ORIENTATION, METRES_PER_RADIAN * quaternions.products(points[:, columns]))
    if joints := space.columns(Kind.JOINT):
        yield Part(Kind.JOINT, METRES_PER_RADIAN * points[:, joints])
    if set(space.kinds) == {Kind.PLAIN}:
        values = points[:, ~np.isin(points, (-1, 0, 1)).all(axis=0)]
        usual = np.ptp(np.percentile(values, (10, 90), axis=0), axis=0) if values.size else 0
        if size := np.linalg.norm(usual):
            yield Part(Kind.PLAIN, values * _PLAIN_RANGE / size)


def _steps(places: Array) -> Array:
    lengths: Array = np.linalg.norm(np.diff(places, axis=0), axis=1)
    return lengths


def _lost(times: Array, part: Part) -> Array:
    """Rows of zeros that the rest of the path does not lead to."""
    places, lost = part.places, np.zeros(len(times), dtype=bool)
    zero = np.asarray(~places.any(axis=1))
    seen = np.flatnonzero(~zero)
    if not zero.any() or len(seen) < 2 or places.shape[1] < 2:
        return lost
    steps = _steps(places[seen]) / np.diff(seen)
    # A gripper may snap shut while the other channels rest at zero.
    fewest = 0 if part.kind == Kind.POSITION else places.shape[1] / 2
    for first, last in runs(zero).tolist():
        at = int(np.searchsorted(seen, first))
        usual = steps[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
        least = max(_JUMP / 2 * np.percentile(usual, 75), _LEAST_JUMP)
        edges = places[seen[max(0, at - 1) : at + 1]]
        jumps = np.linalg.norm(edges, axis=1) > least
        lost[first : last + 1] = (jumps & (np.count_nonzero(edges, axis=1) > fewest)).all()
    return lost


def _stands_out(values: Array, rows: Array) -> Array:
    around = np.lib.stride_tricks.sliding_window_view(
        np.pad(values, _NEIGHBOURS, mode="symmetric"), 2 * _NEIGHBOURS + 1
    )
    large: Array = values[rows] > _JUMP * np.median(around[rows], axis=1)
    return large


def _spikes(times: Array, part: Part) -> Array:
    """A log that is faster than its sensor repeats each reading, so the readings are judged."""
    is_new = np.append(True, _steps(part.places) > 0)
    for first, last in runs(~is_new).tolist():
        is_new[first : last + 1] = times[last] - times[first - 1] > _HELD_SECONDS
    if is_new.sum() <= 2 * _SPIKE_SAMPLES:
        is_new[:] = True
    spiked = _spiked_readings(times[is_new], Part(part.kind, part.places[is_new]))
    rows: Array = spiked[np.cumsum(is_new) - 1]
    return rows


def _spiked_readings(times: Array, part: Part) -> Array:
    """A few rows between a jump away and a jump back, or between a jump and an end."""
    places, spiked = part.places, np.zeros(len(times), dtype=bool)
    steps = _steps(places)
    speeds = steps / np.diff(times)
    fast = np.flatnonzero((steps > _LEAST_JUMP) & (speeds > _SPIKE_SPEED))
    # A step is long after a gap, and fast after a late stamp. A jump is both.
    jumps = fast[_stands_out(steps, fast) & _stands_out(speeds, fast)]
    returned = -1
    for index, away in enumerate(jumps.tolist()):
        if away <= returned:
            continue
        is_leap = part.kind != Kind.PLAIN and speeds[away] > _IMPOSSIBLE_SPEED
        # A gripper's joint may leap too, which is lost only if it does so at the very start.
        is_impossible = is_leap and part.kind == Kind.POSITION
        latest = np.searchsorted(times, times[away] + _SPIKE_SECONDS * is_impossible)
        last = np.searchsorted(jumps, max(away + _SPIKE_SAMPLES, latest), side="right")
        for back in jumps[index + 1 : last].tolist():
            if np.linalg.norm(places[back + 1] - places[away]) < min(steps[[away, back]]) / 2:
                spiked[away + 1 : back + 1], returned = True, back
                break
        else:
            spiked[: away + 1] |= is_leap and away < _SPIKE_SAMPLES
            spiked[away + 1 :] |= is_impossible and len(steps) - away <= _SPIKE_SAMPLES
    return spiked


def _frozen(times: Array, part: Part) -> Array:
    """Repeats of a row, after which the path jumps to where it has got to. A dwell has no jump."""
    frozen = np.zeros(len(times), dtype=bool)
    moves = np.diff(part.places, axis=0)
    for first, last in runs(np.asarray(~moves.any(axis=1))).tolist():
        after = last + 1
        if first == 0 or after - first < 2 or after + 2 >= len(moves):
            continue
        near = moves[[first - 1, after, after + 1, after + 2]]
        before, jump, *following = np.linalg.norm(near[:, near.all(axis=0)], axis=1)
        least = max(_CATCH_UP * max(following), _CATCH_UP / 2 * before, _LEAST_JUMP / 2)
        frozen[first + 1 : after + 1] = jump > least
    return frozen

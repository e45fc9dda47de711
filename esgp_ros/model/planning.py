"""Decoding the latent variables into one whole motion.

    plan(s) = Σ cᵢ shapeᵢ(s) + fade(s) · (hand - that sum, at the hand's station)

The coefficients are not negative and add up to 1, so the plan goes wherever the takes all go. The
fade reaches 0 before the next keypoint.
"""

from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model import keypoints
from esgp_ros.model.bending import PEAK_SPEED
from esgp_ros.model.curves import at_steps, running_sum, smoothstep, squared_norm
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.takes import Takes
from esgp_ros.model.trajectory import FEWEST_STEPS, Trajectory

# The progress by which the readout may be out, and the sizes by which a hand may be off any path.
_PROGRESS_ERROR, POSITION_ERROR = 0.05, 0.03
# An offset lasts for at most this share of a motion, unless it needs longer.
_LONGEST_FADE = 0.4


class Mix(NamedTuple):
    """The `shape` (s, d) and `intervals` (s - 1,) of a mix of the takes `own` to one route."""

    own: Array
    shape: Array
    intervals: Array

    @classmethod
    def of(cls, takes: Takes, groups: Array, coefficients: Array, tempo: float) -> "Mix":
        """Of the weightiest of the `groups` (k,). A take with a label below 0 is left out."""
        chances = np.bincount(groups[groups >= 0], np.maximum(coefficients[groups >= 0], 1e-9))
        own = np.flatnonzero(groups == chances.round(9).argmax())
        weights = np.maximum(coefficients[own], 1e-9)
        weights /= weights.sum()
        intervals = weights @ takes.intervals[own] * np.exp(np.clip(tempo, -1, 1))
        return cls(own, np.tensordot(weights, takes.shapes[own], 1), intervals)

    def through(self, takes: Takes, stations: list[int], points: Array, arm: Array) -> "Mix":
        """Moved towards `points` (m, d) at `stations`, but only in ways that the takes differ.

        A response must reach beyond the takes, which a mix with no negative part cannot.
        """
        deviations = (takes.shapes[self.own] - self.shape) * arm
        rows = deviations[:, stations].reshape(len(deviations), -1)
        gram = rows @ rows.T + POSITION_ERROR**2 * np.eye(len(rows))
        weights = np.linalg.solve(gram, rows @ (points - self.shape[stations]).ravel())
        return self._replace(shape=self.shape + np.tensordot(weights, deviations, 1))

    def station_near(self, position: Array, progress: float, takes: Takes) -> int:
        misses = squared_norm(self.shape - position) / (takes.spread.mean() + POSITION_ERROR) ** 2
        return int((misses + ((takes.progress - progress) / _PROGRESS_ERROR) ** 2).argmin())

    def station_after(self, way: Array, observed: Array) -> int:
        """For a hand that has come no more than this `way` from its start, on those axes."""
        gone = squared_norm((self.shape - self.shape[0])[:, observed])
        return int((gone >= squared_norm(way) - 1e-12).argmax())


def decode(
    takes: Takes,
    mix: Mix,
    station: float,
    position: Array,
    contacts: Array,
    arm: Array,
    parameters: Parameters,
) -> Trajectory:
    """The plan from `position`, which is at `station`. `contacts` (j, 2) are more keypoints."""
    own, shape, intervals = mix
    stops = keypoints.stops(shape, intervals, arm, parameters.stop_speed)
    spans = np.vstack([stops, keypoints.narrows(takes.spread), contacts])
    clock = running_sum(intervals)
    clock -= np.interp(station, np.arange(len(clock)), clock)
    offset = position - at_steps(shape, np.array([station]))[0]
    clock, fade_steps = _room_to_fade(clock, clock[spans[:, 0]], offset, takes)

    steps = np.arange(np.ceil(max(clock[-1], fade_steps, FEWEST_STEPS) - 1e-6) + 1)
    stations = np.interp(steps, clock, np.arange(len(clock)))
    fade = 1 - smoothstep(steps / fade_steps)[:, None]
    points = at_steps(shape, stations) + fade * offset
    return Trajectory(
        points,
        lambda: (1 - fade) * at_steps(takes.shapes[own] - shape, stations),
        np.broadcast_to(np.sqrt(takes.noise), points.shape),
        parameters.isotropy,
        np.maximum(clock[spans[clock[spans[:, 1]] > 0]], 0),
        stations,
    )


def _room_to_fade(
    clock: Array, arrivals: Array, offset: Array, takes: Takes
) -> tuple[Array, float]:
    """The clock, slowed up to the next keypoint if `offset` needs that, and the fade's steps."""
    room = arrivals[arrivals > 0].min(initial=clock[-1])
    needed = PEAK_SPEED * np.linalg.norm(offset) / takes.speed
    needed = np.clip(needed, 1, 3 * takes.duration)
    slowed = clock + np.clip(clock / (room + 1e-9), 0, 1) * max(needed - room, 0)
    return slowed, float(max(needed, min(room, _LONGEST_FADE * takes.duration)))

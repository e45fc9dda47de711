"""Bending a trajectory to a goal and through via-points, while its keypoints stay."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model.curves import at_steps, smoothstep, squared_norm, travelled
from esgp_ros.model.protocol import Target
from esgp_ros.model.trajectory import Trajectory

# A smooth move's top speed over its mean.
PEAK_SPEED = 1.5
# Keypoints within so many sizes of the end, such as a release, move with it.
_NEAR_END = 0.3
_TINY = 1e-9


def to_goal(trajectory: Trajectory, goal: Target, top_speed: float) -> Trajectory:
    """The end moves to `goal` over the last leg, in step with the distance covered.

    The leg is slowed if it would race. For a nearer goal it is shortened along its chord, so that
    it does not overshoot, but it keeps its lift, which may be what clears an obstacle.
    """
    first, last = _last_leg(trajectory, goal.axes)
    shift = (goal.point - trajectory.points[-1]) * goal.axes
    way = np.linalg.norm((goal.point - trajectory.points[first]) * goal.axes)
    steps = PEAK_SPEED * float(min(np.linalg.norm(shift), way)) / top_speed
    longer = trajectory.stretched(max(1, steps / (last - first)), first, last)
    last += longer.length - trajectory.length

    leg = longer.points[first : last + 1] * goal.axes
    chord, distances = leg[-1] - leg[0], travelled(leg)
    old, new = np.linalg.norm([chord, chord + shift], axis=1) + _TINY
    # Distance that the leg did not have is covered smoothly in time.
    covered = distances + (max(new - distances[-1], 0) + _TINY) * smoothstep(
        np.linspace(0, 1, len(leg))
    )
    ramp = np.pad(covered / covered[-1], (first, longer.length - last), "edge")[:, None]
    straightness = old / (distances[-1] + _TINY)
    shrink = min(new / old, 1) ** min(2 * straightness**2, 1)
    ahead = (leg - leg[0] - ramp[first : last + 1] * chord) @ chord / old**2
    points = longer.points + ramp * shift
    points[first : last + 1] -= (1 - shrink) * ahead[:, None] * chord

    def deviations() -> Array:
        free = longer.deviations()
        return np.asarray(free - ramp * goal.axes * free[:, -1:])

    noise = longer.noise * np.sqrt(1 - ramp**2 * goal.axes)
    return replace(longer, points=points, deviations=deviations, noise=noise)


def through(
    trajectory: Trajectory, vias: Sequence[tuple[float, Target]], reach: float
) -> Trajectory:
    """Each target is passed at its step, by a smooth bump of up to `reach` steps to either side."""
    points, noise, pins = trajectory.points.copy(), trajectory.noise.copy(), []
    for axis in np.flatnonzero(np.any([target.axes for _, target in vias], axis=0)):
        steps, values = np.array([(s, t.point[axis]) for s, t in vias if t.axes[axis]]).T
        bumps = _bumps(steps, trajectory, reach)
        points[:, axis] += bumps @ (values - at_steps(points, steps)[:, axis])
        noise[:, axis] *= np.sqrt(np.maximum(1 - squared_norm(bumps), 0))
        pins.append((axis, steps, bumps))

    def deviations() -> Array:
        pinned = trajectory.deviations().copy()
        for axis, steps, bumps in pins:
            pinned[..., axis] -= at_steps(pinned[..., axis, None], steps)[..., 0] @ bumps.T
        return pinned

    return replace(trajectory, points=points, deviations=deviations, noise=noise)


def _last_leg(trajectory: Trajectory, axes: Array) -> tuple[int, int]:
    """From leaving the last keypoint that is far from the end, to reaching the next one."""
    spans = np.minimum(trajectory.keypoints.round().astype(int), trajectory.length)
    offsets = (trajectory.points[spans[:, 1]] - trajectory.points[-1]) * axes
    first = spans[squared_norm(offsets) > _NEAR_END**2, 1].max(initial=0)
    later = spans[(spans[:, 0] > first + 1) & (spans[:, 1] < trajectory.length), 0]
    return int(first), int(later.min(initial=trajectory.length))


def _bumps(steps: Array, trajectory: Trajectory, reach: float) -> Array:
    """(n + 1, m) smooth bumps, each 1 at its own entry of the rising `steps` and 0 at the rest."""
    arrivals, departures = trajectory.keypoints.T[:, None]
    left = np.where(departures < steps[:, None] - 1, departures, 0).max(axis=1, initial=0)
    right = np.where(arrivals > steps[:, None] + 1, arrivals, np.inf).min(axis=1, initial=np.inf)
    before = np.max([np.append(0, steps[:-1]), steps - reach, left], axis=0)
    after = np.min([np.append(steps[1:], trajectory.length), steps + reach, right], axis=0)
    now = np.arange(trajectory.length + 1.0)[:, None]
    rise = smoothstep((now - before) / (steps - before))
    bumps = rise - smoothstep((now - steps) / np.maximum(after - steps, _TINY))
    # A step may fall between samples, where the bumps are read by interpolation.
    return np.asarray(bumps @ np.linalg.pinv(at_steps(bumps, steps)))

"""Bending a bundle to a goal, through via-points and to another speed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.bundle import FEWEST_STEPS, Bundle
from esgp_ros.imitation.dynamics.curves import at_steps, smoothstep, travelled
from esgp_ros.imitation.dynamics.motion import Target

_TINY = 1e-9


def stretched(bundle: Bundle, factor: float) -> Bundle:
    """The same paths, taking `factor` times as long."""
    if factor == 1:
        return bundle
    factor = max(factor, FEWEST_STEPS / bundle.length)
    slower = bundle.at(np.arange(np.ceil(bundle.length * factor - 1e-6) + 1) / factor)
    return replace(slower, duration=bundle.duration * factor)


def to_goal(bundle: Bundle, goal: Target) -> Bundle:
    """Every path's end moves to `goal`, in step with the distance that the path has covered.

    What is left of a path once that line is taken out is its shape. A reach to a nearer goal has
    its shape scaled down with it, so that it does not overshoot. A loop keeps its size.
    """
    paths = bundle.paths[..., goal.axes]
    starts = paths[:, :1]
    chords, wanted = paths[:, -1:] - starts, goal.point[goal.axes] - starts
    old, new = (np.linalg.norm(chord, axis=2) for chord in (chords, wanted))
    distances = travelled(paths)
    # Distance that the path did not have is covered smoothly in time.
    extra = np.maximum(new - distances[:, -1:], 0) + _TINY
    covered = distances + extra * smoothstep(np.linspace(0, 1, bundle.length + 1))
    ramps = (covered / covered[:, -1:])[..., None]
    straightness = old / (distances[:, -1:] + _TINY)
    shrink = np.minimum((new + _TINY) / (old + _TINY), 1) ** np.minimum(2 * straightness**2, 1)
    shapes = shrink[..., None] * (paths - starts - ramps * chords)

    bent, spread = bundle.paths.copy(), bundle.spread.copy()
    bent[..., goal.axes] = starts + ramps * wanted + shapes
    spread[:, goal.axes] *= np.sqrt(1 - ramps[0] ** 2)
    return replace(bundle, paths=bent, spread=spread)


def through(bundle: Bundle, vias: Sequence[tuple[float, Target]]) -> Bundle:
    """Every path passes each target at its step. The ends stay, unless a target is at the last."""
    paths, spread = bundle.paths.copy(), bundle.spread.copy()
    for axis in np.flatnonzero(np.any([target.axes for _, target in vias], axis=0)):
        steps, values = np.array([(s, t.point[axis]) for s, t in vias if t.axes[axis]]).T
        bumps = _bumps(steps, bundle)
        misses = values - at_steps(paths[..., axis, None], steps)[..., 0]
        paths[..., axis] += misses @ bumps.T
        spread[:, axis] *= np.sqrt(np.maximum(1 - (bumps**2).sum(axis=1), 0))
    return replace(bundle, paths=paths, spread=spread)


def _bumps(steps: Array, bundle: Bundle) -> Array:
    """(n + 1, m) smooth bumps, each 1 at its own entry of the rising `steps` and 0 at the rest."""
    now = np.arange(bundle.length + 1.0)[:, None]
    before = np.maximum(np.append(0, steps[:-1]), steps - bundle.duration)
    after = np.minimum(np.append(steps[1:], bundle.length), steps + bundle.duration)
    rise = smoothstep((now - before) / (steps - before))
    bumps = rise - smoothstep((now - steps) / np.maximum(after - steps, _TINY))
    # A step may fall between samples, where the bumps are read by interpolation.
    return np.asarray(bumps @ np.linalg.pinv(at_steps(bumps, steps)))

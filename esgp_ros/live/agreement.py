"""Whether pieces that were cut from a stream show one motion."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.live.rest import RestSettings
from esgp_ros.live.smooth_path import SmoothPath, likeness, moves_plain_channels_alone

# The `likeness` of two shapes.
_SAME_SHAPE, _SIMILAR_SHAPE = 0.9, 0.5
# The distance between two ends, as a share of a motion's extent.
_SAME_END, _SIMILAR_END, _NEARBY = 0.2, 0.45, 2.0
_LISTED = 8


def _share_motion(motions: Sequence[Demonstration]) -> Array:
    """(n, n) flags. Two motions share one if they have one shape, one goal, or nearly both."""
    space = motions[0].space
    motions = [replace(m, points=space.take(m.points, m.space), space=space) for m in motions]
    least = RestSettings.min_travel
    by_plain = all(moves_plain_channels_alone(one.points, one.space, least) for one in motions)
    paths = np.array([SmoothPath(m.times, m.points, m.space, by_plain).stations() for m in motions])
    alike = likeness(paths, paths)
    travel = np.linalg.norm(paths - paths[:, :1], axis=2)
    extents = travel.max(axis=1)
    apart = cdist(paths[:, -1], paths[:, -1])
    # A goal may go with an object.
    names = set.intersection(*(set(one.objects) for one in motions))
    for name in names if paths.shape[2] >= 3 else ():
        ends = paths[:, -1].copy()
        ends[:, :3] -= [one.objects[name][:3] for one in motions]
        apart = np.minimum(apart, cdist(ends, ends))
    has_goal = travel[:, -1] > extents / 2
    shared: Array = (
        ((alike > _SAME_SHAPE) & (apart < _NEARBY * np.maximum.outer(extents, extents)))
        | ((apart < _SAME_END * np.minimum.outer(extents, extents)) & np.outer(has_goal, has_goal))
        | ((apart < _SIMILAR_END * np.maximum.outer(extents, extents)) & (alike > _SIMILAR_SHAPE))
    )
    return shared


def repeated(motions: Sequence[Demonstration]) -> set[str]:
    """The names of the motions that share theirs with another."""
    if len(motions) < 2:
        return set()
    rows, columns = np.nonzero(_share_motion(motions))
    return {motions[row].name for row in rows[rows != columns]}


def strays(motions: Sequence[Demonstration], cut: Collection[str]) -> list[str]:
    """The names, among `cut`, of the motions that no other repeats.

    Raises `EsgpError` if they are half of all, since nothing then says which is the skill.
    """
    if len(motions) < 2 or not cut:
        return []
    partners = repeated(motions)
    alone = [one for one in motions if one.name in cut and one.name not in partners]
    if len(alone) > 1 and 2 * len(alone) >= len(motions):
        found = [_summary(motion) for motion in alone[:_LISTED]] + ["..."] * (len(alone) > _LISTED)
        raise EsgpError(
            f"{len(alone)} of the {len(motions)} pieces share no motion with any other: "
            f"{'; '.join(found)}"
        )
    return [motion.name for motion in alone]


def _summary(motion: Demonstration) -> str:
    space, ranges = motion.space, np.ptp(motion.points, axis=0)
    column = int(ranges.argmax())
    amount = f"{ranges[column]:.2g} {space.kinds[column].unit}".rstrip()
    return f"{motion.name} moves {space.names[column]} by {amount} in {np.ptp(motion.times):.1f} s"

"""Where a library's demonstrations begin, end and go, with the objects where they are now."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
from scipy.optimize import nnls

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import Objects
from esgp_ros.geometry.space import POSITION_AXES, Kind, Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.metric import Metric


def narrowed(library: SkillLibrary, name: str) -> SkillLibrary:
    """The skill of this name alone, or all of them for ""."""
    if name and name not in library:
        known = ", ".join(map(repr, library))
        raise EsgpError(f"there is no skill {name!r}; choose one of {known}")
    return SkillLibrary({name: library[name]}) if name else library


def typical_point(library: SkillLibrary, row: int, objects: Objects | None = None) -> Array:
    """The demonstrations' first (0) or last (-1) point that is nearest to the others."""
    points = _rows(library, row, objects)
    typical: Array = points[Metric(library.space)(points[:, None], points).sum(axis=1).argmin()]
    return typical


def distances_to_ends(point: Array, library: SkillLibrary, objects: Objects) -> tuple[float, float]:
    """Metres to the nearest start, and to the nearest end. A rhythm has no end."""
    space = library.observed_space
    distance = Metric(space, wraps=True)
    to_start, to_end = (
        float(distance(space.take(_rows(library, row, objects), library.space), point).min())
        for row in (0, -1)
    )
    is_rhythmic = any(skill.settings.rhythmic for skill in library.values())
    return to_start, np.inf if is_rhythmic else to_end


def distance_to_end_region(point: Array, library: SkillLibrary, space: Space) -> float:
    """Metres to the convex hull of the ends, in the channels of `space`."""
    coordinates = Metric(space, plain=space.is_bare).coordinates
    offsets = coordinates(space.take(_rows(library, -1, None), library.space))
    offsets -= coordinates(point[None])
    # Least distance programming (Lawson and Hanson): scaled, these weights give the nearest point.
    rows = np.vstack([offsets.T, np.ones(len(offsets))])
    weights, _ = nnls(rows, np.eye(len(rows))[-1])
    return float(np.linalg.norm(weights @ offsets) / weights.sum())


def is_near_a_start(point: Array, library: SkillLibrary, objects: Objects, margin: float) -> bool:
    """Whether it is within `margin`, and the starts' own scatter, of one. A rhythm has no start."""
    distance = Metric(library.space, plain=library.space.is_bare, wraps=True)
    starts = _rows(library, 0, objects)
    scatter = start_scatter(library, library.space)
    is_rhythmic = any(skill.settings.rhythmic for skill in library.values())
    return is_rhythmic or bool(distance(starts, point).min() <= margin + scatter)


def start_scatter(library: SkillLibrary, space: Space) -> float:
    """Metres by which the starts usually differ, in the channels of `space`."""
    starts = space.take(_rows(library, 0, None), library.space)
    usual = space.take(typical_point(library, 0), library.space)
    return float(np.median(Metric(space, plain=space.is_bare, wraps=True)(starts, usual)))


def least_extent(library: SkillLibrary, space: Space) -> float:
    """Metres that every take goes from its start, in the channels of `space`."""
    distance = Metric(space, plain=space.is_bare)
    takes = (space.take(points, library.space) for points in _demonstrations(library, None))
    return min(float(distance(points, points[0]).max()) for points in takes)


def comes_back(library: SkillLibrary, space: Space, near: float) -> bool:
    """Whether a take leaves its start, in the channels of `space`, and is later `near` it again."""
    distance = Metric(space, plain=space.is_bare)
    takes = (space.take(points, library.space) for points in _demonstrations(library, None))
    ways = (distance(points, points[0]) for points in takes)
    return any(((np.maximum.accumulate(away) > 2 * near) & (away < near)).any() for away in ways)


def gripper_columns(space: Space, arm: Collection[str]) -> list[int]:
    """Those beside a position, or beside the joints of the `arm`."""
    if not space.columns(Kind.POSITION) and not set(arm) & set(space.names):
        return []
    columns = space.columns(Kind.JOINT) + space.columns(Kind.PLAIN)
    return [at for at in columns if space.names[at] not in arm]


def strokes(library: SkillLibrary, space: Space, arm: Collection[str]) -> dict[int, Array]:
    """The usual lowest and highest value (2,) of each gripper's column of `space`."""
    takes = [space.take(points, library.space) for points in _demonstrations(library, None)]
    ends = np.median([[points.min(axis=0), points.max(axis=0)] for points in takes], axis=0)
    return {at: ends[:, at] for at in gripper_columns(space, arm)}


def region(library: SkillLibrary, space: Space, objects: Objects) -> dict[str, tuple[float, float]]:
    """The range of the first position, as x, y and z, and of each joint or plain channel.

    `space` is the library's or the robot's part of it, with the kinds of its input.
    """
    points = space.take(np.vstack(_demonstrations(library, objects)), library.space)
    ranges = list(zip(points.min(axis=0).tolist(), points.max(axis=0).tolist(), strict=True))
    by_name = dict(zip(space.names, ranges, strict=True))
    others = {space.names[at] for at in space.columns(Kind.JOINT) + space.columns(Kind.PLAIN)}
    axes = zip(POSITION_AXES, space.columns(Kind.POSITION), strict=False)
    return {name: by_name[name] for name in sorted(others)} | {
        axis: ranges[at] for axis, at in axes
    }


def whole_goal(pose: Array, library: SkillLibrary, space: Space) -> Array:
    """A goal's position (3,) as it is. A pose (7,) gets the other channels' taught ends."""
    if len(pose) == 3 or not space.quaternions:
        return pose[:3]
    goal = typical_point(library, -1).copy()
    goal[space.columns(Kind.POSITION)[:3]], goal[space.quaternions[0]] = pose[:3], pose[3:]
    return goal


def first_places(library: SkillLibrary) -> Objects:
    """The objects as they were first shown."""
    takes = [skill.demonstrations[0] for skill in library.values() if skill.objects]
    return {name: place for take in takes for name, place in take.objects.items()}


def _demonstrations(library: SkillLibrary, objects: Objects | None) -> list[Array]:
    """A skill whose objects are missing or far stays where it was taught."""
    points = []
    for skill in library.values():
        takes = skill.demonstrations
        with suppress(EsgpError):
            takes = skill.demonstrations_for(objects) if objects and skill.objects else takes
        points += [library.space.take(shown.points, shown.space) for shown in takes]
    return points


def _rows(library: SkillLibrary, row: int, objects: Objects | None) -> Array:
    return np.array([points[row] for points in _demonstrations(library, objects)])

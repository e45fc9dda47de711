"""A skill's objects, by name: what it takes for them, what it refuses, and what it found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.objects import MAX_OBJECTS, Objects
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.report import ObjectUse
from esgp_ros.model.curves import runs, squared_norm
from esgp_ros.model.normalization import Normalization
from esgp_ros.model.objects.frames import Frames, Layouts
from esgp_ros.model.objects.grasps import with_taught_lead
from esgp_ros.model.trajectory import Trajectory

# An object may be so many metres, or the path's extent, from a taught place, and turned so far.
_FURTHEST, _FURTHEST_TURN = 0.5, 100.0
# Seconds within which fingers close.
_CLOSING = 1.0
_UPRIGHT = np.array([0.0, 0.0, 0.0, 1.0])


def object_names(takes: Sequence[Demonstration]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for take in takes for name in take.objects))


def layouts_of(takes: Sequence[Demonstration]) -> tuple[tuple[str, ...], Layouts]:
    """The names of the takes' objects, and their places. One is a pose if it is so in each take."""
    names = object_names(takes)
    if len(names) > MAX_OBJECTS:
        raise EsgpError(f"{len(names)} objects are over the limit of {MAX_OBJECTS}")
    columns = takes[0].space.columns(Kind.POSITION)
    if not columns or len(columns) % 3:
        raise EsgpError(
            "objects need a motion of positions or poses, in x, y and z, "
            f"but this one has the channels {', '.join(takes[0].space.names)}"
        )
    for take in takes:
        if missing := [name for name in names if name not in take.objects]:
            raise EsgpError(
                f"demonstration {take.name!r} does not say where {missing[0]!r} was, as others do"
            )
    posed = np.array([all(len(take.objects[name]) == 7 for take in takes) for name in names])
    poses = [
        [
            _pose(take.objects[name][: 7 if own else 3])
            for name, own in zip(names, posed, strict=True)
        ]
        for take in takes
    ]
    return names, Layouts.of(np.array(poses), posed)


@dataclass(frozen=True, eq=False)
class TaughtObjects:
    """`frames` are at the model's stations, which a typical take passes at the steps `clock`."""

    names: tuple[str, ...]
    layouts: Layouts
    frames: Frames
    clock: Array

    @property
    def needed(self) -> tuple[str, ...]:
        return tuple(self.names[at] for at in np.flatnonzero(self.frames.is_followed))

    def contacts(self, stations: Array) -> dict[str, float]:
        """The step at which a plan through `stations` (n,) reaches each object that it follows."""
        steps = np.searchsorted(stations, self.frames.contacts[:, 0]).clip(0, len(stations) - 1)
        return {self.names[at]: float(steps[at]) for at in np.flatnonzero(self.frames.is_followed)}

    def with_gripper_timed(self, plan: Trajectory, units: Normalization, rate: float) -> Trajectory:
        gripper = np.isin(np.arange(len(units.scale)), units.axes(Kind.PLAIN))
        contacts = self.frames.contacts[self.frames.is_followed]
        return with_taught_lead(plan, self.clock, contacts, gripper, _CLOSING * rate)

    def layout(self, objects: Objects) -> Array:
        """(j, 7). Raises for an object that is missing, or far outside what was taught."""
        layout = self.frames.centre.copy()
        for name in self.needed:
            if name not in objects:
                given = ", ".join(map(repr, objects)) or "none"
                raise EsgpError(f"the skill needs to know where {name!r} is; it was given {given}")
            index, place = self.names.index(name), objects[name]
            self._check_place(index, place[:3])
            layout[index, :3] = place[:3]
            if self.frames.is_turning[index] and (len(place) == 7 or self.layouts.turned[index]):
                layout[index, 3:] = self._checked_turn(index, place)
        return layout

    @property
    def uses(self) -> tuple[ObjectUse, ...]:
        layouts, steps = self.layouts, np.maximum(self.clock.round().astype(int), 1)
        return tuple(
            ObjectUse(
                name,
                tuple(map(tuple, steps[runs(self.frames.followed[:, index] >= 0.5)].tolist())),
                bool(self.frames.is_turning[index]),
                bool(layouts.moved[index]),
                bool(layouts.turned[index]),
            )
            for index, name in enumerate(self.names)
        )

    def _check_place(self, index: int, place: Array) -> None:
        gap = squared_norm(self.layouts.taught[:, index, :3] - place).min() ** 0.5
        limit = max(_FURTHEST, float(np.ptp(self.frames.path, axis=0).max()))
        if gap > limit:
            raise EsgpError(
                f"{self.names[index]!r} is {gap:.3g} m from where any take had it, and the limit "
                f"is {limit:.2g} m; check its units and frame, or teach a take with it there"
            )

    def _checked_turn(self, index: int, place: Array) -> Array:
        name = self.names[index]
        if len(place) != 7:
            raise EsgpError(f"the motion turns with {name!r}: give its qx, qy, qz and qw too")
        turn = _pose(place)[3:]
        angles = quaternions.difference(turn, self.layouts.taught[:, index, 3:])
        degrees = np.degrees(squared_norm(angles).min() ** 0.5)
        if degrees > _FURTHEST_TURN:
            raise EsgpError(
                f"{name!r} is turned {degrees:.0f} degrees from how any take had it, and the "
                f"limit is {_FURTHEST_TURN:g}; turn it back, or teach a take with it so"
            )
        return turn


def _pose(place: Array) -> Array:
    return np.append(place[:3], quaternions.normalized(place[3:]) if len(place) == 7 else _UPRIGHT)

"""Which moves of an object change a plan: those before the tool reaches it, and not by the tool."""

import math
from collections.abc import Collection
from typing import NamedTuple

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import Objects
from esgp_ros.geometry.space import Kind
from esgp_ros.live.remaining_plan import RemainingPlan
from esgp_ros.live.sightings import shift

# Within so many metres of a contact the gripper may hide part of the object, which shifts its
# sightings by up to so many.
_HIDING, _HIDDEN_SHIFT = 0.12, 0.03


class Contact(NamedTuple):
    """The tool, now at `tool`, will reach the object at `place` from `point`, at `step`."""

    step: float
    point: Array
    place: Array
    tool: Array

    @property
    def may_be_hidden(self) -> bool:
        return math.dist(self.point, self.tool) < _HIDING

    def is_touched_at(self, place: Array) -> bool:
        reach = math.dist(self.place[:3], self.point)
        return math.dist(place[:3], self.tool) < reach + _HIDDEN_SHIFT


def unreached(remaining: RemainingPlan, played: int, objects: Objects) -> dict[str, Contact]:
    """The contacts that are still to come after `played` points of `remaining`."""
    columns, contacts = remaining.space.columns(Kind.POSITION)[:3], {}
    tool = remaining.plan.points[max(played - 1, 0), columns]
    for name, seconds in remaining.whole.contacts.items():
        if (step := seconds / remaining.period) > remaining.steps[played]:
            point = remaining.whole.points[:, columns].take(round(step) - 1, axis=0, mode="clip")
            contacts[name] = Contact(step, point, objects[name], tool)
    return contacts


def heeded(
    moves: Objects, contacts: dict[str, Contact], fixed_until: float, moving: Collection[str]
) -> Objects:
    """The `moves` to follow. Raises if one is for a contact before the step `fixed_until`.

    Those that are known to be `moving` are not taken for half hidden.
    """
    followed = {}
    for name, place in moves.items():
        contact = contacts[name]
        is_slight = shift(place, contact.place) < _HIDDEN_SHIFT
        is_late = contact.step <= fixed_until
        is_hidden = contact.may_be_hidden and name not in moving
        if contact.is_touched_at(place) or (is_slight and (is_late or is_hidden)):
            continue
        if is_late:
            raise EsgpError(f"the object {name!r} moved just as the tool reached it")
        followed[name] = place
    return followed

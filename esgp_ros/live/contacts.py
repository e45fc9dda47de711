"""Which moves of an object matter to a plan: those before it is gripped, and not by the tool."""

import math
from collections.abc import Collection
from typing import NamedTuple

from esgp_ros.arrays import Array
from esgp_ros.geometry.objects import Objects
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.grips import HIDDEN_SHIFT, Approach, MovedTooLateError, grip_rows
from esgp_ros.live.metric import Metric
from esgp_ros.live.remaining_plan import RemainingPlan
from esgp_ros.live.scene import Scene
from esgp_ros.live.sightings import LEAST_JITTER, shift

# Within so many metres of a contact the gripper may hide part of the object.
_HIDING = 0.12


class Contact(NamedTuple):
    """The tool reaches an object at `step`.

    Attributes:
        is_ahead: whether that is still to come.
        has_grip: whether a gripper works there.
        is_poised: whether the tool is at the place for that, and the fingers have yet to move.
    """

    step: float
    approach: Approach
    is_ahead: bool
    has_grip: bool
    is_poised: bool

    @property
    def may_be_hidden(self) -> bool:
        return math.dist(self.approach.point, self.approach.way[-1]) < _HIDING

    def explains(self, place: Array) -> bool:
        """Whether the tool may have put the object there. What it pushes need not go its way."""
        return (self.approach.has_brought_to if self.has_grip else self.approach.touches)(place)


def open_contacts(remaining: RemainingPlan, played: int, objects: Objects) -> dict[str, Contact]:
    """Those that are to come after `played` points of `remaining`, or whose grip is not over."""
    space, points, contacts = remaining.space, remaining.whole.points, {}
    columns, done = space.columns(Kind.POSITION)[:3], remaining.steps[played]
    here = remaining.plan.points[max(played - 1, 0)]
    for name, seconds in remaining.whole.contacts.items():
        step = seconds / remaining.period
        row = min(max(round(step) - 1, 0), len(points) - 1)
        grip = grip_rows(points, space, objects[name], row) if step else range(0)
        if step > done or (grip and grip.stop >= done):
            way = points[: max(math.floor(done), 1), columns]
            way[-1] = here[columns]
            is_there = Metric(space, plain=False)(here, points[grip.start]) < LEAST_JITTER
            is_poised = bool(grip and is_there and done <= grip.start)
            approach = Approach(way, objects[name], points[row, columns])
            contacts[name] = Contact(step, approach, step > done, bool(grip), is_poised)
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
        known = contact.approach.place
        # Fingers that close on an object may turn it.
        is_slight = shift(place if contact.is_ahead else place[:3], known) < HIDDEN_SHIFT
        is_late = contact.step <= fixed_until
        is_hidden = contact.may_be_hidden and name not in moving
        if contact.explains(place) or (is_slight and (is_late or is_hidden)):
            continue
        if is_late:
            raise MovedTooLateError(name)
        followed[name] = place
    return followed


class PoisedWatch:
    """A hand that is still neither pushes nor hides anything anew, so any move is then real."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._since: dict[str, int] = {}
        self._first_shifts: dict[str, float] = {}

    def check(self, moves: Objects, contacts: dict[str, Contact]) -> None:
        """Raises if an object has gone further from its place while the tool was poised at it."""
        seen, now = self._scene.seen, self._scene.now()
        poised = [name for name, contact in contacts.items() if contact.is_poised]
        self._since = {name: self._since.get(name, now) for name in poised}
        firsts = self._first_shifts = {n: s for n, s in self._first_shifts.items() if n in poised}
        for name in poised:
            if own := seen.if_seen(name, self._since[name], now):
                known = contacts[name].approach.place[:3]
                off = shift(moves.get(name, known), known)
                # The hand may have just caused a shift that is yet to be believed.
                first = firsts.setdefault(name, max(off, shift(own.latest.place, known)))
                if off - first > own.noise_bound:
                    raise MovedTooLateError(name)

"""What is around the robot: the task's objects, and the obstacles."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import Objects, checked_objects
from esgp_ros.geometry.obstacles import CLEARANCE, Obstacle, Obstacles
from esgp_ros.imitation.avoidance import tool_columns
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.objects import SeenObjects
from esgp_ros.live.stamped_motion import StampedMotion
from esgp_ros.settings import Settings, setting


@dataclass(frozen=True)
class SceneSettings(Settings):
    object_places: tuple[str, ...] = setting(
        (), "overrides sightings; each is NAME=x,y,z, with any quaternion"
    )
    clearance: float = setting(CLEARANCE, "metres that the tool keeps from obstacles", minimum=0)

    @property
    def places(self) -> Objects:
        """Of two entries for one object, the later counts."""
        places = {}
        for entry in self.object_places:
            name, _, numbers = entry.rpartition("=")
            try:
                places[name.strip()] = [float(number) for number in numbers.split(",")]
            except ValueError as error:
                raise EsgpError(f"object_places has {entry!r}; write NAME=x,y,z") from error
        return checked_objects(places)


def place_entries(objects: Mapping[str, ArrayLike]) -> list[str]:
    """As `object_places` takes them."""
    places = checked_objects(objects).items()
    return [f"{name}={','.join(map(repr, np.ravel(own).tolist()))}" for name, own in places]


class Scene:
    """`now` gives the ROS time in nanoseconds.

    Attributes:
        given: the places that the user has set.
        obstacles: those that can be checked. It is replaced, and never changed.
    """

    def __init__(self, seen: SeenObjects, now: Callable[[], int]) -> None:
        self.seen = seen
        self.given: Objects = {}
        self.obstacles = Obstacles()
        self.now, self._fault = now, ""

    def configure(self, settings: SceneSettings) -> None:
        self.given = settings.places
        self.obstacles = Obstacles.checked(self.obstacles.solids, settings.clearance)

    def set_obstacles(self, solids: Iterable[Obstacle], fault: str = "") -> None:
        """`fault` describes an obstacle that is not among them, since it cannot be checked."""
        try:
            self.obstacles, self._fault = Obstacles.checked(solids, self.obstacles.clearance), fault
        except EsgpError as error:
            self._fault = str(error)

    def all_obstacles(self) -> Obstacles:
        """Raises if there is one that cannot be checked."""
        if self._fault:
            raise EsgpError(self._fault)
        return self.obstacles

    def obstruction(self, motion: StampedMotion) -> str:
        """Why the tool must not make `motion` as it is, or "" if it may."""
        try:
            obstacles = self.all_obstacles()
            solid = obstacles and obstacles.blocking(motion.points[:, tool_columns(motion.space)])
        except EsgpError as error:
            return str(error)
        return f"{solid} is in the way" if solid else ""

    def check_known(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.given and (reason := self.seen.absence(name, self.now())):
                raise EsgpError(reason)

    def check_given(self, library: SkillLibrary) -> None:
        """A misspelt name must not leave the object to its sightings."""
        for name in self.given.keys() - library.objects:
            known = ", ".join(map(repr, library.objects)) or "none"
            raise EsgpError(f"no skill has an object {name!r}; their objects are {known}")

    def usable(self, library: SkillLibrary) -> tuple[SkillLibrary, Objects]:
        """The skills whose objects are known and near enough, and the places of those objects.

        Raises, by an object's name, if there is no such skill.
        """
        if not library.objects:
            return library, {}
        places, kept, reasons = {**self.seen.places(self.now()), **self.given}, {}, []
        for name, skill in library.items():
            try:
                self.check_known(skill.needed_objects)
                skill.session(objects={own: places[own] for own in skill.needed_objects})
                kept[name] = skill
            except EsgpError as error:
                reasons.append(str(error))
        if not kept:
            raise EsgpError("; ".join(dict.fromkeys(reasons)))
        library = SkillLibrary(kept)
        return library, {own: places[own] for one in kept.values() for own in one.needed_objects}

    def moved(self, known: Objects) -> Objects:
        """Where those are seen that are no longer at their `known` places, and are not given."""
        watched = {name: place for name, place in known.items() if name not in self.given}
        return self.seen.moved(watched, self.now())

    def given_anew(self, known: Objects) -> Objects:
        shared = known.keys() & self.given.keys()
        return {n: self.given[n] for n in shared if not np.array_equal(self.given[n], known[n])}

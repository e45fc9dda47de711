"""The objects of a task, as the learner and the generator hear of them."""

from collections.abc import Collection
from dataclasses import dataclass

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import MAX_OBJECTS, Objects, checked_objects, object_topic
from esgp_ros.live.sightings import Sighting, Sightings
from esgp_ros.live.timeline import Timeline
from esgp_ros.settings import Settings, setting


@dataclass(frozen=True)
class ObjectSettings(Settings):
    objects: tuple[str, ...] = setting((), "their names; empty takes the skill's")
    object_timeout: float = setting(2.0, "seconds for which a sighting holds", above=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.objects) > MAX_OBJECTS:
            raise EsgpError(f"{len(self.objects)} objects are over the limit of {MAX_OBJECTS}")
        for name in self.objects:
            object_topic(name)


class SeenObjects:
    """Every `now` is the ROS time in nanoseconds."""

    def __init__(self, timeline: Timeline, timeout: float = ObjectSettings.object_timeout) -> None:
        self._timeline, self._timeout = timeline, timeout
        self._seen: dict[str, Sightings] = {}
        self._faults: dict[str, str] = {}

    def add(self, name: str, sighting: Sighting) -> None:
        """Raises if its place is malformed."""
        sighting = sighting._replace(place=checked_objects({name: sighting.place})[name])
        self._faults.pop(name, None)
        if name in self._seen:
            self._seen[name].add(sighting)
        else:
            self._seen[name] = Sightings(sighting)

    def refuse(self, name: str, reason: str) -> None:
        """A sighting could not be used."""
        self._faults[name] = reason

    def clear(self) -> None:
        self._seen.clear()

    def absence(self, name: str, now: int) -> str:
        """Why the object's place is not known now, or "" if it is."""
        if name not in self._seen:
            reason = f"the object {name!r} has not been seen, on objects/{name} or in TF"
        elif abs(age := (now - self._seen[name].latest.time) / 1e9) > self._timeout:
            reason = f"the object {name!r} is stale: it was last seen {age:.3g} s ago"
        else:
            return ""
        return f"{reason} ({self._faults[name]})" if name in self._faults else reason

    def places(self, now: int) -> Objects:
        return {name: own.place for name, own in self._seen.items() if not self.absence(name, now)}

    def moved(self, known: Objects, now: int) -> Objects:
        """The places of those that are in view, and no longer where they were `known` to be."""
        in_view = [name for name in known if not self.absence(name, now)]
        found = {name: self._seen[name].moved_from(known[name], now) for name in in_view}
        return {name: place for name, place in found.items() if place is not None}

    def if_seen(self, name: str, since: int, now: int) -> Sightings | None:
        """The object's sightings, if it has been seen from the time `since` on."""
        if self.absence(name, now):
            return None
        own = self._seen[name]
        return own if min(own.latest.stamp, own.latest.time) >= since else None

    def at_start(self, names: Collection[str], began: float, previous: float | None) -> Objects:
        """Of those that were seen when a take `began`, and not only for the `previous` one."""
        stamp = self._timeline.stamp(began)
        since = 0 if previous is None else self._timeline.stamp(previous)
        found = {
            name: self._seen[name].at(stamp, since, self._timeout)
            for name in names
            if name in self._seen
        }
        return {name: place for name, place in found.items() if place is not None}

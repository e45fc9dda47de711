"""All that the user has asked of a motion: the parameters, and the goal."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.steering import Steering
from esgp_ros.live import taught
from esgp_ros.live.follower_settings import SteeringSettings


@dataclass(frozen=True, eq=False)
class Request:
    """`goal` is a position (3,) or a pose (7,). It is for `goal_skill` alone, if that is set."""

    settings: SteeringSettings = field(default_factory=SteeringSettings)
    goal: Array | None = None
    goal_skill: str = ""

    def goal_for(self, skill: str) -> Array:
        """Empty if there is none."""
        is_meant = self.goal_skill in ("", skill)
        return self.goal if self.goal is not None and is_meant else np.zeros(0)

    def has_goal_for(self, skill: str) -> bool:
        return len(self.goal_for(skill)) > 0

    def has_same_goal(self, other: "Request", skill: str) -> bool:
        return np.array_equal(self.goal_for(skill), other.goal_for(skill))

    def gives_same_plan(self, other: "Request", skill: str) -> bool:
        is_alike = replace(self.settings, skill="") == replace(other.settings, skill="")
        return is_alike and self.has_same_goal(other, skill)

    def steering(self, space: Space, rate: float, seen: float) -> Steering:
        """What a detour must respect: the via-points and the speed."""
        via = self._via(space, rate, seen)
        return Steering.checked(space, rate, None, via, self.settings.speed, None)

    def options(
        self, library: SkillLibrary, skill: str, space: Space, seen: float
    ) -> dict[str, Any]:
        """The steering of `skill`, for a motion that is `seen` seconds past its warm-up."""
        goal, via = None, self._via(space, library.rate, seen)
        if self.has_goal_for(skill):
            goal = taught.whole_goal(self.goal_for(skill), taught.narrowed(library, skill), space)
        horizon = self.settings.horizon or None
        return {"goal": goal, "via": via, "speed": self.settings.speed, "horizon": horizon}

    def check(self, library: SkillLibrary, space: Space) -> None:
        """Raises if it is malformed for these skills."""
        chosen = taught.narrowed(library, self.settings.skill)
        session = chosen.session(objects=taught.first_places(chosen))
        session.steer(**self.options(chosen, session.skill_name, space, 0.0))

    def check_via(self, earlier: "Request", space: Space, passed: float) -> None:
        """Raises for a via-point that is new since `earlier`, and whose moment has `passed`."""
        old = {(time, *point) for time, point in earlier.settings.via_points(space)}
        for time, point in self.settings.via_points(space):
            if time <= passed and (time, *point) not in old:
                raise EsgpError(f"a via-point at {time:g} s has passed: it is now {passed:.2f} s")

    def _via(self, space: Space, rate: float, seen: float) -> list[tuple[float, Array]]:
        return [
            (max(time - seen, 1 / rate), point)
            for time, point in self.settings.via_points(space)
            if not seen or time - seen > 0.5 / rate
        ]

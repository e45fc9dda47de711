"""All that the user has asked of a motion: the parameters, and the goal."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SkillLibrary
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

    def options(
        self, library: SkillLibrary, skill: str, space: Space, seen: float
    ) -> dict[str, Any]:
        """The steering of `skill`, for a motion that is `seen` seconds past its warm-up."""
        goal, step = None, 1 / library.rate
        if self.has_goal_for(skill):
            goal = taught.whole_goal(self.goal_for(skill), taught.narrowed(library, skill), space)
        via = [
            (max(time - seen, step), point)
            for time, point in self.settings.via_points(space)
            if not seen or time - seen > step / 2
        ]
        horizon = self.settings.horizon or None
        return {"goal": goal, "via": via, "speed": self.settings.speed, "horizon": horizon}

    def check_via(self, earlier: "Request", space: Space, passed: float) -> None:
        """Raises for a via-point that is new since `earlier`, and whose moment has `passed`."""
        old = {(time, *point) for time, point in earlier.settings.via_points(space)}
        for time, point in self.settings.via_points(space):
            if time <= passed and (time, *point) not in old:
                raise EsgpError(f"a via-point at {time:g} s has passed: it is now {passed:.2f} s")

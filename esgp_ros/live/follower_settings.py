"""What a user can choose about following a live motion."""

from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.live.rest import RestSettings
from esgp_ros.settings import Settings, setting

# The sources that can be the robot itself.
ROBOT_SOURCES = ("joint_states", "pose", "tool_pose")


@dataclass(frozen=True)
class FollowSettings(RestSettings):
    mode: str = setting(
        "auto",
        "what starts the robot; auto is follow for a marker, and else on_request",
        choices=("auto", "follow", "complete", "on_request"),
    )
    warm_up: int = setting(3, "points, at the skill's rate, before the first forecast", minimum=3)
    wait_for_motion: bool = setting(False, "forecast nothing until the hand has left its rest")
    stale_after: float = setting(0.5, "seconds of silence after which setpoints stop", above=0)
    max_pause: float = setting(3.0, "seconds of rest that abandon an unfinished motion", above=0)
    max_wait: float = setting(30.0, "the same, for a partner", above=0)

    def mode_for(self, source: str) -> str:
        if self.mode != "auto":
            return self.mode
        return "on_request" if source in ROBOT_SOURCES else "follow"


@dataclass(frozen=True)
class SteeringSettings(Settings):
    """What can be changed while a motion is under way."""

    skill: str = setting("", "the one to use next; empty is the likeliest")
    via: tuple[float, ...] = setting(
        (), "via-points, each as seconds after the warm-up, then x, y, z or else every channel"
    )
    speed: float = setting(1.0, "how fast to move, as a multiple of the taught speed", above=0)
    horizon: float = setting(0.0, "seconds to forecast; 0 leaves it to the skill", minimum=0)

    def via_points(self, space: Space) -> list[tuple[float, Array]]:
        width = 1 + (3 if len(space.columns(Kind.POSITION)) == 3 else len(space.names))
        if len(self.via) % width:
            raise EsgpError(
                f"via has {len(self.via)} numbers, but each via-point needs {width}: "
                "a time, then the point"
            )
        return [(float(row[0]), row[1:]) for row in np.reshape(self.via, (-1, width))]

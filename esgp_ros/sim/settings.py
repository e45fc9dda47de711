"""What a user can choose about the simulation."""

from dataclasses import dataclass

from esgp_ros.settings import Settings, setting
from esgp_ros.sim.scenes import SCENES


@dataclass(frozen=True)
class ShowSettings(Settings):
    scene: str = setting("waypoint", "the motion that people show", choices=SCENES)
    visitors: int = setting(
        3, "new people who put the robot to use, once there is a skill", minimum=0
    )
    seed: int = setting(0, "picks the people", minimum=0)
    speed: float = setting(1.0, "simulated seconds in a real one, at most", above=0.0, maximum=50.0)
    animation: str = setting("", "a GIF to write after the last visitor")


@dataclass(frozen=True)
class SimulatorSettings(ShowSettings):
    teachers: int = setting(5, "people who first show the motion, once each", minimum=0)
    supervise: bool = setting(
        False, "wait for the other four nodes, enable the executor, and exit after the last visitor"
    )

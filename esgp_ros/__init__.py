"""Teach a robot a motion from a few demonstrations, with an Echo State Gaussian Process."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from esgp_ros.errors import EsgpError

if TYPE_CHECKING:
    from esgp_ros.core.esgp import ESGP
    from esgp_ros.geometry.obstacles import Box, Cylinder, Sphere
    from esgp_ros.geometry.space import Space
    from esgp_ros.imitation.demonstration import Demonstration
    from esgp_ros.imitation.forecast import Forecast
    from esgp_ros.imitation.library import SkillLibrary
    from esgp_ros.imitation.plan import Plan
    from esgp_ros.imitation.skill import Skill
    from esgp_ros.io.demonstrations import read_demonstrations
    from esgp_ros.robot import Robot as Robot
    from esgp_ros.vision.stereo import StereoRig

# `Robot` is left out, so that a star import works without ROS.
__all__ = [
    "ESGP",
    "Box",
    "Cylinder",
    "Demonstration",
    "EsgpError",
    "Forecast",
    "Plan",
    "Skill",
    "SkillLibrary",
    "Space",
    "Sphere",
    "StereoRig",
    "read_demonstrations",
]

# Loaded on first use, so that forecasting never pays for OpenCV or the file readers.
_HOMES = {
    "ESGP": "core.esgp",
    "Box": "geometry.obstacles",
    "Cylinder": "geometry.obstacles",
    "Demonstration": "imitation.demonstration",
    "Forecast": "imitation.forecast",
    "Plan": "imitation.plan",
    "Robot": "robot",
    "Skill": "imitation.skill",
    "SkillLibrary": "imitation.library",
    "Space": "geometry.space",
    "Sphere": "geometry.obstacles",
    "StereoRig": "vision.stereo",
    "read_demonstrations": "io.demonstrations",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "Robot"]

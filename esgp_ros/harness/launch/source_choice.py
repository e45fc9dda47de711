"""Which input topic suits a saved model."""

from pathlib import Path
from typing import Any

from esgp_ros.geometry.space import Kind, Space
from esgp_ros.harness.launch.arguments import LaunchRequest
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.partner import as_sensed, parts_of


def load(model: str) -> SkillLibrary:
    return SkillLibrary.load(Path(model).expanduser())


def parameters_for(
    library: SkillLibrary, request: LaunchRequest, robots_pose: str, tracked: bool = False
) -> dict[str, Any]:
    """Those with which a generator or a scorer hears the model's channels.

    `robots_pose` is the topic of a robot that answers a partner.
    """
    space, found = library.space, {}
    source = _source(space, "marker/pose" if tracked else "pose")
    if library.observed_space != space:
        robot, partner = parts_of(space, library.observed_space.names)
        space, found = as_sensed(robot), {"partner": _source(partner, "marker/pose")}
        source = robots_pose if Kind.POSITION in space.kinds else "joint_states"
    source = request.value("generator", "source") or source
    beside = space.columns(Kind.PLAIN) + space.columns(Kind.JOINT)
    if beside and Kind.POSITION in space.kinds and source != "joint_states":
        found["gripper"] = space.names[beside[0]]
    return found | {"source": source}


def _source(space: Space, pose: str) -> str:
    positions = space.columns(Kind.POSITION)
    if not positions:
        return "marker" if space.is_bare and len(space.names) == 3 else "joint_states"
    return "markers" if len(positions) > 3 else pose if space.quaternions else "marker"

"""Which input topic suits a saved model."""

from pathlib import Path

from esgp_ros.geometry.space import Kind
from esgp_ros.harness.launch.arguments import Request
from esgp_ros.imitation.library import SkillLibrary


def load(model: str) -> SkillLibrary:
    return SkillLibrary.load(Path(model).expanduser())


def parameters_for(
    library: SkillLibrary, request: Request, tracked: bool = False
) -> dict[str, str]:
    """Those with which a generator or a scorer hears the model's channels."""
    if source := request.value("generator", "source"):
        return {"source": source}
    space = library.space
    positions, values = space.columns(Kind.POSITION), space.columns(Kind.PLAIN)
    if space.is_bare and len(values) == 3:
        return {"source": "marker"}
    if not positions:
        return {"source": "joint_states"}
    pose = "marker/pose" if tracked else "pose"
    source = "markers" if len(positions) > 3 else pose if space.quaternions else "marker"
    beside = values + space.columns(Kind.JOINT)
    return {"source": source, "gripper": space.names[beside[0]] if beside else ""}

"""Which input topic suits a saved model, for launch files."""

from pathlib import Path

from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.library import SkillLibrary


def model_parameters(model: str, tracked: bool = False) -> dict[str, str]:
    """The parameters with which a generator or a scorer loads `model` and hears its channels."""
    space = SkillLibrary.load(Path(model).expanduser()).space
    positions, values = space.columns(Kind.POSITION), space.columns(Kind.PLAIN)
    if space.is_bare and len(values) == 3:
        return {"model": model, "source": "marker"}
    if not positions:
        return {"model": model, "source": "joint_states"}
    pose = "marker/pose" if tracked else "pose"
    source = "markers" if len(positions) > 3 else pose if space.quaternions else "marker"
    beside = values + space.columns(Kind.JOINT)
    return {"model": model, "source": source, "gripper": space.names[beside[0]] if beside else ""}

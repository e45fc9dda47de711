"""For each scene, its programme and the parameters of its five nodes."""

from collections.abc import Callable
from dataclasses import asdict
from importlib import import_module
from typing import TYPE_CHECKING, Any

from esgp_ros.errors import EsgpError
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.sim import scenes
from esgp_ros.sim.scenes import HANDOVER, PICK_AND_PLACE, REACHES
from esgp_ros.sim.settings import SimulatorSettings

if TYPE_CHECKING:
    from esgp_ros.sim.programme import Programme

Parameters = dict[str, dict[str, Any]]

# Simulated time may crawl, so the watchdogs, which run on the steady clock, get this many seconds.
_WATCHDOG = 30.0
# Metres from the tool's point: the open gripper's half width, and a little.
_CLEARANCE = 0.08
_PROGRAMMES = {
    PICK_AND_PLACE: ("ur5e.pick_and_place", "PickAndPlace"),
    HANDOVER: ("icub.handover", "Handover"),
} | dict.fromkeys(REACHES, ("icub.imitation", "Imitation"))


def open_programme(settings: SimulatorSettings, say: Callable[[str], object]) -> "Programme":
    """Only this imports MuJoCo, and only the model of the scene's own robot."""
    module, name = _PROGRAMMES[settings.scene]
    try:
        kind = getattr(import_module(f"esgp_ros.sim.{module}"), name)
    except ModuleNotFoundError as error:
        raise EsgpError(
            f"the simulator needs {error.name}; "
            "run: pip install mujoco icub-models airo-models pillow"
        ) from error
    programme: Programme = kind(settings, say)
    return programme


def config_name(scene: str) -> str:
    """The stem of the file in config/ that holds the same as `graph_parameters`."""
    return "simulator" if scene in REACHES else scene


def mode_parameter(scene: str, mode: str) -> dict[str, str]:
    """The generator's, for a user's choice."""
    if mode != "auto" and scene not in REACHES:
        raise EsgpError(f"the mode {mode} is for the reaches; {scene} has a mode of its own")
    return {} if mode == "auto" else {"mode": mode}


def graph_parameters(scene: str) -> Parameters:
    """By node, those that differ from their defaults."""
    own = {PICK_AND_PLACE: _pick_and_place, HANDOVER: _handover}.get(scene, _reach)()
    teachers = own["simulator"].get("teachers", SimulatorSettings.teachers)
    simulated = {"use_sim_time": True}
    shared: Parameters = {
        "simulator": {"supervise": True},
        "tracker": simulated,
        "learner": {**simulated, "train_after": teachers},
        "generator": {**simulated, "stale_after": _WATCHDOG},
        "executor": {**simulated, "timeout": _WATCHDOG},
    }
    return {node: shared[node] | own[node] for node in shared}


def _reach() -> Parameters:
    eyes = {"frame": scenes.FRAME, "transform": list(scenes.LEFT_EYE_POSE)}
    return {
        "simulator": {},
        "tracker": {**eyes, "objects": ["ball=yellow"]},
        "learner": {"skill": "reach", "objects": ["ball"]},
        "generator": {"objects": ["ball"]},
        "executor": _changed(scenes.ICUB_EXECUTOR),
    }


def _handover() -> Parameters:
    sources = {"source": "pose", "partner": "marker"}
    return {
        "simulator": {"teachers": 8},
        "tracker": {"frame": scenes.FRAME, "transform": list(scenes.LEFT_EYE_POSE)},
        "learner": {**sources, "skill": HANDOVER, "cut_by_rest": False},
        "generator": sources,
        "executor": _changed(scenes.HANDOVER_EXECUTOR),
    }


def _pick_and_place() -> Parameters:
    source = {"source": "pose", "gripper": scenes.UR5E_GRIPPER}
    return {
        "simulator": {"teachers": 3},
        "tracker": {
            "frame": scenes.UR5E_EXECUTOR.base_link,
            "transform": list(scenes.UR5E_CAMERA_POSE),
            "markers": "",
            "objects": [f"{name}=aruco:{tag}" for name, tag in scenes.TAGS.items()],
        },
        "learner": {
            **source,
            "skill": PICK_AND_PLACE,
            "objects": list(scenes.TAGS),
            "cut_by_rest": False,
        },
        "generator": {**source, "objects": list(scenes.TAGS), "clearance": _CLEARANCE},
        "executor": _changed(scenes.UR5E_EXECUTOR),
    }


def _changed(executor: ExecutorSettings) -> dict[str, Any]:
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in asdict(executor).items()
        if value != getattr(ExecutorSettings, name)
    }

"""What the executor needs to know of the robot, and the limits that it keeps."""

import math
from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.chain import Chain
from esgp_ros.settings import Settings, setting

_NONE = (0.0, 0.0, 0.0)
# The largest entry of each vector. Larger ones are degrees, or millimetres.
_ANGLE, _LENGTH = (math.tau + 0.01, "radians"), (20.0, "metres")
_VECTORS = {
    "translation": _LENGTH,
    "rotation": _ANGLE,
    "tool_rotation": _ANGLE,
    "workspace_min": _LENGTH,
    "workspace_max": _LENGTH,
}


@dataclass(frozen=True)
class ExecutorSettings(Settings):
    urdf: str = setting("", "the robot's URDF file; if empty, it comes from `robot_description`")
    base_link: str = setting("", "the link that the chain starts at; if empty, the URDF's root")
    tip_link: str = setting("tool0", "the link that imitates the demonstrator's hand")
    joints: tuple[str, ...] = setting((), "the joints to drive; if empty, all of the chain's")
    rate: float = setting(
        20.0, "ticks a second, and points a second in a command", minimum=10.0, maximum=200.0
    )

    frame: str = setting("", "the frame that forecasts must be in; if empty, the base link")
    mirror: bool = setting(False, "mapping, first: negate y, to swap left and right")
    scale: float = setting(
        1.0, "mapping, second: the robot's size over the person's", above=0.0, maximum=20.0
    )
    rotation: tuple[float, ...] = setting(_NONE, "mapping, third: roll, pitch and yaw, in rad")
    translation: tuple[float, ...] = setting(_NONE, "mapping, last: a shift in the base, in m")
    follow_orientation: bool = setting(True, "turn the tip as a pose skill does")
    tool_rotation: tuple[float, ...] = setting(
        _NONE, "the tip's roll, pitch and yaw in the frame of the demonstrated pose, in rad"
    )

    gripper_joints: tuple[str, ...] = setting(
        (), "the gripper's joints; if empty, a skill's channels that move and are not the chain's"
    )
    gripper_action: str = setting(
        "", "a GripperCommand or ParallelGripperCommand action; if empty, `gripper_trajectory`"
    )
    gripper_effort: float = setting(
        0.0, "the action's largest effort, in N; 0 leaves it to the gripper", minimum=0.0
    )
    gripper_timeout: float = setting(5.0, "fail if a gripper's move is this late, in s", above=0.0)

    max_speed: float = setting(0.25, "of the tip, in m/s", minimum=0.001, maximum=5.0)
    max_joint_speed: float = setting(
        1.0,
        "in rad/s (m/s if the joint slides); a lower limit in the URDF wins",
        minimum=0.001,
        maximum=15.0,
    )
    max_joint_acceleration: float = setting(4.0, "in rad/s² (m/s²)", minimum=0.1, maximum=100.0)
    workspace_min: tuple[float, ...] = setting(
        (), "the low corner of a box in the base for the tip, in m; if empty, the taught region"
    )
    workspace_max: tuple[float, ...] = setting((), "its high corner")
    margin: float = setting(
        0.1, "around the taught region, in m; below it, at most `tolerance`", above=0.0, maximum=2.0
    )
    joint_margin: float = setting(
        0.25, "around a joint skill's taught range, in rad", above=0.0, maximum=math.pi
    )
    tolerance: float = setting(
        0.03,
        "refuse a trajectory that goes further than this beyond the box, in m",
        above=0.0,
        maximum=1.0,
    )
    max_approach: float = setting(
        0.08,
        "a longer straight move to a start waits for `~/approach`, in m",
        above=0.0,
        maximum=5.0,
    )
    max_position_spread: float = setting(
        0.15, "hold if a forecast's standard deviation passes this anywhere, in its m", above=0.0
    )
    max_angle_spread: float = setting(0.5, "the same for joints and turns, in rad", above=0.0)
    max_age: float = setting(
        0.5,
        "refuse a forecast or a joint state whose stamp is this far off, in s",
        above=0.0,
    )
    timeout: float = setting(
        0.5, "hold after this long with no joint states or generator status, in s", above=0.0
    )
    max_latency: float = setting(
        0.4, "refuse a controller that answers this late, in s", above=0.0, maximum=0.5
    )
    max_jitter: float = setting(
        0.1, "by how much a command's delay may vary, in s", minimum=0.0, maximum=0.25
    )
    max_hold: float = setting(3.0, "a run fails after a hold this long, in s", above=0.0)
    max_stall: float = setting(
        30.0, "it fails after this long paused, or waiting for `~/approach`, in s", above=0.0
    )
    max_tracking_error: float = setting(
        0.3, "disable if a joint is this far from its command, in rad (m)", above=0.0, maximum=3.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        has_workspace = bool(self.workspace_min or self.workspace_max)
        for name, (largest, unit) in _VECTORS.items():
            if has_workspace or not name.startswith("workspace"):
                values = finite_array(getattr(self, name), name, (3,))
                if np.abs(values).max() > largest:
                    raise EsgpError(f"{name} is {values.tolist()}; it must be in {unit}")
        if (np.array(self.workspace_min) >= self.workspace_max).any():
            raise EsgpError("workspace_min must be below workspace_max on every axis")

    def joint_speeds(self, chain: Chain) -> Array:
        """(n_joints,) the speed limits in force."""
        speeds: Array = np.minimum(
            [joint.max_speed for joint in chain.joints], self.max_joint_speed
        )
        return speeds

    def describe_limits(self, chain: Chain) -> str:
        """The limits in force, for the log."""
        workspace = (
            f"the box from {list(self.workspace_min)} to {list(self.workspace_max)} m"
            if self.workspace_min
            else f"the taught region, with a margin of {self.margin:g} m"
        )
        joints = ", ".join(
            f"{joint.name} {joint.lower:.3g} to {joint.upper:.3g} at {speed:.3g}"
            for joint, speed in zip(chain.joints, self.joint_speeds(chain), strict=True)
        )
        return (
            f"limits: tip speed {self.max_speed:g} m/s; joint acceleration "
            f"{self.max_joint_acceleration:g} rad/s²; workspace: {workspace}; "
            f"joints, in rad and rad/s: {joints}"
        )

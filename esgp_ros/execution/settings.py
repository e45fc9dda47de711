"""What the executor needs to know of the robot, and the limits that it keeps."""

from dataclasses import dataclass

from esgp_ros.arrays import finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.settings import Settings, setting

_NONE = (0.0, 0.0, 0.0)
_VECTORS = ("translation", "rotation", "tool_rotation", "workspace_min", "workspace_max")


@dataclass(frozen=True)
class ExecutorSettings(Settings):
    urdf: str = setting("", "the robot's URDF file; if empty, it comes from `robot_description`")
    base_link: str = setting("", "the link that the chain starts at; if empty, the URDF's root")
    tip_link: str = setting("tool0", "the link that imitates the demonstrator's hand")
    joints: tuple[str, ...] = setting((), "the joints to drive; if empty, all of the chain's")
    rate: float = setting(20.0, "commands a second", minimum=10.0, maximum=200.0)

    frame: str = setting("", "the frame that forecasts must be in; if empty, the base link")
    mirror: bool = setting(False, "mapping, first: negate y, to swap left and right")
    scale: float = setting(1.0, "mapping, second: the robot's size over the person's", above=0.0)
    rotation: tuple[float, ...] = setting(_NONE, "mapping, third: roll, pitch and yaw, in rad")
    translation: tuple[float, ...] = setting(_NONE, "mapping, last: a shift in the base, in m")
    follow_orientation: bool = setting(True, "turn the tip as a pose skill does")
    tool_rotation: tuple[float, ...] = setting(
        _NONE, "the tip's roll, pitch and yaw in the frame of the demonstrated pose, in rad"
    )

    max_speed: float = setting(0.25, "of the tip, in m/s", above=0.0)
    max_joint_speed: float = setting(
        1.0, "in rad/s (m/s if the joint slides); a lower limit in the URDF wins", above=0.0
    )
    max_joint_acceleration: float = setting(4.0, "in rad/s² (m/s²)", minimum=0.1)
    workspace_min: tuple[float, ...] = setting(
        (-10.0, -10.0, -10.0), "the low corner of a box in the base that the tip stays in, in m"
    )
    workspace_max: tuple[float, ...] = setting((10.0, 10.0, 10.0), "its high corner")
    tolerance: float = setting(
        0.03, "hold if a forecast goes further than this beyond the box or reach, in m", above=0.0
    )
    max_position_spread: float = setting(
        0.15, "hold if a forecast's standard deviation passes this anywhere, in its m", above=0.0
    )
    max_angle_spread: float = setting(0.5, "the same for joints and turns, in rad", above=0.0)
    max_age: float = setting(0.5, "hold if a forecast's stamp is this far off, in s", above=0.0)
    timeout: float = setting(
        0.5, "hold after this long with no joint states or generator status, in s", above=0.0
    )
    max_tracking_error: float = setting(
        0.3, "disable if a joint is this far from its command, in rad (m)", above=0.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _VECTORS:
            finite_array(getattr(self, name), name, (3,))
        if any(
            low >= high for low, high in zip(self.workspace_min, self.workspace_max, strict=True)
        ):
            raise EsgpError("workspace_min must be below workspace_max on every axis")

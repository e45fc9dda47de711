"""The transform into a chosen frame: a fixed one from the parameters, or tf2's."""

from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.transform import Transform
from esgp_ros.nodes.conversions.messages import NANOSECONDS, nanoseconds
from esgp_ros.settings import Settings, setting

try:
    import tf2_ros
except ModuleNotFoundError:
    tf2_ros = None

# A transform that is this much older than a point may stand in for the one yet to come.
STALEST_SECONDS = 0.1


@dataclass(frozen=True)
class FrameSettings(Settings):
    frame: str = setting("", "the frame to bring the points into; empty keeps their own")
    transform: tuple[float, ...] = setting(
        (0.0,) * 7,
        "the pose (x, y, z, qx, qy, qz, qw) of the points' own frame in `frame`; all 0 asks tf2",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(self.transform) and not self.frame:
            raise EsgpError("transform is set, so frame must name the frame that it leads to")


class Frames:
    """A fixed transform serves one source frame only, the first that asks for it."""

    def __init__(self, node: Node, settings: FrameSettings) -> None:
        self._fixed = Transform.from_values(settings.transform) if any(settings.transform) else None
        self._fixed_frames: tuple[str | None, str] = (None, settings.frame)
        self._node = node
        self._listener: Any = None
        if settings.frame and not self._fixed:
            self._listen()

    def lookup(self, target: str, source: str, stamp: int) -> Transform:
        """From `source` into `target` at `stamp`, or an `EsgpError`. It never waits."""
        if not target or target == source:
            return Transform()
        if self._fixed and self._fixed_frames in ((None, target), (source, target)):
            self._fixed_frames = (source, target)
            return self._fixed
        self._listen()
        if self._listener is None:
            raise EsgpError(
                f"the points are in frame {source!r}, but {target!r} is needed; "
                "set the parameters frame and transform, or install tf2_ros"
            )
        try:
            found = self._ask_tf2(target, source, stamp).transform
        except tf2_ros.TransformException as error:
            raise EsgpError(f"no transform from {source!r} to {target!r}: {error}") from error
        shift, turn = found.translation, found.rotation
        return Transform.from_values([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w])

    def _listen(self) -> None:
        # Not before it is needed: a robot's /tf is a heavy stream for Python.
        if tf2_ros and self._listener is None:
            self._listener = tf2_ros.TransformListener(tf2_ros.Buffer(), self._node)

    def _ask_tf2(self, target: str, source: str, stamp: int) -> Any:
        buffer = self._listener.buffer
        try:
            return buffer.lookup_transform(target, source, Time(nanoseconds=max(stamp, 0)))
        except tf2_ros.ExtrapolationException:
            latest = buffer.lookup_transform(target, source, Time())
            if abs(stamp - nanoseconds(latest.header.stamp)) > STALEST_SECONDS * NANOSECONDS:
                raise
            return latest

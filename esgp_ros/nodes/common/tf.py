"""tf2's tree of frames, read when it is asked.

tf2's own listener takes one message for each turn of the node, so under a robot's flood it lags,
and costs much even if it is never asked. Here the messages wait in the middleware's queue.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.transform import Transform
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.conversions.messages import nanoseconds

# A transform that is this near to a point in time may stand in for one that is missing.
_STALEST = 0.1 * NANOSECONDS
# A link whose stamp goes back by more than this is from a looped bag or a restarted simulator.
_JUMP = 0.5 * NANOSECONDS
_DEPTH = 1000


@dataclass(frozen=True)
class Tf2:
    """All that is used of tf2. `links` gives the TransformStampeds of a `message`."""

    message: type
    links: Callable[[Any], Iterable[Any]]
    make_buffer: Callable[[], Any]
    error: type[Exception]

    @classmethod
    def installed(cls) -> "Tf2 | None":
        try:
            from tf2_msgs.msg import TFMessage
            from tf2_ros import Buffer, TransformException
        except ModuleNotFoundError:
            return None
        return cls(TFMessage, attrgetter("transforms"), Buffer, TransformException)


class TransformTree:
    """It subscribes at once, so that it has the transform for the very first point."""

    def __init__(self, node: EsgpNode, tf2: Tf2) -> None:
        self._node, self._tf2 = node, tf2
        self._buffer = tf2.make_buffer()
        self._static_links: dict[str, Any] = {}
        self._newest: dict[str, int] = {}
        latched = QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._static = node.create_subscription(tf2.message, "/tf_static", self._on_static, latched)
        self._moving = node.create_subscription(
            tf2.message, "/tf", self._on_moving, qos.reliable(_DEPTH), callback_group=_NeverSpun()
        )

    def latest(self, target: str, source: str) -> tuple[int, Transform]:
        """The newest transform from `source` into `target`, and its stamp: 0 if it is static."""
        self._node.drain(self._static)
        with suppress(EsgpError):
            stamp, transform = self._ask(target, source, 0)
            # A simulator's first moving transforms are stamped 0 too.
            if not stamp and all(self._newest.values()):
                return stamp, transform
        self._node.drain(self._moving)
        return self._ask(target, source, 0)

    def at(self, target: str, source: str, stamp: int) -> Transform:
        newest, transform = self.latest(target, source)
        try:
            return self._ask(target, source, max(stamp, 0))[1] if newest else transform
        except EsgpError:
            if abs(stamp - newest) > _STALEST:
                raise
            return transform

    def _ask(self, target: str, source: str, stamp: int) -> tuple[int, Transform]:
        try:
            found = self._buffer.lookup_transform_core(target, source, Time(nanoseconds=stamp))
        except self._tf2.error as error:
            raise EsgpError(f"no transform from {source!r} to {target!r}: {error}") from error
        shift, turn = found.transform.translation, found.transform.rotation
        values = [shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w]
        return nanoseconds(found.header.stamp), Transform.from_values(values)

    def _on_static(self, message: Any) -> None:
        for link in self._tf2.links(message):
            self._static_links[link.child_frame_id] = link
            self._buffer.set_transform_static(link, "")

    def _on_moving(self, message: Any) -> None:
        for link in self._tf2.links(message):
            child, stamp = link.child_frame_id, nanoseconds(link.header.stamp)
            if stamp < self._newest.get(child, 0) - _JUMP:
                self._forget_the_future()
            self._newest[child] = max(stamp, self._newest.get(child, 0))
            self._buffer.set_transform(link, "")

    def _forget_the_future(self) -> None:
        """tf2 would refuse the new transforms as too old."""
        self._buffer, self._newest = self._tf2.make_buffer(), {}
        for link in self._static_links.values():
            self._buffer.set_transform_static(link, "")


class _NeverSpun(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False

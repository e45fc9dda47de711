"""A topic whose messages say how things stand, so that one which was sent earlier still counts."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode

_DISCOVERY_PERIOD = 0.5


class StateTopic:
    """It hears every publisher, and gets what a latched one has kept. A message may come twice."""

    def __init__(
        self, node: EsgpNode, kind: type, topic: str, callback: Callable[[Any], None]
    ) -> None:
        self._node, self._kind, self._callback = node, kind, callback
        self._subscriptions = [node.listen(kind, topic, callback, watched=False)]
        self._name = self._subscriptions[0].topic_name
        self._timer = node.every(_DISCOVERY_PERIOD, self._discover, steady=True)

    @property
    def has_publisher(self) -> bool:
        return bool(self._node.count_publishers(self._name))

    def drain(self) -> None:
        for subscription in self._subscriptions:
            self._node.drain(subscription)

    def _discover(self) -> None:
        """A latched subscription is made only on need: ROS warns of one that nothing matches."""
        latched = (DurabilityPolicy.TRANSIENT_LOCAL, ReliabilityPolicy.RELIABLE)
        offers = [one.qos_profile for one in self._node.get_publishers_info_by_topic(self._name)]
        if any((one.durability, one.reliability) == latched for one in offers):
            self._timer.cancel()
            profile = qos.latched(qos.STREAM_DEPTH)
            self._subscriptions.append(
                self._node.create_subscription(self._kind, self._name, self._receive, profile)
            )

    def _receive(self, message: Any) -> None:
        with self._node.guard(self._name):
            self._callback(message)

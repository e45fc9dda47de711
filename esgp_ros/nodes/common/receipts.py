"""A hidden service on which each node tells whom it has discovered and what it has heard.

DDS tells a publisher neither whether the other end has matched it, nor whether a queue is full.
"""

import json
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from std_srvs.srv import Trigger

from esgp_ros.io.replay.flow import Receipt

SERVICE = "_receipt"
_HOUSEKEEPING = ("/rosout", "/parameter_events", "/diagnostics")
# A request or its reply is lost if it is sent before both ends have matched.
_RETRY_SECONDS = 1.0


def receipt_of(node: Node, received: Mapping[str, int]) -> Receipt:
    takes = [own for own in node.subscriptions if own.topic_name not in _HOUSEKEEPING]
    gives = [own for own in node.publishers if own.topic_name not in _HOUSEKEEPING]
    return Receipt(
        publishers={own.topic_name: node.count_publishers(own.topic_name) for own in takes},
        subscribers={own.topic_name: node.count_subscribers(own.topic_name) for own in gives},
        queues={
            own.topic_name: own.qos_profile.depth
            for own in takes
            if own.qos_profile.reliability == ReliabilityPolicy.RELIABLE
            and own.topic_name in received
        },
        received=dict(received),
    )


def write_receipt(node: Node, received: Mapping[str, int]) -> str:
    return json.dumps(receipt_of(node, received))


class Receipts:
    """Keeps asking every other node in the graph for its receipt."""

    def __init__(self, node: Node) -> None:
        self.latest: dict[str, Receipt] = {}
        self._node = node
        self._clients: dict[str, Any] = {}
        self._asked_at: dict[str, float] = {}

    @property
    def silent(self) -> list[str]:
        """The nodes that have not answered yet."""
        return sorted(self._clients.keys() - self.latest.keys())

    def refresh(self) -> None:
        services = [name.rpartition("/") for name, _ in self._node.get_service_names_and_types()]
        nodes = {node for node, _, service in services if service == SERVICE}
        for name in nodes - self._clients.keys() - {self._node.get_fully_qualified_name()}:
            self._clients[name] = self._node.create_client(Trigger, f"{name}/{SERVICE}")
        for name, client in list(self._clients.items()):
            if client.service_is_ready():
                self._ask(name, client)
            elif name in self.latest or not self._is_served(name):
                self._node.destroy_client(self._clients.pop(name))
                self._asked_at.pop(name, None)
                self.latest.pop(name, None)

    def _is_served(self, name: str) -> bool:
        """A client alone keeps a service's name in the graph, so this looks for the node."""
        names = self._node.get_node_names_and_namespaces()
        return name in {f"{space.rstrip('/')}/{own}" for own, space in names}

    def _ask(self, name: str, client: Any) -> None:
        now = time.monotonic()
        if name not in self._asked_at or now - self._asked_at[name] > _RETRY_SECONDS:
            self._asked_at[name] = now
            client.call_async(Trigger.Request()).add_done_callback(partial(self._keep, name))

    def _keep(self, name: str, reply: Any) -> None:
        if name in self._clients:
            self._asked_at.pop(name, None)
            self.latest[name] = Receipt(*json.loads(reply.result().message))

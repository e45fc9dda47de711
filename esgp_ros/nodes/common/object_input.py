"""The objects' poses: from `objects/NAME`, or else from the TF frame of that name."""

from collections import deque
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import object_topic
from esgp_ros.geometry.space import Space
from esgp_ros.live.objects import SeenObjects
from esgp_ros.live.sightings import Sighting
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.common.sources import Source, moved
from esgp_ros.nodes.common.state_topic import StateTopic
from esgp_ros.nodes.conversions import messages

_TF_PERIOD = 0.1
# Sightings of one object that may overtake the source's first point.
_EARLY = 10


class ObjectInput:
    """Fills `seen`, in the frame of the source's points. Sightings wait for the first of those."""

    def __init__(self, node: EsgpNode, source: Source, timeout: float) -> None:
        self.seen = SeenObjects(source.timeline, timeout)
        self._node, self._source = node, source
        self._names: set[str] = set()
        self._topics: dict[str, StateTopic] = {}
        self._waiting: dict[str, deque[tuple[Any, int]]] = {}
        self._published: set[str] = set()
        self._tf_stamps: dict[str, int] = {}
        self._frame = ""
        self._timer: Any = None

    def listen(self, names: Collection[str]) -> None:
        """To these too. A name that cannot be a topic may still be a frame."""
        if names and self._source.topic == "joint_states":
            raise EsgpError(
                "objects need the tool's pose, and not joints: set source to tool_pose, which the "
                "executor makes from joint_states, and gripper to the gripper's joint"
            )
        for name in set(names) - self._names:
            self._names.add(name)
            self._timer = self._timer or self._node.every(_TF_PERIOD, self._look_up, steady=True)
            with suppress(EsgpError):
                topic, receive = object_topic(name), partial(self._receive, name)
                self._topics[name] = StateTopic(self._node, PoseStamped, topic, receive)

    def drain(self) -> None:
        for topic in self._topics.values():
            topic.drain()
        self._read_waiting()

    def refresh(self) -> None:
        """`drain`, and ask TF too."""
        self.drain()
        self._look_up()

    def _receive(self, name: str, message: Any) -> None:
        self._published.add(name)
        self._waiting.setdefault(name, deque(maxlen=_EARLY)).append((message, self._node.now()))
        self._read_waiting()

    def _read_waiting(self) -> None:
        space = self._source.space
        while space and self._waiting:
            name, sightings = self._waiting.popitem()
            for message, heard in sightings:
                try:
                    place = self._place(message, space)
                    self._add(name, place, messages.nanoseconds(message.header.stamp), heard)
                except EsgpError as error:
                    self.seen.refuse(name, str(error))
                    self._node.complain(f"objects/{name}: {error}")

    def _place(self, message: Any, space: Space) -> Array:
        pose = finite_array(messages.from_pose(message.pose), "its pose", (7,))
        place, own = (pose, Space.pose()) if pose[3:].any() else (pose[:3], Space.position())
        _, transform = self._source.transform(message.header, space)
        return moved(place, own, transform) if transform else place

    def _look_up(self) -> None:
        self._read_waiting()
        space = self._source.space
        for name in self._names - self._published:
            is_offered = name in self._topics and self._topics[name].has_publisher
            if not (space and space.frame) or is_offered:
                continue
            with suppress(EsgpError):
                stamp, transform = self._source.frames.latest(space.frame, name)
                if not stamp or stamp != self._tf_stamps.get(name):
                    self._tf_stamps[name] = stamp
                    self._add(name, np.array(transform.values), stamp, self._node.now())

    def _add(self, name: str, place: Array, stamp: int, heard: int) -> None:
        """With no stamp it is of now. Else it is as old as the source's latest point is newer."""
        frame, latest = self._source.space.frame if self._source.space else "", self._source.stamp
        if frame != self._frame:
            self._frame = frame
            self.seen.clear()
        stamp = stamp or latest
        time = min(heard, self._node.now() - (latest - stamp))
        self.seen.add(name, Sighting(stamp, time, place))

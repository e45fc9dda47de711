"""The generator's `obstacles` topic, whose markers are added, replaced and deleted as in RViz."""

import math
from typing import Any, NamedTuple

from visualization_msgs.msg import Marker, MarkerArray

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.obstacles import MAX_OBSTACLES
from esgp_ros.live.scene import Scene
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.common.sources import Source
from esgp_ros.nodes.common.state_topic import StateTopic
from esgp_ros.nodes.conversions.messages import nanoseconds, to_header
from esgp_ros.nodes.conversions.obstacle_messages import ANNOTATIONS, marker_name, to_obstacle

# Seconds between two looks at the markers' lifetimes and frames.
_PERIOD = 0.2


class _Kept(NamedTuple):
    marker: Any
    until: float


class ObstacleInput:
    """Keeps the obstacles of `scene`, in the frame of the source's points."""

    def __init__(self, node: EsgpNode, source: Source, scene: Scene) -> None:
        self._node, self._source, self._scene = node, source, scene
        self._kept: dict[tuple[str, int], _Kept] = {}
        self._has_overflowed = False
        self._frame: str | None = None
        self._topic = StateTopic(node, MarkerArray, "obstacles", self._receive)
        node.every(_PERIOD, self._refresh, steady=True)

    def drain(self) -> None:
        self._topic.drain()
        self._refresh()

    def _receive(self, message: Any) -> None:
        for marker in message.markers:
            key = marker.ns, marker.id
            self._kept.pop(key, None)
            if marker.action == Marker.DELETEALL:
                self._kept = {
                    k: own for k, own in self._kept.items() if marker.ns not in ("", k[0])
                }
                self._has_overflowed &= bool(marker.ns)
            elif marker.action == Marker.DELETE or marker.type in ANNOTATIONS:
                continue
            elif len(self._kept) == MAX_OBSTACLES:
                self._has_overflowed = True
            else:
                self._kept[key] = _Kept(
                    marker, self._node.now() + (nanoseconds(marker.lifetime) or math.inf)
                )
        self._frame = None
        self._refresh()

    def _refresh(self) -> None:
        space, now, count = self._source.space, self._node.now(), len(self._kept)
        self._kept = {key: own for key, own in self._kept.items() if own.until > now}
        if space is None:
            return
        # Another frame may move, or be known only later.
        is_fixed = all(
            own.marker.header.frame_id in ("", space.frame) for own in self._kept.values()
        )
        if is_fixed and (space.frame, count) == (self._frame, len(self._kept)):
            return
        self._frame, solids = space.frame, []
        fault = f"over {MAX_OBSTACLES} obstacles were sent; delete them all" * self._has_overflowed
        for marker, _ in self._kept.values():
            try:
                _, transform = self._source.transform(
                    to_header(0, marker.header.frame_id or space.frame), space
                )
                solids.append(to_obstacle(marker, transform))
            except EsgpError as error:
                fault = f"the obstacle {marker_name(marker)!r} cannot be checked: {error}"
        self._scene.set_obstacles(solids, fault)
        if fault:
            self._node.complain(fault)

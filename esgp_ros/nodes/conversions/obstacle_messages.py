"""Obstacles from RViz's markers, and to and from the text in the generator's status."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from visualization_msgs.msg import Marker

from esgp_ros.arrays import finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.obstacles import Box, Cylinder, Obstacle, Obstacles, Sphere
from esgp_ros.geometry.space import Space
from esgp_ros.geometry.transform import Transform
from esgp_ros.nodes.common.sources import moved
from esgp_ros.nodes.conversions import messages

# These only annotate a scene.
ANNOTATIONS = (Marker.TEXT_VIEW_FACING, Marker.ARROW, Marker.LINE_STRIP, Marker.LINE_LIST)
_SHAPES: dict[str, tuple[Callable[..., Obstacle], tuple[str, ...]]] = {
    "Sphere": (Sphere, ("radius",)),
    "Box": (Box, ("size",)),
    "Cylinder": (Cylinder, ("radius", "height")),
}


def marker_name(marker: Any) -> str:
    return f"{marker.ns}/{marker.id}" if marker.ns else str(marker.id)


def to_obstacle(marker: Any, transform: Transform | None) -> Obstacle:
    """An oval becomes the round shape that holds it."""
    pose = finite_array(messages.from_pose(marker.pose), "its pose", (7,))
    pose = pose if pose[3:].any() else np.append(pose[:3], [0, 0, 0, 1])
    pose = moved(pose, Space.pose(), transform) if transform else pose
    size, name = (
        finite_array(messages.from_point(marker.scale), "its scale", (3,)),
        marker_name(marker),
    )
    if marker.type == Marker.CUBE:
        return Box(pose, size, name)
    if marker.type == Marker.SPHERE:
        return Sphere(pose, size.max() / 2, name)
    if marker.type == Marker.CYLINDER:
        return Cylinder(pose, size[:2].max() / 2, size[2], name)
    raise EsgpError(f"its type is {marker.type}; send a CUBE, a SPHERE or a CYLINDER")


@lru_cache(maxsize=1)
def obstacles_to_json(obstacles: Obstacles) -> str:
    """Empty if there are none."""
    rows = []
    for solid in obstacles.solids:
        shape = type(solid).__name__
        sizes = [np.asarray(getattr(solid, size)).tolist() for size in _SHAPES[shape][1]]
        rows.append([shape, messages.floats(solid.pose.values), *sizes, solid.name])
    return json.dumps({"clearance": obstacles.clearance, "solids": rows}) if rows else ""


@lru_cache(maxsize=1)
def obstacles_from_json(text: str) -> Obstacles:
    if not text:
        return Obstacles()
    read = json.loads(text)
    solids = [_SHAPES[shape][0](*values) for shape, *values in read["solids"]]
    return Obstacles.checked(solids, read["clearance"])

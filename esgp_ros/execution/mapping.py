"""From the demonstrator's workspace to the robot's:  p' = translation + scale · R · mirror · p."""

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array
from esgp_ros.execution.settings import ExecutorSettings


def map_positions(positions: Array, settings: ExecutorSettings) -> Array:
    """(..., 3) in the base link, for `positions` in the forecast's frame."""
    mirrored = positions * np.array([1, -1 if settings.mirror else 1, 1])
    rotation = Rotation.from_euler("xyz", settings.rotation).as_matrix()
    mapped: Array = settings.scale * mirrored @ rotation.T + settings.translation
    return mapped


def unmap_positions(positions: Array, settings: ExecutorSettings) -> Array:
    """The inverse of `map_positions`."""
    rotation = Rotation.from_euler("xyz", settings.rotation).as_matrix()
    mirrored = (positions - settings.translation) @ rotation / settings.scale
    return np.asarray(mirrored * np.array([1, -1 if settings.mirror else 1, 1]))


def map_orientations(quaternions: Array, settings: ExecutorSettings) -> Array:
    """(n, 4) of the tip in the base link, for `quaternions` in the forecast's frame."""
    # In a mirror that negates y, turns about x and z change their sense.
    mirrored = quaternions * np.array([-1, 1, -1, 1] if settings.mirror else 1)
    rotation = Rotation.from_euler("xyz", settings.rotation)
    tool = Rotation.from_euler("xyz", settings.tool_rotation)
    mapped: Array = (rotation * Rotation.from_quat(mirrored) * tool).as_quat()
    return mapped

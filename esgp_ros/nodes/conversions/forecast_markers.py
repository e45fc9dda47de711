"""A plan or a forecast as RViz draws it: a line, 95% ellipsoids, and a forecast's samples."""

import numpy as np
from geometry_msgs.msg import Vector3
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from esgp_ros.arrays import Array, evenly_spaced
from esgp_ros.imitation.forecast import Forecast, Status
from esgp_ros.live.stamped_motion import StampedMotion
from esgp_ros.nodes.conversions import messages
from esgp_ros.nodes.conversions.forecast_messages import MarkerPath, tracks

# The square root of the 95% quantile of chi-squared with three degrees of freedom.
RADIUS_95 = 2.7955
_ELLIPSOIDS = 12
_SAMPLES = 5
_LINE_POINTS, _PLAN_POINTS = 30, 400
_COLOURS = {Status.OK: (0.1, 0.45, 0.85), Status.UNFAMILIAR: (0.85, 0.25, 0.15)}


def no_markers() -> MarkerArray:
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL)])


def to_markers(header: Header, stamped: StampedMotion) -> MarkerArray:
    motion, drawn = stamped.motion, no_markers()

    def add(layer: str, opacity: float, **fields: object) -> None:
        red, green, blue = _COLOURS[motion.status]
        colour = ColorRGBA(r=red, g=green, b=blue, a=opacity)
        identity = len(drawn.markers)
        drawn.markers.append(Marker(header=header, ns=layer, id=identity, color=colour, **fields))

    def add_line(layer: str, opacity: float, width: float, points: Array) -> None:
        line = [messages.to_point(point) for point in points]
        if len(line) > 1:
            add(layer, opacity, type=Marker.LINE_STRIP, scale=Vector3(x=width), points=line)

    for columns, track in zip(stamped.markers, tracks(stamped), strict=True):
        if isinstance(motion, Forecast):
            add_line(
                "mean", 1.0, 0.005, track.poses[evenly_spaced(len(track.times), _LINE_POINTS), :3]
            )
            for sample in motion.samples[:_SAMPLES, evenly_spaced(len(track.times), _LINE_POINTS)]:
                add_line("samples", 0.4, 0.001, sample[:, columns[:3]])
        else:
            add_line(
                "plan", 1.0, 0.005, track.poses[evenly_spaced(len(track.times), _PLAN_POINTS), :3]
            )
        for pose, (x, y, z) in _ellipsoids(track):
            size = Vector3(x=x, y=y, z=z)
            add("95%", 0.12, type=Marker.SPHERE, pose=messages.to_pose(pose), scale=size)
    return drawn


def _ellipsoids(track: MarkerPath) -> list[tuple[Array, list[float]]]:
    """The pose and the three diameters of each."""
    steps = evenly_spaced(len(track.times), _ELLIPSOIDS)
    variances, axes = np.linalg.eigh(track.covariance[steps, :3, :3])
    axes[:, :, 0] *= np.sign(np.linalg.det(axes))[:, None]
    poses = np.column_stack([track.poses[steps, :3], Rotation.from_matrix(axes).as_quat()])
    diameters = 2 * RADIUS_95 * np.sqrt(np.maximum(variances, 1e-10))
    return list(zip(poses, diameters.tolist(), strict=True))

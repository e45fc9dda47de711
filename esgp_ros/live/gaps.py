"""Whether a motion goes on across a break in its stream, which a straight line may then bridge."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.live.metric import METRES_PER_RADIAN, Metric
from esgp_ros.live.outliers import Observation
from esgp_ros.live.rest import RestSettings

# A gap of up to this many `max_gap` is a dropout of the sensor.
DROPOUT = 2.0
VELOCITY_SECONDS = 0.15


def goes_on(
    times: Sequence[float],
    points: Sequence[Array],
    new: Observation,
    space: Space,
    settings: RestSettings,
) -> bool:
    """Whether `new`, which the outlier filter found to be a break, continues these points."""
    gap, metric = new.time - times[-1], Metric(space, plain=False)
    if gap <= 0:
        return False
    if gap <= settings.max_gap:
        # A gripper's joint may snap shut between two samples, but a whole arm cannot.
        steps = METRES_PER_RADIAN * np.abs(new.point - points[-1])[space.columns(Kind.JOINT)]
        return bool(0 < np.sum(steps > settings.rest_radius) < len(steps) / 2)
    if metric(new.point, points[-1]) <= settings.min_travel:
        return True
    if gap > DROPOUT * settings.max_gap or len(times) < 2:
        return False
    earlier = max(0, bisect_left(times, times[-1] - VELOCITY_SECONDS) - 1)
    before, last, after = metric.coordinates(np.array([points[earlier], points[-1], new.point]))
    expected = (last - before) * gap / (times[-1] - times[earlier])
    miss = np.linalg.norm(after - last - expected)
    return bool(miss <= settings.min_travel + np.linalg.norm(expected) / 2)

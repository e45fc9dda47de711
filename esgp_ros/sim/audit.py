"""Whether an arm kept its limits, judged on what it did and not on what it was told."""

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import LARGEST, Array
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.settings import ExecutorSettings


def peak_loads(
    trace: Array, step: float, chain: Chain, settings: ExecutorSettings
) -> dict[str, float]:
    """For each limit, the largest share of it that was used. Over 1, it was broken.

    `trace` (n, n_joints) holds the joints every `step` seconds. A share of a range counts from
    its middle.
    """
    tips = chain.forward(trace)[:, :3, 3]
    top_speeds = settings.joint_speeds(chain)
    loads = {
        "joint_range": _off_centre(trace, chain.lower, chain.upper),
        "joint_speed": np.diff(trace, axis=0) / step / top_speeds,
        "joint_acceleration": np.diff(trace, 2, axis=0) / step**2 / settings.max_joint_acceleration,
        "hand_speed": np.linalg.norm(np.diff(tips, axis=0), axis=1) / step / settings.max_speed,
    }
    if settings.workspace_min:
        loads["workspace"] = _off_centre(tips, settings.workspace_min, settings.workspace_max)
    return {name: float(np.abs(load).max()) for name, load in loads.items()}


def _off_centre(values: Array, low: ArrayLike, high: ArrayLike) -> Array:
    low, high = np.maximum(low, -LARGEST), np.minimum(high, LARGEST)
    shares: Array = (2 * values - (low + high)) / (high - low)
    return shares

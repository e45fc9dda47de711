"""Where the arm may go: the user's box, or else the region in which the skill was taught."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.mapping import map_positions
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.geometry.space import POSITION_AXES

Region = Mapping[str, tuple[float, float]]
_ADVICE = "; to allow that, set a workspace"


class Bounds(NamedTuple):
    """Bounds on each of `names`."""

    low: Array
    high: Array
    names: tuple[str, ...]
    is_taught: bool

    def including(self, point: Array) -> "Bounds":
        """An arm that is outside may come back."""
        return self._replace(low=np.minimum(self.low, point), high=np.maximum(self.high, point))

    def check(self, points: Array, tolerance: float = 0.0) -> None:
        beyond = np.abs(points - np.clip(points, self.low, self.high)).max(axis=0)
        if beyond.max() > tolerance + 1e-9:
            name, amount = self.names[beyond.argmax()], f"{beyond.max():.3g}"
            amount += " m" if name in POSITION_AXES else ""
            own = "the workspace" if name in POSITION_AXES else "the joints' limits"
            place = "the taught region and its margin" if self.is_taught else own
            raise EsgpError(
                f"the motion goes {amount} outside {place}, in {name}{_ADVICE * self.is_taught}"
            )


def tip_box(settings: ExecutorSettings, region: Region) -> Bounds | None:
    """For the tip, in the base. None if there is neither a workspace nor a taught position."""
    if settings.workspace_min:
        low, high = np.array(settings.workspace_min), np.array(settings.workspace_max)
        return Bounds(low, high, POSITION_AXES, is_taught=False)
    if not all(axis in region for axis in POSITION_AXES):
        return None
    corners = map_positions(
        np.array(list(product(*(region[axis] for axis in POSITION_AXES)))), settings
    )
    # Below the demonstrations there is usually a table.
    below = [settings.margin, settings.margin, min(settings.margin, settings.tolerance)]
    low, high = corners.min(axis=0) - below, corners.max(axis=0) + settings.margin
    return Bounds(low, high, POSITION_AXES, is_taught=True)


def joint_box(settings: ExecutorSettings, region: Region, chain: Chain) -> Bounds | None:
    """For the joints of a joint skill, unless the user has set a workspace."""
    if settings.workspace_min or not all(name in region for name in chain.names):
        return None
    low, high = np.array([region[name] for name in chain.names]).T
    margins = [np.inf if joint.is_continuous else settings.joint_margin for joint in chain.joints]
    return Bounds(low - margins, high + margins, chain.names, is_taught=True)

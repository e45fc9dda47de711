"""What the generator publishes: a forecast or a plan, and the moment that it counts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.forecast import Forecast, Status
from esgp_ros.imitation.plan import Plan


@dataclass(frozen=True, eq=False)
class StampedMotion:
    """`motion` is in `space`, and its times count from `time`, in seconds."""

    time: float
    motion: Forecast | Plan
    space: Space

    @property
    def points(self) -> Array:
        return self.motion.points if isinstance(self.motion, Plan) else self.motion.mean

    @property
    def is_familiar(self) -> bool:
        return self.motion.status == Status.OK

    @cached_property
    def markers(self) -> list[list[int]]:
        """The columns of each position. The first also has the orientation's, if there is one."""
        positions, turn = self.space.columns(Kind.POSITION), self.space.columns(Kind.ORIENTATION)
        return [
            positions[start : start + 3] + (turn[:4] if start == 0 else [])
            for start in range(0, len(positions) - 2, 3)
        ]

    @cached_property
    def joints(self) -> list[int]:
        """The columns of the joints, and of plain channels such as a gripper's opening."""
        return self.space.columns(Kind.JOINT) + self.space.columns(Kind.PLAIN)

    @cached_property
    def spreads(self) -> tuple[float, float]:
        """Of the positions, and of the angles."""
        return self._spread(Kind.POSITION), self._spread(Kind.ORIENTATION, Kind.JOINT)

    def _spread(self, *kinds: Kind) -> float:
        """The largest standard deviation, at any step, along any channel of these kinds."""
        names = self.space.tangent_names
        kind_of = dict(zip(self.space.names, self.space.kinds, strict=True))
        axes = [axis for axis, name in enumerate(names) if kind_of[name] in kinds]
        return float(np.sqrt(self.motion.covariance[:, axes, axes].max(initial=0.0)))

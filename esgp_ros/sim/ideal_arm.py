"""An arm that is exactly where its controller says, with a gripper that takes its time."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.command import Command
from esgp_ros.execution.gripper import GripperCommand
from esgp_ros.sim.controller import ControllerSettings, TrajectoryController

GRIPPER = "finger"
OPEN, CLOSED = 0.08, 0.0
STEP = 0.005
# In m/s.
_GRIPPER_SPEED = 0.1


class IdealArm:
    """Attributes:
    now: the time in nanoseconds, which `advance` moves on.
    trace: the joints after each `STEP`, in pieces.
    width: of whatever lies between the gripper's fingers.
    """

    def __init__(
        self, chain: Chain, pose: Array, now: int, settings: ControllerSettings, seed: int = 0
    ) -> None:
        self.chain, self.now = chain, now
        self.controller = TrajectoryController(chain.names, pose, settings, seed)
        self.trace = [np.array([pose], float)]
        self.opening = self._wanted_opening = OPEN
        self.width = CLOSED
        # A float could not hold today's stamps to the nanosecond.
        self._origin = now - 100 * 10**9

    @property
    def pose(self) -> Array:
        pose: Array = self.trace[-1][-1]
        return pose

    @property
    def tip(self) -> Array:
        return self.chain.forward(self.pose)[:3, 3]

    @property
    def joint_state(self) -> tuple[list[str], list[float], int]:
        """The names, the positions, and the stamp by the controller's clock."""
        stamp = self.now + round(self.controller.settings.clock_offset * 1e9)
        return [*self.chain.names, GRIPPER], [*self.pose.tolist(), self.opening], stamp

    def obey(self, command: Command | GripperCommand) -> None:
        if isinstance(command, GripperCommand):
            self._wanted_opening = float(command.positions[command.names.index(GRIPPER)])
            return
        stamp = command.stamp and (command.stamp - self._origin) / 1e9
        knots = command.times, command.positions, command.velocities
        self.controller.send((self.now - self._origin) / 1e9, stamp, command.names, *knots)

    def advance(self, steps: int) -> None:
        times = (self.now - self._origin) / 1e9 + STEP * np.arange(1, steps + 1)
        self.trace.append(self.controller.advance(times)[0])
        self.now += round(steps * STEP * 1e9)
        reach = _GRIPPER_SPEED * STEP * steps
        change = max(self._wanted_opening, self.width) - self.opening
        self.opening += min(max(change, -reach), reach)

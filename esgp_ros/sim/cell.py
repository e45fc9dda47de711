"""A robot cell with no physics and no ROS: the two state machines, and an ideal arm."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.command import Command
from esgp_ros.execution.gripper import GripperCommand
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.state_machine import Execution
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.follower_settings import FollowSettings
from esgp_ros.live.stream import Reading
from esgp_ros.sim.ideal_arm import STEP, IdealArm
from esgp_ros.sim.pair import Pair

JointState = tuple[list[str], list[float], int]


class Cell:
    """The generator hears the arm's joints, a pose or a marker, as the skills' space suggests.

    Attributes:
        is_connected: whether commands and joint states pass between the executor and the arm.
        tamper: gives the joint states that arrive in place of the true one.
    """

    def __init__(
        self, arm: IdealArm, library: SkillLibrary, follow: FollowSettings, limits: ExecutorSettings
    ) -> None:
        self.arm, self.is_connected = arm, True
        self.tamper: Callable[[JointState], list[JointState]] = lambda state: [state]
        self._limits = limits
        self._is_guided = arm.chain.names[0] in library.space.names
        shown = "pose" if library.observed_space.quaternions else "marker"
        source = "joint_states" if self._is_guided else shown
        self.pair = Pair(library, follow, source, self._new_execution(), lambda: arm.now)
        self._space = library.observed_space

    @property
    def execution(self) -> Execution:
        return self.pair.execution

    def restart_executor(self) -> None:
        self.pair.execution = self._new_execution()

    def step(self, marker: Array | None = None) -> None:
        """One tick, in which the generator may see a marker."""
        arm, seconds = self.arm, self.pair.timeline.seconds
        arm.advance(round(1 / self._limits.rate / STEP))
        states = self.tamper(arm.joint_state) if self.is_connected else []
        for state in states:
            with suppress(EsgpError):
                self.execution.joints.observe(*state, arm.now)
        readings = [] if marker is None else [Reading(seconds(arm.now), marker, self._space)]
        for names, positions, stamp in states if self._is_guided else ():
            readings.append(Reading(seconds(stamp), np.array(positions), Space.joints(names)))
        self.pair.tick(readings)

    def _new_execution(self) -> Execution:
        arm = self.arm
        return Execution(
            arm.chain, self._limits, self._send, lambda: arm.now, lambda: arm.now / 1e9
        )

    def _send(self, command: Command | GripperCommand) -> None:
        if self.is_connected:
            self.arm.obey(command)

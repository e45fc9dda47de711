"""The generator's and the executor's state machines, on an ideal UR5e, with no ROS."""

import numpy as np
import pytest

from esgp_ros import SkillLibrary
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.live.follower_settings import FollowSettings
from esgp_ros.sim.audit import peak_loads
from esgp_ros.sim.cell import Cell
from esgp_ros.sim.controller import ControllerSettings
from esgp_ros.sim.ideal_arm import OPEN, STEP, IdealArm
from support.guided import GRASP, RELEASE
from support.robots import UR5E_HOME, ur5e


class Bench(Cell):
    """An enabled cell, which notes where the gripper works."""

    def __init__(self, library, mode="auto", pose=UR5E_HOME, **limits):
        arm = IdealArm(ur5e(), pose, 1_780_000_000 * 10**9, ControllerSettings())
        self.limits, self.grips, self.hand = ExecutorSettings(**limits), [], None
        super().__init__(arm, SkillLibrary(library), FollowSettings(mode=mode), self.limits)
        self.follower = self.pair.follower
        self.wait(0.2)
        self.execution.enable(arm.now)

    @property
    def tips(self):
        return ur5e().forward(np.vstack(self.arm.trace)[::10])[:, :3, 3]

    def wait(self, seconds):
        for _ in range(round(20 * seconds)):
            opening = self.arm.opening
            self.step(self.hand)
            if self.arm.opening != opening:
                self.grips.append((self.arm.opening < opening, self.arm.tip))

    def show(self, points):
        for self.hand in points:
            self.wait(0.05)

    def finish(self):
        for _ in range(2000):
            self.wait(0.05)
            if not (self.execution.report.result.is_open or self.execution.report.is_moving):
                break
        loads = peak_loads(np.vstack(self.arm.trace), STEP, ur5e(), self.limits)
        assert max(loads.values()) <= 1, loads
        return self.execution.report.result

    def assert_still(self, seconds):
        pose = self.arm.pose
        self.wait(seconds)
        assert np.abs(np.vstack(self.arm.trace[-round(20 * seconds) :]) - pose).max() == 0

    def assert_picked_and_placed(self):
        for closes, place in ((True, GRASP), (False, RELEASE)):
            tips = np.array([tip for is_closing, tip in self.grips if is_closing == closes])
            assert np.linalg.norm(tips - place, axis=1).max() < 0.005
        assert self.arm.opening == pytest.approx(OPEN, abs=0.002)

"""Real robots' URDFs, and an ideal arm that does what an `Execution` tells it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from esgp_ros.execution.route import Course
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.state_machine import Execution, Outlook
from esgp_ros.execution.urdf import read_chain
from esgp_ros.geometry.space import Space
from support.needs import need_modules

UR5E_HOME = np.array([0.3, -1.4, 1.6, -1.8, -1.5, 0.2])
SECOND = 1_000_000_000


def ur5e_urdf():
    need_modules("airo_models")
    import airo_models

    return Path(airo_models.get_urdf_path("ur5e"))


def icub_urdf():
    need_modules("icub_models")
    import icub_models

    return icub_models.get_model_file("iCubGazeboV2_5")


def least_jerk(start, end, seconds):
    """Times and points at 20 Hz, from one step after `start`."""
    times = np.arange(1, round(20 * seconds) + 1) / 20
    phase = times[:, None] / times[-1]
    return times, start + np.subtract(end, start) * phase**3 * (10 - 15 * phase + 6 * phase**2)


class IdealArm:
    """An enabled UR5e. `trace` holds its joints every 5 ms, splined as a controller would."""

    STEP = 5_000_000

    def __init__(self, home=UR5E_HOME, chain=None, **settings):
        self.chain = chain or read_chain(ur5e_urdf(), "base_link", "tool0")
        self.settings = ExecutorSettings(**settings)
        self.now = self._origin = 1_780_000_000 * SECOND
        self.execution = Execution(self.chain, self.settings, lambda: self.now / SECOND)
        self.outlook = Outlook("idle", 0, True, False, 0.0, 0.0)
        self.trace = [np.array(home, dtype=float)]
        self.commands = []
        self.generator_is_alive = self.reports_joints = self.obeys = True
        self._curve = None
        self.execution.joints.observe(self.chain.names, home)
        self.execution.enable()

    @property
    def tips(self):
        return self.chain.forward(self.trace)[:, :3, 3]

    @property
    def tip(self):
        return self.chain.forward(self.trace[-1])[:3, 3]

    def forecast(self, times, points, space=None, age=0.0, **outlook):
        course = Course(self.now - round(age * SECOND), times, points, Space.position("base_link"))
        self.execution.offer(replace(course, space=space or course.space), self.now)
        self.outlook = Outlook("playing", course.stamp, True, True, 0.01, 0.0)._replace(**outlook)
        self.execution.hear(self.outlook, self.now)

    def tick(self):
        command = self.execution.tick(self.now)
        if command is None:
            return
        self.commands.append(command)
        if self.obeys:
            times = command.times + (command.stamp - self._origin) / SECOND
            self._curve = CubicHermiteSpline(times, command.positions, command.velocities)

    def wait(self, steps):
        times = (self.now - self._origin + self.STEP * np.arange(1, steps + 1)) / SECOND
        curve = self._curve
        self.trace.extend(
            curve(np.minimum(times, curve.x[-1])) if curve else self.trace[-1:] * steps
        )
        self.now += steps * self.STEP

    def run(self, seconds, jitter=None):
        steps = round(SECOND / self.settings.rate / self.STEP)
        for _ in range(round(seconds * self.settings.rate)):
            late = 0 if jitter is None else int(jitter.integers(steps))
            self.wait(late)
            if self.reports_joints:
                self.execution.joints.observe(self.chain.names, self.trace[-1])
            if self.generator_is_alive:
                self.execution.hear(self.outlook, self.now)
            self.tick()
            self.wait(steps - late)

    def speeds(self):
        return np.abs(np.diff(self.trace, axis=0)).max(axis=1) * SECOND / self.STEP

    def assert_within_limits(self):
        trace, step, settings = np.array(self.trace), self.STEP / SECOND, self.settings
        assert (trace >= self.chain.lower).all()
        assert (trace <= self.chain.upper).all()
        assert self.speeds().max() <= settings.max_joint_speed
        assert np.abs(np.diff(trace, 2, axis=0)).max() <= settings.max_joint_acceleration * step**2
        assert np.linalg.norm(np.diff(self.tips, axis=0), axis=1).max() <= settings.max_speed * step
        assert (self.tips >= settings.workspace_min).all()
        assert (self.tips <= settings.workspace_max).all()
        assert not any(command.velocities[-1].any() for command in self.commands)

"""Real robots' URDFs, and an ideal UR5e that does what an `Execution` tells it."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.execution.command import Command
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.state_machine import Execution
from esgp_ros.execution.urdf import read_chain
from esgp_ros.geometry.space import Space
from esgp_ros.live.reports import GeneratorReport, GeneratorState, StampedTrajectory
from esgp_ros.sim.audit import peak_loads
from esgp_ros.sim.controller import ControllerSettings
from esgp_ros.sim.ideal_arm import STEP, IdealArm
from support.needs import need_modules

UR5E_HOME = np.array([0.3, -1.4, 1.6, -1.8, -1.5, 0.2])
SECOND = 1_000_000_000
BASE = Space.position("base_link")


def ur5e_urdf():
    need_modules("airo_models")
    import airo_models

    return Path(airo_models.get_urdf_path("ur5e"))


@cache
def ur5e():
    return read_chain(ur5e_urdf(), "base_link", "tool0")


def icub_urdf():
    need_modules("icub_models")
    import icub_models

    return icub_models.get_model_file("iCubGazeboV2_5")


def least_jerk(start, end, seconds):
    """Times and points at 20 Hz, from one step after `start`."""
    times = np.arange(1, round(20 * seconds) + 1) / 20
    phase = times[:, None] / times[-1]
    return times, start + np.subtract(end, start) * phase**3 * (10 - 15 * phase + 6 * phase**2)


def distances_to_path(points, path):
    dense = np.linspace(path[:-1], path[1:], 40).reshape(-1, path.shape[1])
    return np.array([np.linalg.norm(dense - point, axis=1).min() for point in points])


class Rig:
    """An enabled executor and its arm. The test speaks for the generator."""

    def __init__(self, home=UR5E_HOME, chain=None, controller=None, seed=0, sag=0.0, **settings):
        self.chain, self.settings = chain or ur5e(), ExecutorSettings(**settings)
        faults = ControllerSettings(**controller or {})
        self.arm = IdealArm(self.chain, home, 1_780_000_000 * SECOND, faults, seed)
        self.execution = Execution(
            self.chain, self.settings, self.send, lambda: self.now, lambda: self.now / SECOND
        )
        self.said = GeneratorReport(GeneratorState.IDLE)
        self.commands, self.grips, self.sag = [], [], sag
        self.generator_is_alive = self.reports_joints = self.obeys = True
        self.measure()
        self.execution.enable(self.now)

    @property
    def now(self):
        return self.arm.now

    @property
    def report(self):
        return self.execution.report

    @property
    def trace(self):
        return np.vstack(self.arm.trace)

    @property
    def tips(self):
        return self.chain.forward(self.trace)[:, :3, 3]

    @property
    def tip(self):
        return self.arm.tip

    def send(self, command):
        if isinstance(command, Command):
            self.commands.append(command)
        else:
            self.grips.append((self.tip, command))
        if self.obeys:
            self.arm.obey(command)

    def slide(self, scale):
        self.arm.controller.settings = replace(self.arm.controller.settings, speed_scale=scale)

    def measure(self):
        """The trace is of the setpoints, and each joint reads `sag` more."""
        names, (*joints, opening), stamp = self.arm.joint_state
        positions = [*np.add(joints, self.sag).tolist(), opening]
        with suppress(EsgpError):
            self.execution.joints.observe(names, positions, stamp, self.now)

    def play(self, times, points, space=BASE, fingers=None, age=0.0, **said):
        """Offer a plan as a new run, unless `said` has another `run` or `state`."""
        stamp = self.now - round(age * SECOND)
        self.execution.offer(StampedTrajectory(stamp, times, points, space), self.now)
        if fingers is not None:
            beside = StampedTrajectory(stamp, times, fingers[:, None], Space.joints(["finger"]))
            self.execution.offer(beside, self.now)
        usual = GeneratorReport(GeneratorState.PLAYING, stamp, stamp, 1 + (fingers is not None))
        self.said = replace(usual, **{"has_orientation": True, **said})
        self.execution.hear(self.said, self.now)

    def say(self, state):
        self.said = replace(self.said, state=GeneratorState(state))

    def tick(self):
        if self.reports_joints:
            self.measure()
        if self.generator_is_alive:
            self.execution.hear(self.said, self.now)
        self.execution.tick(self.now)

    def run(self, seconds, lateness=None):
        steps = round(1 / self.settings.rate / STEP)
        for _ in range(round(seconds * self.settings.rate)):
            late = 1 if lateness is None else int(lateness.integers(1, steps))
            self.arm.advance(late)
            self.tick()
            self.arm.advance(steps - late)

    def finish(self, limit=120):
        """Run until the run has a result and the arm is at rest, and return the seconds."""
        began = self.now
        while self.report.result.is_open or self.report.is_moving:
            self.run(1 / self.settings.rate)
            assert self.now - began < limit * SECOND, self.report
        return (self.now - began) / SECOND

    def speeds(self):
        return np.abs(np.diff(self.trace, axis=0)).max(axis=1) / STEP

    def assert_within_limits(self):
        loads = peak_loads(self.trace, STEP, self.chain, self.settings)
        assert max(loads.values()) <= 1, loads
        assert not any(command.velocities[-1].any() for command in self.commands)

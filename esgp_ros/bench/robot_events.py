"""Random sequences of events, thrown at the generator's and the executor's state machines.

A three-joint arm has been taught to arc over a wall. The judge sees only the events and what the
arm did, and whether the executor says that a run is open.
"""

import math
import warnings
from collections import Counter
from contextlib import suppress
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.urdf import parse_chain
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.skill import Skill
from esgp_ros.live.follower_settings import FollowSettings, SteeringSettings
from esgp_ros.live.metric import METRES_PER_RADIAN
from esgp_ros.sim.audit import peak_loads
from esgp_ros.sim.cell import Cell, JointState
from esgp_ros.sim.controller import ControllerSettings
from esgp_ros.sim.guided import RATE, guided_take
from esgp_ros.sim.ideal_arm import CLOSED, GRIPPER, OPEN, STEP, IdealArm
from esgp_ros.sim.pair import Pair

FAULTS = ("unasked_motions", "off_known_ground", "limits_broken")
_URDF = """<robot name="arm"><link name="base"/><link name="a"/><link name="b"/><link name="c"/>
<link name="tool0"/>
<joint name="pan" type="continuous"><parent link="base"/><child link="a"/>
<axis xyz="0 0 1"/></joint>
<joint name="lift" type="revolute"><parent link="a"/><child link="b"/><axis xyz="0 1 0"/>
<origin xyz="0 0 0.2"/><limit lower="-2" upper="1" velocity="3"/></joint>
<joint name="elbow" type="revolute"><parent link="b"/><child link="c"/><axis xyz="0 1 0"/>
<origin xyz="0.35 0 0"/><limit lower="0.2" upper="2.6" velocity="3"/></joint>
<joint name="tool" type="fixed"><parent link="c"/><child link="tool0"/>
<origin xyz="0.3 0 0"/></joint>
</robot>"""
_HOME = np.array([-0.3, -0.6, 1.4])
_MODES = ("on_request", "on_request", "complete", "follow")
# Most sequences run at half the default rate, which takes half the time.
_RATES = (10.0,) * 6 + (RATE,)
_SECONDS, _EVENTS_A_SECOND = 5.5, 1.6
# In metres. The straight line through the wall is over 0.08 from the arc, at its middle.
_GROUND = 0.045
# Seconds for which a request may be on its way, and that the arm may take to stop: when it is told
# to, and when its last command has to run out.
_IN_FLIGHT, _BRAKING, _RUNNING_OUT = 0.6, 1.3, 2.5
_EVENTS = {
    "ask": 5,
    "enable": 4,
    "stop": 1,
    "reset": 1,
    "steer": 2,
    "approach": 1,
    "hide": 1,
    "cut_controller": 1,
    "cut_generator": 1,
    "bad_readings": 1,
    "restart_generator": 0.5,
    "restart_executor": 0.5,
}


def run_sequences(seeds: range) -> Counter[str]:
    """How many of these sequences had each fault, and what they exercised."""
    counts: Counter[str] = Counter(dict.fromkeys(FAULTS, 0))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EsgpWarning)
        for seed in seeds:
            counts.update(Sequence(seed).play())
    return counts


@cache
def _chain() -> Chain:
    return parse_chain(_URDF, "", "tool0")


def _take(rng: np.random.Generator, in_joints: bool) -> Array:
    share, opening = guided_take([[0, OPEN], [1, OPEN], [1, CLOSED]], [1.3, 0.1], [0.1, 0.2], rng).T
    bow = np.sin(np.pi * share) * rng.normal(1, 0.02)
    joints = _HOME + np.outer(share, [0.6, 0, 0]) + np.outer(bow, [0, -0.35, 0])
    return np.column_stack([joints, opening]) if in_joints else _chain().forward(joints)[:, :3, 3]


@cache
def _library(in_joints: bool, rate: float) -> SkillLibrary:
    rng = np.random.default_rng(0)
    space = Space.joints([*_chain().names, GRIPPER]) if in_joints else Space.position("base")
    takes = [_take(rng, in_joints) for _ in range(4)]
    shown = [Demonstration(np.arange(len(take)) / RATE, take, space) for take in takes]
    return SkillLibrary({"over": Skill.learn(shown, rate)})


class Sequence:
    """Each of `_EVENTS` is a method. The arm may move only before `_still_from`, in seconds."""

    def __init__(self, seed: int) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._mode = _MODES[seed % len(_MODES)]
        self._in_joints = self._mode == "on_request"
        delay, jitter, offset = rng.uniform([0, 0, -0.1], 0.1) * rng.integers(2, size=3)
        link = ControllerSettings(1.0, delay, jitter, offset)
        self.arm = IdealArm(_chain(), _HOME, 1_780_000_000 * 10**9, link, seed)
        follow = FollowSettings(mode=self._mode, wait_for_motion=bool(rng.random() < 0.85))
        self._rate = _RATES[seed % len(_RATES)]
        self._limits = ExecutorSettings(rate=self._rate, max_speed=0.5)
        self.cell = Cell(self.arm, _library(self._in_joints, self._rate), follow, self._limits)
        self._arc = _take(np.random.default_rng(0), self._in_joints)[:, :3]
        self._ground = [_dense(self._arc)]
        self._hand, self._ahead = self._arc[0], self._arc[:0]
        self._run, self._run_start = 0, self._arc[0]
        self._until: dict[str, float] = dict.fromkeys(_EVENTS, -math.inf)
        self._time = self._still_from = 0.0
        self._asked_at, self._is_enabled = -math.inf, False
        self.log: list[tuple[float, str]] = []

    @property
    def _pair(self) -> Pair:
        return self.cell.pair

    def play(self) -> Counter[str]:
        counts = Counter({"sequences": 1})
        weights = np.array(list(_EVENTS.values()))
        ticks = round(_SECONDS * self._rate)
        chosen = self._rng.choice(list(_EVENTS), ticks, p=weights / weights.sum())
        is_due = self._rng.random(ticks) < _EVENTS_A_SECOND / self._rate
        chosen[2:4], is_due[2:4] = ("enable", "ask"), self._rng.random() < 0.8
        for event, happens in zip(chosen.tolist(), is_due, strict=True):
            if happens:
                counts["events"] += 1
                self.log.append((self._time, event))
                with suppress(EsgpError):
                    getattr(self, event)()
            before = self.arm.pose
            self._step()
            if np.abs(self.arm.trace[-1] - before).max() > 1e-9:
                counts["with_motion"] = 1
                counts["unasked_motions"] |= self._time > self._still_from
        trace = np.vstack(self.arm.trace)
        places = trace[::5] if self._in_joints else _chain().forward(trace[::5])[:, :3, 3]
        strayed = KDTree(np.vstack(self._ground)).query(places)[0].max()
        counts["off_known_ground"] = int(
            strayed * (METRES_PER_RADIAN if self._in_joints else 1) > _GROUND
        )
        counts["limits_broken"] = int(
            max(peak_loads(trace, STEP, _chain(), self._limits).values()) > 1
        )
        return counts

    def ask(self) -> None:
        """`~/run`, or a hand that makes the motion, or goes back to its start."""
        if self._in_joints or self._rng.random() < 0.2:
            self._allow()
            self._pair.run()
        elif len(self._ahead) == 0:
            take = _take(self._rng, in_joints=False)[:: round(RATE / self._rate)]
            is_at_start = np.linalg.norm(self._hand - take[0]) < 0.05
            self._ahead = np.vstack([take[[0] * 4], take]) if is_at_start else take[::-1]

    def enable(self) -> None:
        self.cell.execution.enable(self.arm.now)
        self._is_enabled = True

    def stop(self) -> None:
        self.cell.execution.disable("it was stopped")
        is_heard = self._time > self._until["cut_controller"] + _RUNNING_OUT
        self._forbid(_BRAKING if is_heard else _RUNNING_OUT)
        self._is_enabled = False

    def reset(self) -> None:
        self._pair.follower.reset()
        if self._mode != "follow":
            self._forbid(_RUNNING_OUT)

    def steer(self) -> None:
        self._pair.follower.steer(SteeringSettings(speed=self._rng.uniform(0.5, 2)))
        if not self._in_joints:
            far = self._rng.random() < 0.2
            shift = [0, 0, -0.15] if far else self._rng.uniform(-0.012, 0.012, 3)
            self._pair.follower.aim(self._arc[-1] + shift)

    def approach(self) -> None:
        execution = self.cell.execution
        if not (self._in_joints or execution.report.awaits_approach):
            return
        start = self._arc[0] if self._in_joints else self._run_start
        self._ground.append(
            _dense(np.array([self.arm.pose if self._in_joints else self.arm.tip, start]))
        )
        execution.approach(self.arm.now)
        if self._in_joints:
            self.ask()

    def hide(self) -> None:
        self._last_for("hide")

    def cut_controller(self) -> None:
        self._last_for("cut_controller")

    def cut_generator(self) -> None:
        self._last_for("cut_generator")

    def bad_readings(self) -> None:
        kind = self._rng.integers(4)

        def tamper(state: JointState) -> list[JointState]:
            names, positions, stamp = state
            if self._time >= self._until["bad_readings"]:
                return [state]
            return [
                [state, (names, [0.0] * len(names), stamp + 1)],
                [(names, positions, stamp - 60 * 10**9)],
                [(names, [math.nan] * len(names), stamp)],
                [state, (names, positions, stamp - 2 * 10**8)],
            ][kind]

        self._last_for("bad_readings")
        self.cell.tamper = tamper

    def restart_generator(self) -> None:
        self._pair.restart_generator()
        if self._mode != "follow":
            self._forbid(_RUNNING_OUT)

    def restart_executor(self) -> None:
        self.cell.restart_executor()
        self._forbid(_RUNNING_OUT)
        self._is_enabled = False

    def _last_for(self, event: str) -> None:
        self._until[event] = self._time + self._rng.uniform(0.05, 1.5)

    def _allow(self) -> None:
        if self._is_enabled or self._time < self._until["cut_generator"]:
            self._asked_at, self._still_from = self._time, math.inf

    def _forbid(self, seconds: float) -> None:
        self._still_from = min(self._still_from, self._time + seconds)

    def _step(self) -> None:
        cell, marker = self.cell, None
        cell.is_connected = self._time >= self._until["cut_controller"]
        cell.pair.is_linked = self._time >= self._until["cut_generator"]
        if not cell.pair.is_linked and self._time <= self._asked_at + _IN_FLIGHT:
            self._asked_at = self._time
        if len(self._ahead):
            self._hand, self._ahead = self._ahead[0], self._ahead[1:]
            self._allow()
        if not self._in_joints and self._time >= self._until["hide"]:
            marker = self._hand + self._rng.normal(0, 0.001, 3)
        cell.step(marker)
        self._time += 1 / self._rate
        follower = cell.pair.follower
        if follower.output and (run := follower.report.run) != self._run:
            self._run, self._run_start = run, follower.output.points[0, :3]
        if self._time > self._asked_at + _IN_FLIGHT and not cell.execution.report.result.is_open:
            self._forbid(_RUNNING_OUT)


def _dense(points: Array) -> Array:
    return np.linspace(points[:-1], points[1:], 400 // len(points)).reshape(-1, 3)

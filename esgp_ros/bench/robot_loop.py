"""A scene's closed loop with no ROS, from rendered images to the physics.

It calls the classes that the nodes call, with the scene's parameters, in one process and in step.
So a run repeats exactly.
"""

import logging
import tempfile
from contextlib import closing
from dataclasses import fields, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.execution.command import Command
from esgp_ros.execution.gripper import GripperCommand
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.state_machine import Execution
from esgp_ros.execution.urdf import parse_chain
from esgp_ros.geometry.space import Space
from esgp_ros.geometry.transform import Transform
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.live.follower_settings import FollowSettings
from esgp_ros.live.learner_settings import LearnerSettings
from esgp_ros.live.objects import SeenObjects
from esgp_ros.live.partner import PARTNER, Pairing
from esgp_ros.live.responder import Responder
from esgp_ros.live.scene import SceneSettings
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.live.sightings import Sighting
from esgp_ros.live.stream import Reading
from esgp_ros.live.teaching_session import TeachingSession
from esgp_ros.live.timeline import Timeline
from esgp_ros.settings import Settings
from esgp_ros.sim.audit import peak_loads
from esgp_ros.sim.catalogue import graph_parameters, open_programme
from esgp_ros.sim.pair import Pair
from esgp_ros.sim.programme import Act, Outcome, Programme
from esgp_ros.sim.settings import SimulatorSettings
from esgp_ros.sim.world import CONTROL_PERIOD, World
from esgp_ros.vision.tracker import StereoTracker, TrackerSettings

Chosen = TypeVar("Chosen", bound=Settings)
_LOG = logging.getLogger(__name__)


class Performance(NamedTuple):
    """`loads` is the largest share of each limit that was used, and `collisions` counts periods."""

    outcomes: list[Outcome]
    loads: dict[str, float]
    collisions: int


def teach(scene: str, seed: int) -> SkillLibrary:
    parameters = graph_parameters(scene)
    own = parameters["learner"]
    settings = _chosen(SimulatorSettings, parameters["simulator"] | {"scene": scene, "seed": seed})
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_programme(settings, _LOG.info)) as show,
    ):
        learner = _chosen(LearnerSettings, own | {"model": folder})
        learning = SkillSettings(seed=seed, observed=(PARTNER,) * ("partner" in own))
        session = TeachingSession(learner, CutSettings(), learning, _LOG)
        sensors, pairing = (
            _Sensors(show, parameters["tracker"], Timeline()),
            Pairing(CutSettings.max_gap),
        )
        session.seen, session.named_objects = sensors.seen, tuple(own.get("objects", ()))
        services = {"learner/start": session.start, "learner/stop": session.stop}
        while show.act is Act.TEACHING:
            heard = sensors.step()
            readings = heard[own.get("source", "marker")]
            if "partner" in own:
                pairing.add_robot(*readings)
                for reading in heard[own["partner"]]:
                    pairing.add_partner(reading)
                readings = list(pairing.pairs(None))
            for reading in readings:
                session.observe(reading)
            if show.request:
                services[show.request]()
                show.answer("")
        session.save_pending()
        return SkillLibrary({one.name: one.learn() for one in session.training_sets()})


def perform(scene: str, seed: int, library: SkillLibrary, mode: str, visitors: int) -> Performance:
    parameters = graph_parameters(scene)
    own, limits = parameters["generator"], _chosen(ExecutorSettings, parameters["executor"])
    # Here silence is timed by simulated time, so the watchdogs keep their defaults.
    limits, follow = replace(limits, timeout=ExecutorSettings.timeout), FollowSettings(mode=mode)
    settings = SimulatorSettings(scene=scene, seed=seed, teachers=0, visitors=visitors)
    with closing(open_programme(settings, _LOG.info)) as show:
        world, trace = show.world, []
        chain = parse_chain(world.robot.urdf, limits.base_link, limits.tip_link)
        execution = Execution(
            chain, limits, lambda one: _send(world, one), lambda: world.stamp, lambda: world.seconds
        )
        observed = own.get("partner") or own.get("source", "marker")
        pair = Pair(library, follow, observed, execution, lambda: world.stamp)
        sensors = _Sensors(show, parameters["tracker"], pair.timeline)
        around = pair.follower.scene
        around.configure(_chosen(SceneSettings, own))
        around.seen, show.has_learned = sensors.seen, True
        while not show.is_over:
            heard, joints = sensors.step(), world.joint_positions
            execution.joints.observe(list(joints), list(joints.values()), world.stamp, world.stamp)
            if show.awaits_enabling:
                execution.enable(world.stamp)
            if isinstance(pair.follower, Responder):
                pair.follower.observe_robot(*heard[own["source"]])
            pair.tick(heard[observed])
            if show.request:
                around.set_obstacles(world.obstacles)
                show.answer(_refusal(pair))
            show.executor = execution.report
            trace.append(world.trace)
    loads = peak_loads(np.vstack(trace), CONTROL_PERIOD, world.robot.chain, limits)
    return Performance(show.outcomes, loads, world.collisions)


class _Sensors:
    """The tracker with its parameters, and the robot's own pose."""

    def __init__(self, show: Programme, tracker: dict[str, Any], timeline: Timeline) -> None:
        self.seen = SeenObjects(timeline)
        self._show, self._timeline = show, timeline
        self._tracker = StereoTracker(show.world.rig, _chosen(TrackerSettings, tracker))
        self._frame, self._to_base = tracker["frame"], Transform.from_values(tracker["transform"])

    def step(self) -> dict[str, list[Reading]]:
        """Let a frame pass, and give the points on each topic."""
        images, world, hands = self._show.step(look=True), self._show.world, []
        for found in self._tracker.track(world.stamp, *images) if images else ():
            for name, own in found.objects.items():
                self.seen.add(
                    name, Sighting(found.stamp, world.stamp, own.moved(self._to_base).pose)
                )
            for marker in filter(None, found.markers):
                time, point = self._timeline.seconds(found.stamp), marker.moved(self._to_base).point
                hands.append(Reading(time, point, Space.position(self._frame)))
        gripper = world.robot.gripper
        point = np.array([*world.tip.values, *(world.joint_positions[name] for name in gripper)])
        time = self._timeline.seconds(world.stamp)
        return {"marker": hands, "pose": [Reading(time, point, Space.pose(self._frame, gripper))]}


def _chosen(kind: type[Chosen], parameters: dict[str, Any]) -> Chosen:
    """The settings that a node would make of its parameters."""
    given = {own.name: parameters[own.name] for own in fields(kind) if own.name in parameters}
    lists = {own.name for own in fields(kind) if isinstance(own.default, tuple)}
    return kind(**{name: tuple(own) if name in lists else own for name, own in given.items()})


def _refusal(pair: Pair) -> str:
    try:
        pair.run()
    except EsgpError as error:
        return str(error)
    return ""


def _send(world: World, command: Command | GripperCommand) -> None:
    if isinstance(command, Command):
        knots = command.times, command.positions, command.velocities
        world.controller.send(world.seconds, command.stamp / 1e9, command.names, *knots)
    else:
        point = [command.seconds], [command.positions], None
        world.gripper.send(world.seconds, 0.0, command.names, *point)

"""`esgp bench robot`: the closed loop, from rendered images to the simulated iCub's hand.

The method `events` is the random test of the state machines, in `robot_events`.
It calls the classes that the nodes call, in one process and in step, so a run repeats exactly.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.bench.robot_events import run_sequences
from esgp_ros.errors import EsgpError
from esgp_ros.execution.command import Command
from esgp_ros.execution.gripper import GripperCommand
from esgp_ros.execution.state_machine import Execution
from esgp_ros.execution.urdf import parse_chain
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.skill import Skill
from esgp_ros.live.follower_settings import FollowSettings
from esgp_ros.live.recorder import Recorder
from esgp_ros.live.returns import Role
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.live.stream import Reading
from esgp_ros.sim import icub
from esgp_ros.sim.audit import peak_loads
from esgp_ros.sim.demonstrators import RATE
from esgp_ros.sim.pair import Pair
from esgp_ros.sim.programme import Act, Imitation, Programme
from esgp_ros.sim.scenes import FRAME, ICUB_EXECUTOR, SCENES
from esgp_ros.sim.settings import SimulatorSettings
from esgp_ros.vision.tracker import StereoTracker

MODES = ("follow", "complete")
VISITORS = 10
SEQUENCES, _BATCH = 10_000, 20
HIT_RADIUS = 0.02
_QUICK_SCENES = ("across",)


class Outcome(NamedTuple):
    mode: str
    imitations: list[Imitation]
    loads: dict[str, float]
    table_contacts: int


def run(settings: BenchSettings) -> list[Row]:
    methods = settings.methods or (*MODES, "events")
    if not set(methods) <= {*MODES, "events"}:
        raise EsgpError(f"the methods here are the modes {', '.join(MODES)}, and events")
    modes = tuple(method for method in methods if method in MODES)
    rows = _closed_loop(settings, modes) if modes else []
    return rows + (_events(settings) if "events" in methods else [])


def _events(settings: BenchSettings) -> list[Row]:
    firsts = range(0, _BATCH if settings.quick else SEQUENCES, _BATCH)
    jobs = [delayed(run_sequences)(range(first, first + _BATCH)) for first in firsts]
    counts: Counter[str] = Counter()
    done = Parallel(settings.jobs, return_as="generator")(jobs)
    for own in tqdm(done, total=len(jobs), disable=None, leave=False):
        counts.update(own)
    return [Row("robot, random events", "events", name, count) for name, count in counts.items()]


def _closed_loop(settings: BenchSettings, modes: tuple[str, ...]) -> list[Row]:
    scenes, visitors = (_QUICK_SCENES, 1) if settings.quick else (tuple(SCENES), VISITORS)
    jobs = [
        delayed(_teach_and_imitate)(scene, seed, modes, visitors)
        for seed in range(settings.seeds or 1)
        for scene in scenes
    ]
    done = Parallel(settings.jobs, return_as="generator")(jobs)
    outcomes = [
        one for own in tqdm(done, total=len(jobs), disable=None, leave=False) for one in own
    ]
    return [
        row for mode in modes for row in _rows(mode, [one for one in outcomes if one.mode == mode])
    ]


def _rows(mode: str, outcomes: list[Outcome]) -> list[Row]:
    misses, path_errors = np.vstack([outcome.imitations for outcome in outcomes]).T
    peaks = {name: max(one.loads[name] for one in outcomes) for name in outcomes[0].loads}
    accuracy = {
        "runs": len(misses),
        "within_2cm": np.mean(misses <= HIT_RADIUS),
        "mean_miss_cm": 100 * misses.mean(),
        "worst_miss_cm": 100 * misses.max(),
        "path_error_cm": 100 * path_errors.mean(),
        "limits_broken": sum(peak > 1 for peak in peaks.values()),
        "table_contacts": sum(outcome.table_contacts for outcome in outcomes),
    }
    return [
        Row(task, mode, metric, float(value))
        for task, figures in (("robot", accuracy), ("robot, peak over limit", peaks))
        for metric, value in figures.items()
    ]


def _teach_and_imitate(
    scene: str, seed: int, modes: tuple[str, ...], visitors: int
) -> list[Outcome]:
    library = _teach(SimulatorSettings(scene=scene, seed=seed))
    visits = SimulatorSettings(scene=scene, seed=seed, teachers=0, visitors=visitors)
    return [_imitate(visits, library, mode) for mode in modes]


def _teach(settings: SimulatorSettings) -> SkillLibrary:
    recorder = Recorder(None, CutSettings())
    with closing(Programme(settings, _say_nothing)) as show:
        episodes = [
            episode
            for readings in _watch(show, until=Act.LEARNING)
            for reading in readings
            for episode in recorder.observe(reading)
        ]
    segments = [episode.segment for episode in episodes + recorder.stop()]
    demonstrations = [segment.motion for segment in segments if segment.role == Role.TAKE]
    return SkillLibrary({"reach": Skill.learn(demonstrations, RATE, settings.seed)})


def _imitate(settings: SimulatorSettings, library: SkillLibrary, mode: str) -> Outcome:
    with closing(Programme(settings, _say_nothing)) as show:
        loop, trace, contacts = _Loop(show, library, mode), [], 0
        for readings in _watch(show, until=Act.OVER):
            loop.step(readings)
            trace.append(show.world.trace)
            contacts += show.world.data.ncon
    loads = peak_loads(np.vstack(trace), icub.TIMESTEP, loop.chain, ICUB_EXECUTOR)
    return Outcome(mode, show.imitations, loads, contacts)


def _watch(show: Programme, until: Act) -> Iterator[list[Reading]]:
    """For each frame, what the tracker makes of the eyes' images."""
    tracker, space = StereoTracker(show.world.rig), Space.position(FRAME)
    to_root = show.world.camera_pose()
    while show.act is not until:
        images = show.step(look=True)
        observations = tracker.track(show.world.stamp, *images) if images else []
        yield [
            Reading(observation.stamp / 1e9, marker.moved(to_root).point, space)
            for observation in observations
            if (marker := observation.markers[0])
        ]


class _Loop:
    """The generator and the executor, between the tracker and the arm's controller."""

    def __init__(self, show: Programme, library: SkillLibrary, mode: str) -> None:
        self._show, self._world = show, show.world
        chain = parse_chain(icub.urdf_text(), FRAME, ICUB_EXECUTOR.tip_link)
        self._execution = Execution(chain, ICUB_EXECUTOR, self._send, self._seconds)
        settings = FollowSettings(mode=mode)
        self._pair = Pair(library, settings, "marker", self._execution, lambda: show.world.stamp)
        self._pair.timeline.seconds(0)
        self._measure_joints()
        self._execution.enable(show.world.stamp)
        self.chain = self._execution.joints.chain
        show.has_learned = True

    def step(self, readings: list[Reading]) -> None:
        self._measure_joints()
        self._pair.tick(readings)
        self._show.executor = self._execution.report

    def _send(self, command: Command | GripperCommand) -> None:
        if isinstance(command, Command):
            knots = command.times, command.positions, command.velocities
            self._world.controller.send(self._seconds(), command.stamp / 1e9, command.names, *knots)

    def _seconds(self) -> float:
        return self._world.stamp / 1e9

    def _measure_joints(self) -> None:
        joints, now = self._world.joint_positions, self._world.stamp
        self._execution.joints.observe(list(joints), list(joints.values()), now, now)


def _say_nothing(_: str) -> None:
    pass

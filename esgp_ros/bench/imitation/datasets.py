"""The public demonstrations, at 20 Hz and in metres, split into those that teach and that test.

RAIL is by Rana et al. (Georgia Tech, 2020); RoboTasks9 is by Auddy, Hollenstein, Saveriano,
Rodriguez-Sanchez and Piater; Character Trajectories is by B. Williams (Edinburgh).
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.io import loadmat

from esgp_ros.arrays import Array
from esgp_ros.bench.downloads import data_file, sources
from esgp_ros.geometry import quaternions

RATE = 20.0
PREFIXES = {"3": 0.0, "25%": 0.25, "50%": 0.5}
RAIL_TASKS = ("reaching", "pushing", "pressing")
ROBOTASKS = (
    "bottle2shelf",
    "matfolding",
    "obstaclerotate",
    "openbox",
    "pan2stove",
    "platestandingtolying",
    "pouring",
    "scoop",
    "wineglass",
)
_RAIL_TEACHERS, _RAIL_TESTED = range(1, 6), range(6, 11)
_ROBOTASKS_TEACHING = 6
# RoboTasks9 has no clock.
_ROBOTASKS_SECONDS = 5.0
_STROKES_A_LETTER, _PEN_RATE = 30, 200.0
# From a sum of the files' normalised velocities to metres.
_PEN_SCALE = np.array([48.87, 74.19]) * 0.0005 / 100
# The frames of the person's hand and of the robot's.
_HANDS = (5, 15)


@dataclass(frozen=True, eq=False)
class Split:
    """One skill's motions, each (n_steps, n_dims) at `RATE`.

    `tracked` holds the test motions as a sensor reports them, where that is not how they went.
    """

    name: str
    train: list[Array]
    test: list[Array]
    tracked: list[Array] | None = None

    def trials(self, prefix: str) -> Iterator[tuple[Array, Array]]:
        """What is shown of each test motion for one of `PREFIXES`, and the true rest."""
        for motion, seen in zip(self.test, self.tracked or self.test, strict=True):
            shown = prefix_length(prefix, motion)
            yield seen[:shown], motion[shown:]


def prefix_length(prefix: str, motion: Array) -> int:
    """How many points of `motion` are shown for one of `PREFIXES`."""
    return max(3, int(PREFIXES[prefix] * len(motion)))


def at_rate(times: Array, points: Array) -> Array:
    """Plain interpolation, so that no method's own filter touches the data."""
    ticks = np.arange(times[0], times[-1] + 1e-9, 1 / RATE)
    return np.column_stack([np.interp(ticks, times, column) for column in points.T])


def rail() -> list[Split]:
    """Six skills, one for each task and goal. Five people teach, and five others are tested."""
    return [
        _rail_split(f"{task}-{goal + 1}", task, slice(goal, None, 2))
        for task in RAIL_TASKS
        for goal in range(2)
    ]


def rail_both_goals() -> list[Split]:
    """Three skills, one for each task, whose motions end at either of two goals."""
    return [_rail_split(task, task, slice(None)) for task in RAIL_TASKS]


def rail_writing() -> list[Split]:
    """One long skill, which one person takes six times as long over as another."""
    return [_rail_split("writing", "writing", slice(None))]


def robotasks() -> list[Split]:
    """Nine skills, as positions. Six demonstrations teach, and three are tested."""
    return [
        Split(poses.name, _positions(poses.train), _positions(poses.test))
        for poses in robotasks_poses()
    ]


def robotasks_poses() -> list[Split]:
    """The same nine skills as poses: x, y, z, qx, qy, qz, qw, with no flips of sign."""
    splits = []
    for task in ROBOTASKS:
        poses = [_robotasks_poses(raw) for raw in np.load(data_file(f"robotasks9/{task}.npy"))]
        for motion in poses[1:]:
            motion[:, 3:] *= np.sign(motion[0, 3:] @ poses[0][0, 3:])
        splits.append(Split(task, poses[:_ROBOTASKS_TEACHING], poses[_ROBOTASKS_TEACHING:]))
    return splits


def characters() -> list[Split]:
    """Twenty letters, of 0.4 to 1 s. Of each one's first 30 strokes, every third is tested."""
    data = loadmat(data_file("characters/trajectories_train.mat"), simplify_cells=True)
    splits = []
    for index, letter in enumerate(data["key"], 1):
        strokes = list(map(_pen_stroke, data["xtrain"][data["ytrain"] == index]))
        splits.append(every_third(str(letter), strokes[:_STROKES_A_LETTER]))
    return splits


def handovers() -> list[Split]:
    """Two objects that a person hands to a Baxter: the person's hand, and then the robot's."""
    splits = []
    for item in ("gummed_paper", "pencil_box"):
        files = sorted(name for name in sources() if name.startswith(f"baxter_handover/{item}/"))
        splits.append(every_third(item, list(map(_handover, files))))
    return splits


def every_third(name: str, motions: list[Array]) -> Split:
    return Split(name, [one for i, one in enumerate(motions) if i % 3 != 1], motions[1::3])


def _handover(file: str) -> Array:
    hands = [
        f"field.tf_of_interest.transforms{frame}.transform.translation.{axis}"
        for frame in _HANDS
        for axis in "xyz"
    ]
    table = pd.read_csv(data_file(file), usecols=["%time", *hands])
    return at_rate((table["%time"] - table["%time"][0]).to_numpy() / 1e9, table[hands].to_numpy())


def _pen_stroke(velocities: Array) -> Array:
    """The files hold (x, y, force) velocities, padded with zeros."""
    moving = np.flatnonzero(np.abs(velocities).sum(axis=0))
    points = velocities[:2, moving[0] : moving[-1] + 1].T.cumsum(axis=0) * _PEN_SCALE
    return at_rate(np.arange(len(points)) / _PEN_RATE, points)


def _rail_split(name: str, task: str, chosen: slice) -> Split:
    def motions(people: Iterable[int]) -> list[Array]:
        return [motion for person in people for motion in _rail_motions(task, person)[chosen]]

    return Split(name, motions(_RAIL_TEACHERS), motions(_RAIL_TESTED))


def _rail_motions(task: str, person: int) -> list[Array]:
    """One person's demonstrations, which alternate between the two goals."""
    path = data_file(f"rail_lfd/{task.upper()}/{person}.mat")
    recordings = loadmat(path, simplify_cells=True)["dataset"]
    return [at_rate(recording["time"], recording["pos"]) for recording in recordings]


def _robotasks_poses(raw: Array) -> Array:
    """The files hold centimetres, then a quaternion with w first."""
    poses = np.hstack([raw[:, :3] / 100, quaternions.continuous(raw[:, [4, 5, 6, 3]])])
    poses = at_rate(np.linspace(0, _ROBOTASKS_SECONDS, len(raw)), poses)
    return np.hstack([poses[:, :3], quaternions.normalized(poses[:, 3:])])


def _positions(poses: list[Array]) -> list[Array]:
    return [motion[:, :3].copy() for motion in poses]

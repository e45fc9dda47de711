"""What the generator's and the executor's state machines tell each other, once a tick.

A *run* is one motion that the robot has been asked for. Its identity is the time, in nanoseconds,
at which the generator began it. Both reports name their run, so neither can act on another.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from esgp_ros.arrays import Array
from esgp_ros.geometry.obstacles import Obstacles
from esgp_ros.geometry.space import Space

NO_RUN = 0
# In the reply to a run that was taken, but cannot begin yet.
WAITS_FOR_APPROACH = "waits for leave to approach"


class _TextEnum(str, Enum):
    def __str__(self) -> str:
        return str(self.value)


class GeneratorState(_TextEnum):
    NO_SKILL = "no_skill"
    IDLE = "idle"
    WARMING_UP = "warming_up"
    FOLLOWING = "following"
    PLAYING = "playing"
    UNFAMILIAR = "unfamiliar"
    STALE = "stale"
    STOPPED = "stopped"
    FINISHED = "finished"


class ExecutorState(_TextEnum):
    DISABLED = "disabled"
    READY = "ready"
    MOVING = "moving"
    HOLDING = "holding"


class Result(_TextEnum):
    NONE = "none"
    PENDING = "pending"
    """The executor has heard of the run, and has yet to find whether the arm can play it."""
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"

    @property
    def is_open(self) -> bool:
        return self in (Result.PENDING, Result.RUNNING)


class StampedTrajectory(NamedTuple):
    """A plan or a forecast's mean: `points` (n, d) at `times` (n,) seconds after `stamp`, in ns."""

    stamp: int
    times: Array
    points: Array
    space: Space


@dataclass(frozen=True)
class GeneratorReport:
    """The generator's state, and what it says of its latest trajectory.

    Attributes:
        run: the run that the trajectory belongs to. With `NO_RUN` it is not for the robot.
        stamp: of the latest trajectory, which the rest describes.
        parts: the topics that carry it: 2 for a path with a gripper beside it.
        head_start: metres that the hand had moved when the run began.
        from_start: metres between the starts of this trajectory and of the run's first.
        region: the lowest and highest value that each channel had in the demonstrations,
            with the objects wherever they have been in this run.
        obstacles: what the executor's own moves must keep clear of, in the trajectory's frame.
        reason: why it has stopped the run, or offers no motion.
        refusals: how many requests for a run the generator has itself refused.
    """

    state: GeneratorState
    run: int = NO_RUN
    stamp: int = 0
    parts: int = 1
    is_familiar: bool = True
    has_orientation: bool = False
    position_spread: float = 0.0
    angle_spread: float = 0.0
    head_start: float = 0.0
    from_start: float = 0.0
    region: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    refusals: int = 0
    obstacles: Obstacles = field(default_factory=Obstacles)
    reason: str = ""


@dataclass(frozen=True)
class ExecutorReport:
    """The executor's state, and how its latest run stands.

    Attributes:
        run: the latest run, which the rest describes.
        stamp: of the latest trajectory that has come for it.
        elapsed: how far the arm has come, in the trajectory's seconds after the run's first stamp.
        progress: the same, from 0 to 1.
        is_moving: whether a command is under way, be it only the braking.
        joints: the arm's. A skill's other joints are its gripper.
    """

    state: ExecutorState
    reason: str = ""
    run: int = NO_RUN
    result: Result = Result.NONE
    stamp: int = 0
    elapsed: float = 0.0
    progress: float = 0.0
    awaits_approach: bool = False
    is_moving: bool = False
    joints: tuple[str, ...] = ()

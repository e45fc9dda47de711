"""What a skill needs of a model, whether its motions end or repeat."""

from typing import NamedTuple, Protocol

from esgp_ros.arrays import Array
from esgp_ros.model.trajectory import Trajectory

WARM_UP = 3
SAMPLES = 64


class Target(NamedTuple):
    """A `point` (d,) to meet, on the axes where `axes` (d,) is true."""

    point: Array
    axes: Array


class Motion(Protocol):
    """One motion so far, as one model sees it. It never changes."""

    @property
    def position(self) -> Array:
        """(d,) a response to a partner is where the takes would have it."""

    @property
    def seen(self) -> Array:
        """The position, on the axes that are observed."""

    @property
    def is_resting(self) -> bool:
        """Whether the hand has yet to start, or has paused. That tells nothing about it."""

    @property
    def progress(self) -> float:
        """How much is done, from 0 to 1. A motion with no end stays at 0."""

    @property
    def finished(self) -> bool: ...

    def is_familiar(self, goal: Target | None) -> bool:
        """Whether it is like the takes, allowing for a hand that is on its way to `goal`."""

    def after(self, point: Array, noise: float) -> "Motion":
        """One step later. `noise` is the variance that the sensor states for an axis, if any."""

    def forecast(self, goal: Target | None, steps: int) -> Trajectory:
        """The rest, by a route that suits `goal`. A motion with no end goes on for `steps`."""

    def plan(self, goal: Target | None, steps: int) -> Trajectory:
        """Likewise, as one whole motion."""

    def joined(self, trajectory: Trajectory) -> Trajectory:
        """Bent, if need be, to go on from the hand's position and velocity."""


class Model(Protocol):
    @property
    def end(self) -> Array | None:
        """(d,) where the takes end on average, or None if they never do."""

    @property
    def top_speed(self) -> float:
        """The longest step of the takes."""

    @property
    def duration(self) -> float:
        """The steps of a typical take, or cycle."""

    @property
    def places(self) -> Array:
        """(m, d) where the takes stop together, in order."""

    @property
    def stop_speed(self) -> float:
        """The share of its usual speed below which an arm stops."""

    @property
    def observed(self) -> Array:
        """(d,) the axes that a motion's points hold."""

    def begin(self, point: Array, noise: float) -> Motion: ...

    def start_density(self, point: Array) -> float:
        """The log density of a motion's first point."""

"""What a session needs of a model, whether its motions end or repeat."""

from typing import NamedTuple, Protocol

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.bundle import Bundle
from esgp_ros.imitation.dynamics.smoothing import Hand


class Target(NamedTuple):
    """A `point` (d,) to meet, on the axes where `axes` (d,) is true."""

    point: Array
    axes: Array


class Motion(Protocol):
    """One motion so far, as one model sees it. It never changes."""

    @property
    def hand(self) -> Hand: ...

    @property
    def log_density(self) -> float:
        """Of a typical recent position and velocity."""

    @property
    def stray(self) -> float:
        """How far it is from the demonstrations, in the model's own measure."""

    @property
    def elapsed(self) -> int:
        """The steps that have told anything. A rest before the start tells nothing."""

    @property
    def is_familiar(self) -> bool: ...

    @property
    def finished(self) -> bool: ...

    def after(self, point: Array, noise: float, goal: Target | None = None) -> "Motion":
        """One step later. `noise` is the variance that the sensor states for an axis, if any."""

    def bundle(self, goal: Target | None, steps: int | None) -> Bundle:
        """The rest, which may favour what ends near `goal`. `steps` says how much is wanted."""

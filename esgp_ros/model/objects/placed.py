"""A model that was learned in the central layout, at work in another.

Each observed point is taken back to the central layout, at the station that a forward filter finds
for it. The model's forecast or plan is then brought to this layout, station by station.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
from scipy.ndimage import gaussian_filter1d

from esgp_ros.arrays import Array
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind
from esgp_ros.model.curves import running_sum, squared_norm
from esgp_ros.model.esgp import PointToPoint, PointToPointMotion
from esgp_ros.model.normalization import Normalization
from esgp_ros.model.objects.frames import Frames, Placement
from esgp_ros.model.planning import POSITION_ERROR
from esgp_ros.model.protocol import Target
from esgp_ros.model.trajectory import Trajectory

# The steps over which a change of pace is spread.
_EASING = 1.5


@dataclass(frozen=True, eq=False)
class Placed:
    """`frames` are at the stations of the model's takes."""

    central: PointToPoint
    units: Normalization
    frames: Frames
    layout: Array

    @cached_property
    def placement(self) -> Placement:
        return self.frames.placement(self.layout, self.units.space)

    @cached_property
    def end(self) -> Array:
        return np.asarray(self.path[-1])

    @property
    def top_speed(self) -> float:
        return self.central.top_speed

    @property
    def duration(self) -> float:
        return self.central.duration

    @property
    def places(self) -> Array:
        return np.asarray(self.path[self.central.stops])

    @property
    def observed(self) -> Array:
        return self.central.observed

    @property
    def stop_speed(self) -> float:
        return self.central.stop_speed

    @cached_property
    def path(self) -> Array:
        """(s, d) the mean take, in this layout."""
        mean = self.central.takes.shapes.mean(axis=0)
        return self.place(mean, np.arange(len(mean)))

    def begin(self, point: Array, noise: float) -> "PlacedMotion":
        central = self.central.begin(self.centred(point, 0.0), noise)
        return PlacedMotion(self, central, self._first_belief, point, 0 * point, point)

    def start_density(self, point: Array) -> float:
        return self.central.start_density(self.centred(point, 0.0))

    def place(self, points: Array, stations: Array) -> Array:
        """Coordinates (n, d) in the central layout, brought to this one."""
        moved = self.placement.apply(self.units.points(points), stations)
        return self.units.flatten(moved, near=points[0])

    def turned(self, deviations: Array, stations: Array) -> Array:
        """Small `deviations` (m, n, d) in the central layout, brought to this one."""
        axes = self.units.axes(Kind.POSITION) + self.units.axes(Kind.ORIENTATION)
        vectors = deviations[..., axes].reshape(*deviations.shape[:2], -1, 3)
        vectors = quaternions.rotate(self.placement.rotations(stations), vectors)
        turned = deviations.copy()
        turned[..., axes] = vectors.reshape(*deviations.shape[:2], -1)
        return turned

    def centred(self, point: Array, station: float) -> Array:
        stations = np.array([station])
        back = self.placement.inverse().apply(self.units.points(point[None]), stations)
        near = self.central.takes.shapes[0, round(station)]
        return np.asarray(self.units.flatten(back, near)[0])

    def stations(self, points: Array) -> Array:
        """Of a whole motion (n, d)."""
        beliefs = accumulate(points[1:], self.tracked, initial=self._first_belief)
        return np.array([_mean(belief) for belief in beliefs])

    def tracked(self, belief: Array, point: Array) -> Array:
        """The probability (s,) of each station, one step after `belief`, having seen `point`."""
        takes = self.central.takes
        variance = (takes.spread.mean() + POSITION_ERROR) ** 2 / len(point)
        squares = squared_norm(self.path - point) / variance
        belief = takes.transitions @ belief * np.exp((squares.min() - squares) / 2).clip(1e-12)
        return np.asarray(belief / belief.sum())

    @property
    def _first_belief(self) -> Array:
        return np.asarray(np.eye(1, len(self.central.takes.progress))[0])


@dataclass(frozen=True, eq=False)
class PlacedMotion:
    """
    Attributes:
        belief: (s,) the probability of each station.
        start: the first point, until the hand has left it.
    """

    model: Placed
    central: PointToPointMotion
    belief: Array
    position: Array
    velocity: Array
    start: Array | None

    @property
    def station(self) -> float:
        return _mean(self.belief)

    @property
    def seen(self) -> Array:
        return self.position

    @property
    def is_resting(self) -> bool:
        return self.central.is_resting

    @property
    def progress(self) -> float:
        return self.central.progress

    @property
    def finished(self) -> bool:
        return self.central.finished

    def is_familiar(self, goal: Target | None) -> bool:
        return self.central.is_familiar(self._centred(goal))

    def after(self, point: Array, noise: float) -> "PlacedMotion":
        model, start, belief = self.model, self.start, self.belief
        if start is None or squared_norm(point - start) > model.central.features.rest_radius**2:
            start, belief = None, model.tracked(belief, point)
        station = _mean(belief)
        central = self.central.after(model.centred(point, station), noise)
        position = model.place(central.position[None], np.array([station]))[0]
        return PlacedMotion(model, central, belief, position, position - self.position, start)

    def forecast(self, goal: Target | None, steps: int) -> Trajectory:
        forecast = self.central.forecast(self._centred(goal), steps)
        plan = self._central_plan(goal).at(np.arange(forecast.length + 1.0))
        return self._placed(forecast, plan.stations)

    def plan(self, goal: Target | None, steps: int) -> Trajectory:
        """It is given more time wherever the objects' places would hurry it."""
        central = self._central_plan(goal)
        plan = self._placed(central, central.stations)
        old, new = (np.sqrt(squared_norm(np.diff(one.points, axis=0))) for one in (central, plan))
        slowing = np.maximum(new / np.maximum(old, self.model.central.takes.speed), 1)
        clock = running_sum(gaussian_filter1d(slowing, _EASING, mode="nearest"))
        return plan.at(
            np.interp(np.arange(np.ceil(clock[-1] - 1e-6) + 1), clock, np.arange(len(clock)))
        )

    def joined(self, trajectory: Trajectory) -> Trajectory:
        return self.model.central.joined(trajectory, self.velocity)

    def _central_plan(self, goal: Target | None) -> Trajectory:
        frames = self.model.frames
        contacts = frames.contacts[frames.is_followed]
        return self.central.decoded(self._centred(goal), self.station, contacts)

    def _centred(self, goal: Target | None) -> Target | None:
        last = len(self.belief) - 1
        return None if goal is None else goal._replace(point=self.model.centred(goal.point, last))

    def _placed(self, central: Trajectory, stations: Array) -> Trajectory:
        model = self.model
        return replace(
            central,
            points=model.place(central.points, stations),
            deviations=lambda: model.turned(central.deviations(), stations),
            stations=stations,
        )


def _mean(belief: Array) -> float:
    return float(belief @ np.arange(len(belief)))

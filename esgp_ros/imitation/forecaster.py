"""A model in the user's units: points go in, and forecasts and plans come out."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.angles import TURN
from esgp_ros.geometry.objects import Objects
from esgp_ros.geometry.obstacles import Obstacles
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.avoidance import avoid
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.forecast import Forecast, Status
from esgp_ros.imitation.objects import TaughtObjects
from esgp_ros.imitation.plan import Plan
from esgp_ros.imitation.steering import Steering
from esgp_ros.model.calibration import Calibration
from esgp_ros.model.esgp import PointToPoint
from esgp_ros.model.normalization import Normalization
from esgp_ros.model.objects.placed import Placed
from esgp_ros.model.plan_errors import plan_errors
from esgp_ros.model.protocol import SAMPLES, Model, Motion
from esgp_ros.model.recognition import Evidence


@dataclass(frozen=True, eq=False)
class Forecaster:
    normalization: Normalization
    model: Model
    calibration: Calibration
    rate: float
    objects: TaughtObjects | None = None

    def placed(self, objects: Objects) -> "Forecaster":
        """For a motion with its objects there. A skill that has any works only so."""
        if self.objects is None:
            return self
        central, layout = cast(PointToPoint, self.model), self.objects.layout(objects)
        return replace(self, model=Placed(central, self.normalization, self.objects.frames, layout))

    def moved(self, take: Demonstration, objects: Objects) -> Demonstration:
        """`take` as it would be with the objects there."""
        if self.objects is None:
            return take
        old, new = (cast(Placed, self.placed(own).model) for own in (take.objects, objects))
        stations = old.stations(self.normalization.flatten_motion(take.points))
        points = new.placement.apply(old.placement.inverse().apply(take.points, stations), stations)
        places = {name: objects[name] for name in take.objects if name in objects}
        return replace(take, points=points, objects=places)

    def plan_errors(self, points: Array) -> Array:
        units = self.normalization
        return plan_errors(self.model, units.flatten_motion(points), units.measure)

    def turned_to(self, start: Array) -> "Forecaster":
        """For a motion whose `start` (d,) has joints whole turns away from those of the takes."""
        whole, units = self.normalization, self.normalization.seen
        if Kind.JOINT not in units.space.kinds:
            return self
        flat, centre = units.flatten_motion(start[None])[0], units.centre.copy()
        for axis in units.axes(Kind.JOINT):
            if nearest := round(flat[axis] * units.scale[axis] / TURN):
                turn = TURN * (np.arange(len(flat)) == axis)
                counts = (0, *range(nearest - 2, nearest + 3))
                options = {n: flat - n * turn / units.scale for n in counts}
                turns = max(options, key=lambda n: self.model.start_density(options[n]))
                flat, centre = options[turns], centre + turns * turn
        shifted = whole.centre.copy()
        shifted[whole.is_observed] = centre
        return replace(self, normalization=replace(whole, centre=shifted))

    def after(self, motion: Motion | None, point: Array, covariance: Array | None) -> Motion:
        """`motion`, or a new one, after `point` (d,) with the sensor's `covariance`."""
        units = self.normalization.seen
        noise = 0.0 if covariance is None else units.variance(covariance)
        flat = units.flatten(point[None], near=motion.seen if motion else None)[0]
        return motion.after(flat, noise) if motion else self.model.begin(flat, noise)

    def first_evidence(self, motion: Motion) -> Evidence:
        log_volume = float(np.log(self.normalization.seen.scale).sum())
        return Evidence.of(self.model, motion, self.calibration.scale(0.0), log_volume)

    def forecast(self, motion: Motion, steering: Steering) -> Forecast:
        units, scale = self.normalization, self.calibration.scale
        path = steering.trajectory(units, self.model, motion, is_plan=False)
        return Forecast(
            np.arange(1, path.length + 1) / self.rate,
            units.points(path.points[1:]),
            self._status(motion, steering),
            lambda: units.covariance(
                path.points[1:], scale(motion.progress) * path.covariance()[1:]
            ),
            lambda: units.points((path.points + path.deviations()[:SAMPLES])[:, 1:]),
            self.calibration,
        )

    def plan(self, motion: Motion, steering: Steering, obstacles: Obstacles) -> Plan:
        units = self.normalization
        if obstacles and units.observed:
            raise EsgpError(
                "a response keeps in step with its partner, so it cannot avoid obstacles"
            )
        path = steering.trajectory(units, self.model, motion, is_plan=True)
        contacts = {}
        if self.objects:
            path = self.objects.with_gripper_timed(path, units, self.rate)
            contacts = self.objects.contacts(path.stations)
        plan = Plan(
            np.arange(1, path.length + 1) / self.rate,
            units.points(path.points[1:]),
            units.covariance(path.points[1:], path.covariance()[1:]),
            self._status(motion, steering),
            path.keypoints / self.rate,
            {name: step / self.rate for name, step in contacts.items()},
        )
        return avoid(plan, units.points(path.points[0]), units.space, obstacles, steering)

    def _status(self, motion: Motion, steering: Steering) -> Status:
        goal = steering.target(self.normalization, self.model)
        return Status.OK if motion.is_familiar(goal) else Status.UNFAMILIAR

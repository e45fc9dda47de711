"""A model and its chart: points in the user's units go in, and forecasts in them come out."""

from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.chart import Chart
from esgp_ros.imitation.dynamics.motion import Motion
from esgp_ros.imitation.dynamics.rhythm import Rhythm
from esgp_ros.imitation.dynamics.stroke import Stroke
from esgp_ros.imitation.forecast import Forecast, Status
from esgp_ros.imitation.steering import Steering


@dataclass(frozen=True, eq=False)
class Forecaster:
    chart: Chart
    model: Stroke | Rhythm
    rate: float

    def watched(
        self, motion: Motion | None, points: Array, covariance: Array | None, steering: Steering
    ) -> Motion:
        """`motion`, or a new one, after `points` (n, d) with the sensor's `covariance`."""
        noise = 0.0 if covariance is None else self.chart.variance(covariance)
        flat = self.chart.flatten(points, near=motion.hand.position if motion else None)
        if motion is None:
            motion, flat = self.model.begin(flat[0], noise), flat[1:]
        goal = steering.target(self.chart, self.model)
        for point in flat:
            motion = motion.after(point, noise, goal)
        return motion

    def log_density(self, motion: Motion) -> float:
        """For one axis, and in the user's units, so that skills can be compared."""
        # The density is of a position and a velocity, so each axis is scaled twice.
        scales = self.chart.scale
        return motion.log_density / len(scales) - 2 * float(np.log(scales).mean())

    def forecast(self, motion: Motion, steering: Steering) -> Forecast:
        chart = self.chart
        bundle = steering.bundle(chart, self.model, motion)
        return Forecast(
            np.arange(1, bundle.length + 1) / self.rate,
            chart.points(bundle.mean[1:]),
            chart.covariance(bundle.mean[1:], bundle.covariance()[1:]),
            chart.points(bundle.samples(self.model.seed)[:, 1:]),
            Status.OK if motion.is_familiar else Status.UNFAMILIAR,
        )

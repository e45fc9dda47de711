"""The skills that a motion may be, each with its own view of the points so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from esgp_ros.arrays import LARGEST, Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import GivenObjects, checked_objects
from esgp_ros.geometry.obstacles import Obstacles
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.forecast import Forecast
from esgp_ros.imitation.forecaster import Forecaster
from esgp_ros.imitation.plan import Plan
from esgp_ros.imitation.steering import Steering
from esgp_ros.model.protocol import WARM_UP, Motion
from esgp_ros.model.recognition import Evidence


@dataclass(frozen=True, eq=False)
class Candidates:
    forecasters: Mapping[str, Forecaster]
    motions: Mapping[str, Motion] = field(default_factory=dict)
    evidence: Mapping[str, Evidence] = field(default_factory=dict)

    @property
    def space(self) -> Space:
        return next(iter(self.forecasters.values())).normalization.space

    @property
    def observed_space(self) -> Space:
        return next(iter(self.forecasters.values())).normalization.seen.space

    @property
    def rate(self) -> float:
        return next(iter(self.forecasters.values())).rate

    @cached_property
    def probabilities(self) -> dict[str, float]:
        names = list(self.forecasters)
        if not self.evidence:
            return dict.fromkeys(names, 1 / len(names))
        logs = np.array([self.evidence[name].log_density for name in names])
        return dict(zip(names, softmax(logs).tolist(), strict=True))

    @property
    def likeliest(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def objects(self) -> tuple[str, ...]:
        taught = [one.objects for one in self.forecasters.values() if one.objects]
        return tuple(dict.fromkeys(name for own in taught for name in own.names))

    def placed(self, given: GivenObjects) -> "Candidates":
        """Those that can work with the objects there. If none can, this raises and says why."""
        objects, forecasters, refusals = checked_objects(given), {}, []
        if objects and not self.objects:
            names = ", ".join(map(repr, objects))
            raise EsgpError(f"no object was taught, so {names} cannot be followed")
        for name, forecaster in self.forecasters.items():
            try:
                forecasters[name] = forecaster.placed(objects)
            except EsgpError as error:
                refusals.append(f"{name}: {error}" if len(self.forecasters) > 1 else str(error))
        if not forecasters:
            raise EsgpError("; ".join(refusals))
        return Candidates(forecasters)

    def checked(self, values: ArrayLike, what: str, shape: tuple[None, ...] = ()) -> Array:
        """A user's observed point, or with a `shape` an array of them."""
        names = self.observed_space.names
        if len(names) < len(self.space.names):
            what += f", of the observed {', '.join(names)},"
        points = finite_array(values, what, (*shape, len(names)))
        if np.abs(points).max(initial=0) > LARGEST:
            raise EsgpError(f"{what} holds a number over the limit of {LARGEST:g}")
        return points

    def shown(self, prefix: ArrayLike) -> "Candidates":
        points = self.checked(prefix, "the prefix", (None,))
        if len(points) < WARM_UP:
            raise EsgpError(f"a forecast needs {WARM_UP} points, but the prefix has {len(points)}")
        return self.after(points, None)

    def started(self, start: ArrayLike) -> "Candidates":
        """Having seen `start`, which is one point (d,) or several (k, d)."""
        points = self.checked(np.atleast_2d(np.array(start, object)), "the start", (None,))
        if not len(points):
            raise EsgpError("a plan needs a point to start from")
        return self.after(points, None)

    def after(self, points: Array, covariance: Array | None) -> "Candidates":
        """Having also seen `points` (n, d), which are at the skills' rate."""
        motions, evidence = dict(self.motions), dict(self.evidence)
        forecasters = self.forecasters
        if not motions:
            forecasters = {name: own.turned_to(points[0]) for name, own in forecasters.items()}
        for point in points:
            for name, forecaster in forecasters.items():
                motions[name] = forecaster.after(motions.get(name), point, covariance)
            if evidence:
                # Every skill must be judged on the same points.
                is_resting = all(motion.is_resting for motion in motions.values())
                evidence = {n: own.after(motions[n], is_resting) for n, own in evidence.items()}
            elif len(motions) > 1:
                evidence = {n: own.first_evidence(motions[n]) for n, own in forecasters.items()}
        return Candidates(forecasters, motions, evidence)

    def forecast(self, steering: Steering) -> Forecast:
        return self.forecasters[self.likeliest].forecast(self.motions[self.likeliest], steering)

    def plan(self, steering: Steering, obstacles: Obstacles) -> Plan:
        name = self.likeliest
        return self.forecasters[name].plan(self.motions[name], steering, obstacles)

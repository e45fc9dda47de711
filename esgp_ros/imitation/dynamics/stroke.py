"""The model of a motion that ends: exemplars as the prior, and the echo state GP on top."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.bundle import Bundle
from esgp_ros.imitation.dynamics.curves import at_phases, squared_norm, top_speed
from esgp_ros.imitation.dynamics.exemplars import Exemplars
from esgp_ros.imitation.dynamics.field import Field
from esgp_ros.imitation.dynamics.fit import Fit
from esgp_ros.imitation.dynamics.motion import Target
from esgp_ros.imitation.dynamics.outlook import Outlook
from esgp_ros.imitation.dynamics.parts import Parts
from esgp_ros.imitation.dynamics.rollouts import roll_out
from esgp_ros.imitation.dynamics.smoothing import Hand
from esgp_ros.imitation.dynamics.watch import Watch

# The GP's share of the mean at the start, and once this much of the motion has been seen.
_FIRST_GAIN, _GAIN, _GAIN_RISE = 0.1, 0.3, 0.1
_FINISHED_FROM = 0.93
# An exemplar that ends this far from a goal counts for half.
_GOAL_REACH = 0.3


@dataclass(frozen=True, eq=False)
class Stroke:
    """`scale` multiplies the covariance. A motion that strays past `tolerance` is unfamiliar."""

    exemplars: Exemplars
    field: Field
    seed: int
    parts: Parts
    scale: float
    tolerance: float

    @cached_property
    def top_speed(self) -> float:
        return top_speed(self.exemplars.paths, self.exemplars.lengths)

    def begin(self, point: Array, noise: float) -> "StrokeMotion":
        watch = Watch.first(self.exemplars, point, noise)
        return StrokeMotion(
            self, watch, Fit.of(watch), np.zeros(self.field.senses.reservoir.neurons)
        )


@dataclass(frozen=True, eq=False)
class StrokeMotion:
    """`state` is the reservoir's."""

    model: Stroke
    watch: Watch
    fit: Fit
    state: Array

    @property
    def hand(self) -> Hand:
        return self.watch.hand

    @property
    def log_density(self) -> float:
        return self.fit.log_density

    @property
    def stray(self) -> float:
        return self.fit.stray

    @property
    def elapsed(self) -> int:
        return self.watch.match.elapsed

    @property
    def end(self) -> Array:
        return np.asarray(self.model.exemplars.paths[self.watch.match.weights.argmax(), -1])

    @property
    def finished(self) -> bool:
        match, exemplars = self.watch.match, self.model.exemplars
        rows = np.arange(len(exemplars))
        progress = at_phases(exemplars.progress[..., None], rows, match.phases[:, None])
        return bool(match.weights @ progress[:, 0, 0] > _FINISHED_FROM)

    def after(self, point: Array, noise: float) -> "StrokeMotion":
        watch = self.watch.after(point, noise)
        if watch.at_start:
            return replace(self, watch=watch, fit=Fit.of(watch))
        before = watch.start if self.watch.at_start else self.hand.position
        state = self.model.field.senses.after(self.state, before, watch.hand.position)
        return StrokeMotion(self.model, watch, self.fit.after(watch), state)

    def is_familiar(self, goal: Target | None) -> bool:
        tolerance = self.model.tolerance
        if goal is not None and not self.watch.at_start:
            # A hand that is on its way to another goal may stray as far as that goal does.
            gap = np.sqrt(self._squared_gaps(goal).min())
            tolerance += min(gap, self.watch.reach) / self.model.exemplars.variation.spread.mean()
        return self.stray <= tolerance

    def bundle(self, goal: Target | None, steps: int | None) -> Bundle:
        model, weights, route = self.model, self.watch.match.weights, self.watch.route
        if goal is not None:
            gaps = self._squared_gaps(goal)
            weights = (weights + 1e-9) / (1 + (gaps - gaps.min()) / _GOAL_REACH**2) ** 2
            weights /= weights.sum()
            route = self.watch.route_by(weights)
        outlook = Outlook.of(self.watch) if model.parts.own else Outlook.of(self.watch).prior()
        novelty = model.field.novelty(self.state, self.hand.position)
        bundle = roll_out(outlook, weights, route, self.hand, novelty, model.seed)
        if model.parts.shared:
            bundle = self._corrected(bundle, float(weights @ outlook.progress))
        return replace(bundle, scale=model.scale)

    def _corrected(self, bundle: Bundle, progress: float) -> Bundle:
        guide = replace(bundle, paths=bundle.paths[:1]).joined(self.hand).mean
        gain = _GAIN + (_FIRST_GAIN - _GAIN) * np.exp(-progress / _GAIN_RISE)
        correction = self.model.field.correction(self.state, guide, bundle.duration)
        return replace(bundle, paths=bundle.paths + gain * correction)

    def _squared_gaps(self, goal: Target) -> Array:
        return squared_norm((self.model.exemplars.paths[:, -1] - goal.point) * goal.axes)

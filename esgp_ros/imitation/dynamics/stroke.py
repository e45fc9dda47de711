"""The model of a motion that ends: exemplars as the prior, and the echo state GP on top."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.bundle import Bundle
from esgp_ros.imitation.dynamics.curves import squared_norm, top_speed
from esgp_ros.imitation.dynamics.exemplars import Exemplars
from esgp_ros.imitation.dynamics.field import Field
from esgp_ros.imitation.dynamics.fit import Fit
from esgp_ros.imitation.dynamics.motion import Target
from esgp_ros.imitation.dynamics.outlook import Outlook
from esgp_ros.imitation.dynamics.parts import Parts
from esgp_ros.imitation.dynamics.rollouts import roll_out
from esgp_ros.imitation.dynamics.smoothing import Hand
from esgp_ros.imitation.dynamics.watch import Watch

# The share of the mean that is the GP's rollout. The two err in different ways, so a mix is best.
_GAIN = 0.35
_FINISHED_FROM = 0.93
# An exemplar that ends about this far from a goal counts for a quarter.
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
    def is_familiar(self) -> bool:
        return self.stray <= self.model.tolerance

    @property
    def finished(self) -> bool:
        match = self.watch.match
        return bool(match.weights @ match.progress > _FINISHED_FROM)

    def after(self, point: Array, noise: float, goal: Target | None = None) -> "StrokeMotion":
        watch = self.watch.after(point, noise, self._lens(goal))
        if watch.at_start:
            return replace(self, watch=watch, fit=Fit.of(watch))
        before = watch.start if self.watch.at_start else self.hand.position
        state = self.model.field.senses.after(self.state, before, watch.hand.position)
        is_paused = watch.match is self.watch.match
        return StrokeMotion(
            self.model, watch, self.fit if is_paused else self.fit.after(watch), state
        )

    def bundle(self, goal: Target | None, steps: int | None) -> Bundle:
        model, weights, route = self.model, self.watch.match.weights, self.watch.route
        outlook = Outlook.of(self.watch)
        if not model.parts.own:
            outlook, weights = outlook.prior(), np.full_like(weights, 1 / len(weights))
        gain = _GAIN if model.parts.shared else 0.0
        if goal is not None:
            gaps = squared_norm(self._shifts(goal))
            weights = (weights + 1e-9) / (1 + (gaps - gaps.min()) / _GOAL_REACH**2) ** 2
            weights /= weights.sum()
            route = self.watch.route_by(weights)
            # The GP knows the way to the demonstrated ends alone.
            gain /= 1 + gaps.min() / _GOAL_REACH**2
        novelty = model.field.novelty(self.state, self.hand.position)
        bundle = roll_out(outlook, weights, route, self.hand, novelty, model.seed)
        if gain:
            guide = replace(bundle, paths=bundle.paths[:1]).joined(self.hand).mean
            correction = model.field.correction(self.state, guide, bundle.duration)
            bundle = replace(bundle, paths=bundle.paths + gain * correction)
        return replace(bundle, scale=model.scale)

    def _shifts(self, goal: Target) -> Array:
        """(k, d) from each exemplar's end to the goal."""
        return np.asarray((goal.point - self.watch.match.course.paths[:, -1]) * goal.axes)

    def _lens(self, goal: Target | None) -> Array:
        """A hand may or may not be heading for a new goal yet, so its way there tells little."""
        lens = np.eye(len(self.hand.position))
        if goal is None:
            return lens
        shifts = self._shifts(goal)
        shift = shifts[squared_norm(shifts).argmin()] / self.model.exemplars.variation.spread.mean()
        root = np.sqrt(1 + shift @ shift)
        return np.asarray(lens - np.outer(shift, shift) / (root * (1 + root)))

"""All that is remembered of a motion while it is watched. Each step costs the same."""

from dataclasses import dataclass, replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.curves import squared_norm
from esgp_ros.imitation.dynamics.exemplars import Exemplars, rest_radius
from esgp_ros.imitation.dynamics.matching import Course, Match
from esgp_ros.imitation.dynamics.smoothing import Hand, noise_variance

WARM_UP = 3
_RECENT = 24
_PAUSE_STEPS = 6
# Fewer points than this cannot tell noise from a sharp start.
_NOISE_STEPS = 8
# Another route must be this much likelier to take over, so that noise cannot swap them.
_ROUTE_LOYALTY = 1.2


@dataclass(frozen=True, eq=False)
class Watch:
    """Until the hand leaves its start, only the last three points count, so a rest changes nothing.

    Attributes:
        recent: the last few points, for the noise and for pauses.
        start: where the hand began.
        reach: the furthest that it has been from there.
        route: the label of the exemplars that the forecast follows.
        lens: (d, d) shortens offsets in the direction in which a goal draws the hand aside.
    """

    recent: Array
    start: Array
    reach: float
    hand: Hand
    match: Match
    route: int
    at_start: bool
    lens: Array

    @classmethod
    def first(cls, exemplars: Exemplars, point: Array, noise: float) -> "Watch":
        noise = max(noise, exemplars.noise)
        match = Match.beginning(Course.starting_at(point, exemplars), np.zeros(len(exemplars)))
        hand = _first_hand(match, point, noise)
        return cls(point[None], point, 0.0, hand, match, 0, True, np.eye(len(point)))

    def after(self, point: Array, noise: float, lens: Array) -> "Watch":
        """One step later. `noise` is the variance that the sensor states for an axis, if any."""
        recent = np.vstack([self.recent[1 - _RECENT :], point])
        heard = noise_variance([recent]) if len(recent) >= _NOISE_STEPS else 0.0
        noise = max(noise, heard, self.match.course.exemplars.noise)
        radius = rest_radius(noise, len(point))
        reach = max(self.reach, float(np.linalg.norm(point - self.start)))
        seen = replace(self, recent=recent, reach=reach, at_start=reach <= radius, lens=lens)
        if seen.at_start:
            return seen._restarted(recent[-WARM_UP:], noise)._rerouted()
        if self.at_start:
            seen = seen._from_onset(noise)
        return seen._stepped(point, noise, held=seen._is_paused(radius))._rerouted()

    def route_by(self, weights: Array) -> int:
        """The likeliest route, if the exemplars have these `weights`."""
        chances = np.bincount(self.match.course.exemplars.variation.routes, weights)
        chances[self.route] *= _ROUTE_LOYALTY
        return int(chances.round(6).argmax())

    def _restarted(self, points: Array, noise: float) -> "Watch":
        course = self.match.course
        match = Match.beginning(course, np.zeros(len(course.exemplars)))
        watch = replace(self, match=match, hand=_first_hand(match, points[0], noise))
        for point in points[1:]:
            watch = watch._stepped(point, noise)
        return watch

    def _from_onset(self, noise: float) -> "Watch":
        course = self.match.course
        match = Match.beginning(course, course.exemplars.onsets / course.exemplars.lengths)
        return replace(self, match=match, hand=_first_hand(match, self.recent[-2], noise))

    def _stepped(self, point: Array, noise: float, held: bool = False) -> "Watch":
        hand = self.hand.after(point, noise, self.match.course.exemplars.acceleration)
        if held:
            return replace(self, hand=hand)
        return replace(self, hand=hand, match=self.match.after(hand, self.lens))

    def _is_paused(self, radius: float) -> bool:
        """Whether the hand stands still where the demonstrations went on."""
        lately = self.recent[-_PAUSE_STEPS:]
        if len(lately) < _PAUSE_STEPS or squared_norm(lately - lately[-1]).max() > radius**2:
            return False
        speeds = np.sqrt(squared_norm(self.match.course.velocities))
        expected = self.match.weights @ (self.match.phase_belief * speeds).sum(axis=1)
        return bool(expected * _PAUSE_STEPS > 3 * radius)

    def _rerouted(self) -> "Watch":
        if not self.match.course.exemplars.variation.routes.any():
            return self
        return replace(self, route=self.route_by(self.match.weights))


def _first_hand(match: Match, point: Array, noise: float) -> Hand:
    """The velocity before a first point is guessed from the exemplars'."""
    velocities = match.velocities
    usual = match.weights @ velocities
    variance = np.mean((velocities - usual) ** 2 + velocities**2 / 10)
    return Hand(point, usual, np.diag([noise, variance]))

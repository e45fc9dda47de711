"""The model of a motion that ends: a reservoir, and one sparse GP on its state."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import logsumexp

from esgp_ros.arrays import Array
from esgp_ros.core.latent.latent_map import LatentMap
from esgp_ros.model import alignment, keypoints, planning, readout, smoothing, variations
from esgp_ros.model.curves import running_sum, smoothstep, squared_norm
from esgp_ros.model.density import student_density
from esgp_ros.model.features import EchoState, Features
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.protocol import Target
from esgp_ros.model.readout import Latent, Prefixes, Readout
from esgp_ros.model.smoothing import KalmanState, NoiseMeter
from esgp_ros.model.takes import Takes
from esgp_ros.model.trajectory import FEWEST_STEPS, NO_KEYPOINTS, Trajectory

# The steps over which a hand's velocity gives way to a path's.
_INERTIA = 2.5
# Sizes within which two ends are much the same place.
_NEAR = 0.15
# So many takes double the lenience. It stays below 1, the GP's spread far from all data.
_SCARCITY, _FURTHEST_FAMILIAR = 2.0, 0.95


@dataclass(frozen=True, eq=False)
class PointToPoint:
    """
    Attributes:
        takes: warped, for plans.
        arm: (d,) which axes say where the arm is.
        observed: (d,) which drive the reservoir. The others are the response to them.
        acceleration: the variance of the takes', for smoothing a noisier sensor.
        sharpest_turn: (d,) the largest change of velocity in one step of a take.
    """

    parameters: Parameters
    features: Features
    readout: Readout
    takes: Takes
    arm: Array
    observed: Array
    acceleration: float
    sharpest_turn: Array

    @classmethod
    def trained(
        cls,
        even: Takes,
        warped: Takes,
        motions: list[Array],
        arm: Array,
        observed: Array,
        latent_map: LatentMap | None,
        parameters: Parameters,
        seed: int,
    ) -> "PointToPoint":
        streams = np.random.SeedSequence(seed).spawn(3)
        for_reservoir, for_variations, for_readout = map(np.random.default_rng, streams)
        seen, own = even.along(observed), arm[observed]
        patience = _longest_stop(seen, own, not observed.all(), parameters) + FEWEST_STEPS
        features = Features.random(seen, own, patience, latent_map, parameters, for_reservoir)
        drawn = variations.draw(even, arm, observed, parameters, for_variations)
        return cls(
            parameters,
            features,
            readout.train(even, drawn, observed, features, parameters, for_readout),
            warped,
            arm,
            observed,
            float(smoothing.acceleration_variance(motions)[observed].mean()),
            np.abs(np.concatenate([np.diff(motion, 2, axis=0) for motion in motions])).max(axis=0),
        )

    @cached_property
    def seen(self) -> Takes:
        return self.takes.along(self.observed)

    @cached_property
    def responds(self) -> bool:
        return not self.observed.all()

    @cached_property
    def taught_noise(self) -> float:
        """The variance that the GP has learned to see through, with a margin for its measuring."""
        return 1.5 * float(self.seen.noise.mean()) + self.parameters.sensor_noise**2

    @cached_property
    def ends(self) -> Array:
        return self.takes.shapes[:, -1].copy()

    @cached_property
    def end(self) -> Array:
        return np.asarray(self.ends.mean(axis=0))

    @property
    def duration(self) -> float:
        return self.takes.duration

    @cached_property
    def top_speed(self) -> float:
        moves = np.diff(self.takes.shapes.mean(axis=0) * self.arm, axis=0)
        speeds = np.sqrt(squared_norm(moves)) / self.takes.intervals.mean(axis=0)
        return max(float(speeds.max()), 1 / self.duration)

    @property
    def stop_speed(self) -> float:
        return self.parameters.stop_speed

    @cached_property
    def stops(self) -> Array:
        """The stations at which the takes stop together."""
        takes = self.takes
        shape, intervals = takes.shapes.mean(axis=0), takes.intervals.mean(axis=0)
        stations = keypoints.stopping_places(shape, intervals, self.arm, self.stop_speed)
        spreads = np.sqrt(takes.shapes[:, stations].var(axis=0) @ self.arm)
        return np.asarray(stations[spreads < self.parameters.agreement])

    @cached_property
    def mixable(self) -> Array:
        """A response needs every take, to reach wherever its partner goes."""
        widest = np.inf if self.responds else self.parameters.widest_mix
        return alignment.mixable(self.takes.shapes * self.arm, widest)

    @cached_property
    def places(self) -> Array:
        """A response has none: where it goes depends on what the partner has yet to do."""
        return np.asarray(self.takes.shapes[:, [] if self.responds else self.stops].mean(axis=0))

    def joined(self, trajectory: Trajectory, velocity: Array) -> Trajectory:
        """Nothing is known of a response's `velocity`, so it may leave at any."""
        return trajectory.turned(velocity, self._tolerated_turn, _INERTIA)

    def padded(self, seen: Array) -> Array:
        """(d,) from the observed axes, with 0 on the others."""
        point = np.zeros(len(self.observed))
        point[self.observed] = seen
        return point

    @cached_property
    def _tolerated_turn(self) -> Array:
        return np.where(self.observed, self.sharpest_turn, np.inf)

    def begin(self, point: Array, noise: float) -> "PointToPointMotion":
        excess = max(noise - self.taught_noise, 0)
        hand = KalmanState(point, 0 * point, np.diag([excess, self.seen.speed**2 / len(point)]))
        return PointToPointMotion(
            self, self.features.begin(point @ self.features.axes), hand, NoiseMeter((point,)), point
        )

    def start_density(self, point: Array) -> float:
        """A kernel on each take's start."""
        starts, dims = self.seen.shapes[:, 0], len(point)
        spread = np.sqrt(starts.var(axis=0).sum()) / len(starts) ** (1 / (dims + 4))
        variance = (spread**2 + self.features.rest_radius**2) / dims
        logs = student_density(
            squared_norm(point - starts) / variance, dims * np.log(variance), dims
        )
        return float(logsumexp(logs) - np.log(len(starts)))


@dataclass(frozen=True, eq=False)
class PointToPointMotion:
    """
    Attributes:
        hand: the points, smoothed by as much as they are noisier than the takes were.
        start: the first point, until the hand has left it.
    """

    model: PointToPoint
    echo: EchoState
    hand: KalmanState
    meter: NoiseMeter
    start: Array | None

    @property
    def seen(self) -> Array:
        return self.hand.position

    @property
    def position(self) -> Array:
        if not self.model.responds:
            return self.seen
        return np.asarray(self.model.padded(self.seen) + self._futures[self._route(None), 0])

    @property
    def is_resting(self) -> bool:
        return self.start is not None or bool(self.echo.still[0] > self.model.features.patience)

    @property
    def progress(self) -> float:
        return self._latent.progress

    @property
    def finished(self) -> bool:
        """Progress alone would miss a short last leg, so the GP must also see little way left."""
        parameters = self.model.parameters
        if self.start is not None or self.progress <= parameters.finished_from:
            return False
        left = self._futures[self._route(None)]
        return bool(squared_norm(left - left[0]).max() < _NEAR**2)

    def after(self, point: Array, noise: float) -> "PointToPointMotion":
        model, meter = self.model, self.meter.after(point)
        excess = max(max(noise, meter.variance) - model.taught_noise, 0)
        hand = self.hand.after(point, excess, model.acceleration)
        echo = model.features.step(self.echo, hand.position @ model.features.axes)
        return PointToPointMotion(model, echo, hand, meter, self.start if echo.still[0] else None)

    def is_familiar(self, goal: Target | None) -> bool:
        """Not if both parts of the GP's variance are high: it is unlike the takes, and far off."""
        model, parameters = self.model, self.model.parameters
        allowed = parameters.lenience * (1 + _SCARCITY / len(model.ends))
        allowed += self.hand.covariance[0, 0] ** 0.5 / model.features.speed
        if self.start is not None:
            # A hand that waits half way along is like a paused take, but no take starts there.
            gap = squared_norm(model.seen.shapes[:, 0] - self.start).min() ** 0.5
            if gap > allowed + 2 * model.seen.spread[0]:
                return False
        if model.readout.novelty(self._basis, self._nearest) <= parameters.novelty:
            return True
        allowed += 0 if goal is None else self._gaps(goal).min() ** 0.5
        unexplained = model.readout.inducing.unexplained(self._basis)
        return bool(unexplained <= min(allowed, _FURTHEST_FAMILIAR) ** 2)

    def forecast(self, goal: Target | None, steps: int) -> Trajectory:
        model, gp, route = self.model, self.model.readout, self._route(goal)
        futures, near, origin = self._futures, self._nearest, model.padded(self.seen)
        # It lasts until a slow performance would be over too.
        length = np.sort(near.remaining)[int(model.parameters.slow_share * len(near.remaining))]
        spline = gp.spline[: max(math.ceil(length), FEWEST_STEPS) + 1]
        points = origin + spline @ futures[route]
        points += _ramp(len(points)) * (self._end(origin + futures[route, -1]) - points[-1])

        def deviations() -> Array:
            at_knots = near.residuals
            if len(futures) > 1:
                at_knots = at_knots + futures[near.routes] - futures[route]
            flat = spline @ at_knots.transpose(1, 2, 0).reshape(len(gp.knots), -1)
            return np.asarray(flat.reshape(*points.shape, -1).transpose(2, 0, 1))

        noise = np.sqrt(model.takes.noise + self.hand.covariance[0, 0])[None].repeat(len(points), 0)
        return Trajectory(points, deviations, noise, model.parameters.isotropy)

    def plan(self, goal: Target | None, steps: int) -> Trajectory:
        return self.decoded(goal, None, NO_KEYPOINTS)

    def decoded(self, goal: Target | None, station: float | None, contacts: Array) -> Trajectory:
        """The plan from `station`, if that is known. `contacts` (j, 2) are stations to keep."""
        model, latent, takes = self.model, self._latent, self.model.takes
        tempo = latent.tempo if self.start is None else 0.0
        groups = np.where(takes.routes == self._route(goal), model.mixable, -1)
        mix = planning.Mix.of(takes, groups, latent.coefficients, tempo)
        if self.start is not None:
            station = mix.station_after(self.seen - self.start, model.observed)
        elif station is None:
            station = mix.station_near(self.position, latent.progress, takes)
        if model.responds:
            end = self._end(model.padded(self.seen) + self._futures[self._route(goal), -1])
            points, robot = np.array([self.position, end]), model.arm & ~model.observed
            mix = mix.through(takes, [round(station), -1], points, robot)
        return planning.decode(
            takes, mix, station, self.position, contacts, model.arm, model.parameters
        )

    def joined(self, trajectory: Trajectory) -> Trajectory:
        return self.model.joined(trajectory, self.model.padded(self.hand.velocity))

    @cached_property
    def _features(self) -> Array:
        return np.asarray(self.model.features.of(self.echo))

    @cached_property
    def _basis(self) -> Array:
        return np.asarray(self.model.readout.inducing.basis(self._features[None])[0])

    @cached_property
    def _futures(self) -> Array:
        return self.model.readout.futures(self._basis)

    @cached_property
    def _nearest(self) -> Prefixes:
        return self.model.readout.nearest(self._features, self.model.parameters.neighbours)

    @cached_property
    def _latent(self) -> Latent:
        return self.model.readout.latent(self._basis)

    def _route(self, goal: Target | None) -> int:
        routes = self.model.takes.routes
        if len(self.model.readout.future_weights) == 1:
            return 0
        chances = np.bincount(routes, self._latent.coefficients)
        if goal is not None:
            # A goal rules out the routes that end clearly further from it.
            gaps = np.sqrt([self._gaps(goal)[routes == one].min() for one in range(len(chances))])
            chances[gaps > gaps.min() + 2 * _NEAR] = -np.inf
        return int(chances.round(6).argmax())

    def _gaps(self, goal: Target) -> Array:
        """(k,) the squared distance from each take's end."""
        return squared_norm((goal.point - self.model.ends) * goal.axes)

    def _end(self, guess: Array) -> Array:
        """`guess`, brought to within three spreads of a take's end."""
        offsets, allowed = guess - self.model.ends, 3 * self.model.takes.spread[-1]
        squares = squared_norm(offsets)
        nearest = squares.argmin()
        excess = max(1 - allowed / (squares[nearest] ** 0.5 + 1e-300), 0)
        return np.asarray(guess - excess * offsets[nearest])


@lru_cache(256)
def _ramp(count: int) -> Array:
    return smoothstep(np.linspace(0, 1, count))[:, None]


def _longest_stop(takes: Takes, arm: Array, is_partner: bool, parameters: Parameters) -> float:
    """A partner's last stop counts too, since the response may go on through it."""
    longest = 0.0
    for shape, intervals in zip(takes.shapes, takes.intervals, strict=True):
        spans = keypoints.stops(shape, intervals, arm, parameters.stop_speed)
        inner = spans[(spans[:, 0] > 0) & ((spans[:, 1] < len(intervals)) | is_partner)]
        longest = np.diff(running_sum(intervals)[inner]).max(initial=longest)
    return max(float(longest), parameters.lead * takes.duration)

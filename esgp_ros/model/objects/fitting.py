"""Finding the frames: the takes are aligned and the shares are fitted, in turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.model import keypoints
from esgp_ros.model.alignment import Paths
from esgp_ros.model.curves import running_sum, squared_norm, travelled
from esgp_ros.model.normalization import Normalization
from esgp_ros.model.objects import shares
from esgp_ros.model.objects.anchors import prior_shares
from esgp_ros.model.objects.frames import Frames, Layouts, positions
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.warping import FINENESS, warps

_ROUNDS, _FEWEST_NODES, _MOST_NODES = 3, 96, 256
# The metres that a radian of the tool's turn counts as.
_LEVER = 0.15
# The nats by which an object, or its turn, must explain the takes if nothing else speaks for it.
_EVIDENCE = 4.0


@dataclass(frozen=True, eq=False)
class Fit:
    """
    Attributes:
        points: (k, s, d) the aligned takes, in the user's units.
        times: (k, s) the step at which each passes each station.
    """

    frames: Frames
    layouts: Layouts
    units: Normalization
    points: Array
    times: Array
    parameters: Parameters

    def stations(self, take: int, steps: Array) -> Array:
        return np.asarray(np.interp(steps, self.times[take], np.arange(self.times.shape[1])))

    def centred(self, take: int, points: Array, stations: Array) -> Array:
        """Points of one take, as they would be in the central layout."""
        placement = self.frames.placement(self.layouts.taught[take], self.units.space)
        return placement.inverse().apply(points, stations)

    def only(self, kept: Array) -> "Fit":
        """Fitted again to some of the takes."""
        layouts = self.layouts._replace(taught=self.layouts.taught[kept])
        some = replace(self, layouts=layouts, points=self.points[kept], times=self.times[kept])
        return some.refitted(self.frames.is_followed, self.frames.is_turning)

    @cached_property
    def mean(self) -> Array:
        """(s, t) the coordinates of the mean take in the central layout."""
        stations = np.arange(self.points.shape[1])
        centred = [self.centred(take, own, stations) for take, own in enumerate(self.points)]
        return np.asarray(np.mean([self.units.flatten_motion(own) for own in centred], axis=0))

    def refitted(self, used: Array, turning: Array) -> "Fit":
        """With shares for the objects that are `used` (j,), and for the turns of `turning` (j,)."""
        fitted = replace(self, frames=self._frames(used, turning)[0])
        path = positions(self.units.points(fitted.mean), self.units.space)
        return replace(fitted, frames=replace(fitted.frames, path=path))

    def pruned(self) -> "Fit":
        """Without the objects and the turns that the takes do not bear out."""
        used, turning = np.ones_like(self.layouts.posed), self.layouts.posed
        frames, cost = self._frames(used, turning)
        for index in self._least_needed_first():
            others = np.arange(len(used)) != index
            if self.layouts.turned[index]:
                simpler, price = self._frames(used, turning & others)
                if price < cost + _EVIDENCE:
                    frames, cost, turning = simpler, price, turning & others
            if frames.followed[:, index].max() < 0.5:
                used = used & others
                frames, cost = self._frames(used, turning)
            elif not self._prior[..., index].any():
                simpler, price = self._frames(used & others, turning)
                if price < cost + _EVIDENCE:
                    frames, cost, used = simpler, price, used & others
        return self.refitted(used, turning)

    def _least_needed_first(self) -> list[int]:
        """With few takes, turns that play no part can together stand in for one that does."""
        layouts = self.layouts
        used, indices = np.ones_like(layouts.posed), np.arange(len(layouts.posed))

        def need(index: int) -> tuple[bool, float]:
            is_met = bool(self._prior[..., index].any())
            if not (is_met and layouts.turned[index] and layouts.turned.sum() > 1):
                return is_met, -np.inf
            return is_met, self._frames(used, layouts.posed & (indices != index))[1]

        return sorted(indices.tolist(), key=need)

    @cached_property
    def _prior(self) -> Array:
        """(s, p, j)"""
        units, parameters, places = self.units, self.parameters, self.layouts.centre[:, :3]
        intervals = np.maximum(np.diff(self.times).mean(axis=0), 1e-6)
        shape = self.mean.copy()
        shape[:, units.axes(Kind.ORIENTATION)] = 0
        stops, works = np.zeros((2, len(shape)), bool)
        for first, last in keypoints.stops(shape, intervals, units.arm, parameters.stop_speed):
            stops[first : last + 1] = True
        for first, last in keypoints.stops(
            shape * units.arm, intervals, units.arm, parameters.stop_speed
        ):
            works[first : last + 1] = keypoints.is_working(shape[first : last + 1], units.arm)
        paths = positions(units.points(shape), units.space).swapaxes(0, 1)
        tools, taught = positions(self.points, units.space), self.layouts.taught[..., :3]
        gaps = np.sqrt(squared_norm(tools[:, :, :, None] - taught[:, None, None]))
        parts = zip(paths, gaps.max(axis=0).swapaxes(0, 1), strict=True)
        return np.stack([prior_shares(a, places, b, stops, works, parameters) for a, b in parts], 1)

    def _frames(self, used: Array, turning: Array) -> tuple[Frames, float]:
        """Each object is a frame that only shifts, and, if it is `turning`, one that turns too."""
        space, rigid = self.units.space, used & turning
        moves = zip(*map(self.frames.displacements, self.layouts.taught), strict=True)
        shift, swung, turn = map(np.array, moves)
        paths = positions(self.points, space)
        arcs = travelled(paths.swapaxes(1, 2)).mean(axis=0) + np.linspace(0, 1e-6, paths.shape[1])
        shifts, swings, cost = np.zeros_like(self._prior), np.zeros_like(self._prior), 0.0
        for part, arc in enumerate(arcs):
            alone = np.broadcast_to(shift[:, None], swung[:, :, part].shape)
            frames = np.concatenate(
                [alone[:, :, used], (alone + swung[:, :, part])[:, :, rigid]], 2
            )
            prior = self._prior[:, part]
            prior = np.hstack([(prior * ~rigid)[:, used], prior[:, rigid]])
            found = shares.fit(paths[:, :, part], frames, prior, arc, self.parameters)
            shifts[:, part, used], swings[:, part, rigid] = np.split(found.values, [used.sum()], 1)
            cost += found.cost
        shifts += swings
        turns = np.zeros((len(shifts), len(space.quaternions), len(used)))
        for index, (columns, part) in enumerate(_orientations(space)):
            own = self.points[..., columns]
            angles = quaternions.difference(own, self.units.points(self.mean)[:, columns])
            steps = quaternions.difference(own[:, 1:], own[:, :-1])
            arc = arcs[part] + _LEVER * running_sum(np.sqrt(squared_norm(steps)).mean(axis=0))
            frames = np.broadcast_to(turn[:, None, rigid], (*own.shape[:2], rigid.sum(), 3))
            prior = shifts[:, part, rigid]
            found = shares.fit(_LEVER * angles, _LEVER * frames, prior, arc, self.parameters)
            turns[:, index, rigid] = found.values
            cost += found.cost
        return replace(self.frames, shifts=shifts, swings=swings, turns=turns), cost


def fit_frames(
    motions: Sequence[Array], layouts: Layouts, space: Space, parameters: Parameters
) -> Fit:
    """`motions` are in the user's units."""
    units = Normalization.around(motions, space)
    paths = Paths.of([units.flatten_motion(motion) for motion in motions], parameters)
    count = int(np.clip(np.median(paths.lengths), _FEWEST_NODES, _MOST_NODES))
    fine = paths.evenly(FINENESS * count)[0]
    fit = _from_one_take(paths, count, layouts, units, parameters)
    used, stations = np.ones_like(layouts.posed), np.arange(count + 1)
    # Until the takes have shown which turns the tool makes, its orientation would mislead.
    heeded = np.ones(fine.shape[-1])
    heeded[units.axes(Kind.ORIENTATION)] = not layouts.turned.any()
    for left in reversed(range(_ROUNDS)):
        mean = units.points(fit.mean)
        placed = [fit.frames.placement(own, space).apply(mean, stations) for own in layouts.taught]
        references = np.array([units.flatten_motion(one) for one in placed])
        found = warps(fine * heeded, references * heeded, parameters.warp_stiffness)
        (shapes, times), heeded = paths.sampled(found), np.ones_like(heeded)
        fit = Fit(fit.frames, layouts, units, units.points(shapes), times, parameters)
        fit = fit.refitted(used, layouts.posed) if left else fit.pruned()
    return fit


def _from_one_take(
    paths: Paths, count: int, layouts: Layouts, units: Normalization, parameters: Parameters
) -> Fit:
    """The prior's frames, on a take of middling length: a long one may hold a second try."""
    shapes, times = paths.evenly(count)
    take = np.argsort(paths.lengths, kind="stable")[(len(shapes) - 1) // 2, None]
    points, own = units.points(shapes[take]), layouts.taught[take]
    path = positions(points[0], units.space)
    none = np.zeros((*path.shape[:2], len(layouts.centre)))
    frames = Frames(own[0], path, none, none, none[:, :1].repeat(len(units.space.quaternions), 1))
    alone = layouts._replace(taught=own, centre=own[0])
    fit = Fit(frames, alone, units, points, times[take], parameters)
    fit = fit.refitted(np.ones_like(layouts.posed), layouts.posed)
    moved = fit.frames.placement(layouts.centre, units.space).target
    frames = replace(fit.frames, centre=layouts.centre, path=moved)
    return replace(fit, frames=frames, layouts=layouts._replace(taught=own))


def _orientations(space: Space) -> list[tuple[slice, int]]:
    """The columns of each, and the position that comes before it."""
    columns = space.columns(Kind.POSITION)
    before = [sum(column < part.start for column in columns) // 3 for part in space.quaternions]
    return [
        (part, max(count - 1, 0)) for part, count in zip(space.quaternions, before, strict=True)
    ]

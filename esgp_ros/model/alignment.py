"""From recorded motions to takes: denoised, trimmed of idling, sorted into routes and aligned."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy
from scipy.interpolate import PchipInterpolator
from scipy.spatial import distance

from esgp_ros.arrays import Array, evenly_spaced
from esgp_ros.model import smoothing
from esgp_ros.model.curves import main_axes, squared_norm, travelled
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.takes import Takes
from esgp_ros.model.warping import FINENESS, warps

_FEWEST_STATIONS, _MOST_STATIONS, _MOST_VALUES = 64, 400, 4_000_000
_MOST_ROUTES, _WARPED_AXES = 4, 8
# A misfit's nearest neighbour is so many times further than is usual, and at least so many sizes.
_MISFIT_RATIO, _LEAST_MISFIT = 3.5, 0.3


class Alignment(NamedTuple):
    """
    Attributes:
        even: at equal progress. These vary smoothly, so the variations are drawn from them.
        warped: so that their stops and turns coincide. A plan is a mix of these.
        times: (k, s) the step of each motion at each of the warped stations.
        misfits: the indices of the takes that are like no other.
    """

    even: Takes
    warped: Takes
    times: Array
    misfits: list[int]


class Paths(NamedTuple):
    """Motions, denoised and trimmed of idling, as curves over their own steps.

    Attributes:
        progresses: at each step that is kept, from 0 to 1.
        noise: (d,) the variance of the sensor's.
    """

    curves: list[PchipInterpolator]
    progresses: list[Array]
    noise: Array

    @classmethod
    def of(cls, motions: Sequence[Array], parameters: Parameters) -> "Paths":
        noise = smoothing.noise_variance(motions)
        stiffness = noise / smoothing.acceleration_variance(motions)
        radius = rest_radius(noise, parameters)
        kept = [
            _trimmed(smoothing.smoothed(m, stiffness), radius, parameters.lead) for m in motions
        ]
        return cls(
            [PchipInterpolator(first + np.arange(len(one)), one) for first, one in kept],
            [_progress(one, parameters.arc_share) for _, one in kept],
            noise,
        )

    @property
    def lengths(self) -> list[int]:
        return [len(own) for own in self.progresses]

    def sampled(self, places: Iterable[Array]) -> tuple[Array, Array]:
        """The points (k, s, d) and steps (k, s) of each, at its own values of progress."""
        triples = zip(places, self.progresses, self.curves, strict=True)
        times = np.array([np.interp(place, own, curve.x) for place, own, curve in triples])
        points = [curve(own) for curve, own in zip(self.curves, times, strict=True)]
        return np.array(points, order="C"), times

    def evenly(self, cells: int) -> tuple[Array, Array]:
        return self.sampled([np.linspace(0, 1, cells + 1)] * len(self.curves))


def align(motions: Sequence[Array], arm: Array, parameters: Parameters) -> Alignment:
    paths = Paths.of(motions, parameters)
    count = int(np.clip(np.median(paths.lengths) / 2, _FEWEST_STATIONS, _MOST_STATIONS))
    shapes, even_times = paths.evenly(count)
    # Takes that only start apart are on one route.
    gaps = _mean_distances(shapes[:, count // 3 :])
    # A short fork, as round a post, is lost in a mean over the whole motion and all its channels.
    least = parameters.widest_mix / parameters.route_gap
    forks = distance.squareform(np.maximum(_forks(shapes * arm), least))
    routes = max((_routes(own, parameters.route_gap) for own in (gaps, forks)), key=np.max)
    same = routes[:, None] == routes
    medoids = np.where(same, (gaps * same).sum(axis=1).round(6), np.inf).argmin(axis=1)

    fine = paths.evenly(2 * FINENESS * count)[0] @ main_axes(shapes, _WARPED_AXES)
    matches = warps(fine, fine[medoids, ::FINENESS], parameters.warp_stiffness)
    # Stations fall on one medoid's samples, so that a single take is kept exactly.
    reference = paths.progresses[medoids[same.sum(axis=1).argmax()]]
    stations = _stations(reference, _MOST_VALUES // (len(motions) * len(paths.noise)))
    warped, times = paths.sampled(
        np.interp(stations, np.linspace(0, 1, len(own)), own) for own in matches
    )

    def takes(points: Array, steps: Array, progress: Array) -> Takes:
        return Takes(points, np.maximum(np.diff(steps), 1e-6), progress, routes, paths.noise)

    return Alignment(
        takes(shapes, even_times, np.linspace(0, 1, count + 1)),
        takes(warped, times, stations),
        times,
        _misfits(_mean_distances(shapes)),
    )


def rest_radius(noise: Array, parameters: Parameters) -> float:
    """A hand at rest stays this near to where it stopped, on a sensor of this variance (d,)."""
    return max(parameters.rest_radius, 3 * float(np.sqrt(noise.sum())))


def mixable(shapes: Array, widest: float) -> Array:
    """(k,) labels of the `shapes` (k, s, d) that may be mixed. An obstacle may part two groups."""
    if len(shapes) == 1:
        return np.zeros(1, int)
    return np.asarray(hierarchy.fcluster(hierarchy.single(_forks(shapes)), widest, "distance"))


def _forks(shapes: Array) -> Array:
    """For each pair of `shapes` (k, s, d), how much further they part than at either end."""
    stations = shapes[:, evenly_spaced(shapes.shape[1], _MOST_STATIONS)].swapaxes(0, 1)
    gaps = np.array([distance.pdist(points) for points in stations])
    return np.asarray(gaps.max(axis=0) - gaps[[0, -1]].max(axis=0))


def _mean_distances(paths: Array) -> Array:
    """(k, k) the mean distance between each two of `paths` (k, n, d), at equal indices."""
    total = sum(distance.pdist(points) for points in paths.transpose(1, 0, 2))
    return np.asarray(distance.squareform(total / paths.shape[1]))


def _trimmed(motion: Array, radius: float, lead: float) -> tuple[int, Array]:
    """The first step kept, and the motion with no more than `lead` of rest at either end.

    Its first and last points stay.
    """
    left, arrived = (squared_norm(motion - end) > radius**2 for end in (motion[0], motion[-1]))
    if not left.any() or not arrived.any():
        return 0, motion
    firsts = []
    margin = int(np.ceil(lead * max(np.flatnonzero(arrived)[-1] - left.argmax(), 1)))
    for _ in range(2):
        away = np.sqrt(squared_norm(motion - motion[0]))
        onset = int((away > radius).argmax())
        first = max(onset - 1 - margin, int((away > radius / 100).argmax()) - 1, 0)
        fade = np.maximum(1 - np.arange(len(motion) - first) / max(onset - first, 1), 0)
        motion = (motion[first:] + fade[:, None] * (motion[0] - motion[first]))[::-1]
        firsts.append(first)
    return firsts[0], motion


def _progress(motion: Array, arc_share: float) -> Array:
    """Mostly distance, but partly time, so that it moves on through a dwell."""
    arc, time = travelled(motion), np.linspace(0, 1, len(motion))
    progress = arc_share * arc / (arc[-1] + 1e-9) + (1 - arc_share) * time
    return np.asarray(progress / progress[-1])


def _stations(progress: Array, most: int) -> Array:
    steps = len(progress) - 1
    count = min(steps * max(2, -(-_FEWEST_STATIONS // steps)), max(most, _FEWEST_STATIONS))
    return np.asarray(np.interp(np.linspace(0, steps, count + 1), np.arange(steps + 1), progress))


def _routes(gaps: Array, ratio: float) -> Array:
    """The most clusters, each of two takes or more, that lie well apart."""
    if len(gaps) >= 4:
        tree = hierarchy.linkage(distance.squareform(gaps.round(6), checks=False), "average")
        for count in range(min(_MOST_ROUTES, len(gaps) // 2), 1, -1):
            labels = hierarchy.fcluster(tree, count, "maxclust") - 1
            if np.bincount(labels).min() >= 2 and tree[1 - count, 2] > ratio * tree[-count, 2]:
                return np.asarray(labels, dtype=np.int64)
    return np.zeros(len(gaps), np.int64)


def _misfits(gaps: Array) -> list[int]:
    if len(gaps) < 3:
        return []
    nearest = np.sort(gaps, axis=1)[:, 1]
    limit = max(_MISFIT_RATIO * float(np.median(nearest)), _LEAST_MISFIT)
    return [int(index) for index in np.flatnonzero(nearest > limit)]

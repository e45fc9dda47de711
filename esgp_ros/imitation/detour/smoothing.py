"""The smallest smooth shift u of a leg that passes each obstacle on the side that was found.

    minimise ∫ |u|² + 2ℓ²|u′|² + ℓ⁴|u″|²   with   n · (x + u - p) ≥ clearance

for each short segment x and each solid, whose nearest point is p and whose normal there is n. A
convex solid lies wholly behind that plane. The planes are found anew a few times as the way moves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.linalg import solve_triangular
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls

from esgp_ros.arrays import Array
from esgp_ros.imitation.detour.leg import Leg
from esgp_ros.model.curves import running_sum, runs, squared_norm, travelled

# In reaches: the distance between knots, and the least ℓ.
_KNOT_SPACING, _LEAST_LENGTH = 0.04, 0.16
# ℓ as a share of the largest shift, and the ℓs over which a shift comes and goes.
_LENGTH_SHARE, _LEAD = 0.6, 1.5
_FEWEST_KNOTS, _ROUNDS = 8, 3


@dataclass(frozen=True, eq=False)
class Detour:
    """The `shifts` (n, 3) at rising `stations` (n,). They begin and end at 0."""

    stations: Array
    shifts: Array

    def at(self, stations: Array) -> Array:
        to_knot, to_shift = self._splines
        is_inside = (stations > self.stations[0]) & (stations < self.stations[-1])
        return np.where(is_inside[:, None], to_shift(to_knot(stations)), 0)

    @cached_property
    def _splines(self) -> tuple[PchipInterpolator, CubicSpline]:
        knots = np.arange(len(self.stations))
        to_shift = CubicSpline(knots, self.shifts, bc_type="clamped")
        return PchipInterpolator(self.stations, knots), to_shift


def smoothed(leg: Leg, stations: Array, shifts: Array) -> list[Detour] | None:
    """A detour for each stretch in which the way that `search` gave leaves the leg."""
    sizes = np.sqrt(squared_norm(shifts))
    length = max(_LENGTH_SHARE * sizes.max(), _LEAST_LENGTH * leg.reach)
    # Knots are spread evenly over the way, so a steep climb has its share of them.
    along = travelled(np.column_stack([stations, shifts]))
    count = max(int(along[-1] / (_KNOT_SPACING * leg.reach)), _FEWEST_KNOTS)
    knots, spacing = np.linspace(0, along[-1], count, retstep=True)
    stations = np.interp(knots, along, stations)
    shifts = np.column_stack([np.interp(knots, along, axis) for axis in shifts.T])
    way = leg.at(stations) + shifts

    # The leg may also graze a solid between two stations of the search.
    blocked = np.append(leg.stations[:-1][leg.is_blocked], leg.stations[1:][leg.is_blocked])
    moved = np.append(stations[shifts.any(axis=1)], blocked)
    is_free = abs(stations[:, None] - moved).min(axis=1) <= _LEAD * length

    detours = []
    for first, last in runs(is_free):
        own = slice(first, last + 1)
        strides = gaussian_filter1d(np.diff(stations[own]) + 0.05 * spacing, length / spacing)
        even = np.interp(running_sum(strides), [0, strides.sum()], stations[[first, last]])
        fitted = _fitted(leg, leg.at(even), way[own], length / spacing)
        if fitted is None:
            return None
        detours.append(Detour(even, fitted))
    return detours


def _fitted(leg: Leg, path: Array, way: Array, length: float) -> Array | None:
    """The shifts (n, 3) of `path`, on the sides that `way` takes. `length` is ℓ, in knots."""
    basis, shifts = _basis(len(path), length), None
    inner = np.arange(1, len(path) - 1)
    up = np.tile([0.0, 0.0, 1.0], (len(inner), 1))
    for _ in range(_ROUNDS):
        middles = (way[1:] + way[:-1]) / 2
        away = np.array([solid.away(middles) for solid in leg.obstacles.solids])
        normals = away / np.sqrt(squared_norm(away) + 1e-24)[..., None]
        levels = np.sum(normals * (middles - away), axis=2) + leg.clearances[:, None]
        # A knot keeps to the planes of the segments on both its sides, and above the floor.
        normals = np.concatenate([normals[:, :-1], normals[:, 1:]])
        needs = np.vstack([levels[:, :-1], levels[:, 1:]]) - np.sum(normals * path[inner], axis=2)
        normals, needs = np.vstack([normals, [up]]), np.vstack([needs, -leg.headroom(path[inner])])
        better = _least_shifts(basis, normals, needs)
        if better is None:
            break
        shifts = np.pad(better, ((1, 1), (0, 0)))
        way = path + shifts
    return shifts


def _basis(count: int, length: float) -> Array:
    """B, such that the shift B w of the inner knots costs |w|². The ends have no shift or slope."""
    inner = np.eye(count + 2)[:, 2:-2]
    slope, bend = np.diff(inner, axis=0), np.diff(inner, 2, axis=0)
    cost = inner.T @ inner + 2 * length**2 * slope.T @ slope + length**4 * bend.T @ bend
    return np.asarray(solve_triangular(np.linalg.cholesky(cost).T, np.eye(count - 2)))


def _least_shifts(basis: Array, normals: Array, needs: Array) -> Array | None:
    """The cheapest shifts u (n, 3) with `normals` (m, n, 3) · u ≥ `needs` (m, n), if any.

    It is a least-distance problem, whose dual is a non-negative least squares. Most planes are far
    away, so each is taken in only once it has been crossed.
    """
    shifts, is_taken = np.zeros((len(basis), 3)), np.zeros(needs.shape, bool)
    target = np.append(np.zeros(shifts.size), 1)
    while (is_crossed := (np.sum(normals * shifts, axis=2) < needs - 1e-6) & ~is_taken).any():
        is_taken |= is_crossed
        rows = basis[np.nonzero(is_taken)[1], :, None] * normals[is_taken][:, None]
        dual = np.vstack([rows.reshape(len(rows), -1).T, needs[is_taken]])
        residual = dual @ nnls(dual, target, maxiter=30 * len(rows))[0] - target
        if residual[-1] > -1e-7:
            return None
        shifts = basis @ (residual[:-1] / -residual[-1]).reshape(-1, 3)
    return shifts

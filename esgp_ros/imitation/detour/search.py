"""Which side of each obstacle to pass: the cheapest way through a lattice of shifts of the leg.

A node is a station and a shift. An edge changes the shift a little, or goes on to the next station.
It costs the change of shift, and the shift's size times the distance for which it is kept.
"""

from functools import cache
from itertools import product

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from esgp_ros.arrays import Array
from esgp_ros.geometry.obstacles import least_gap
from esgp_ros.imitation.detour.leg import Leg
from esgp_ros.model.curves import squared_norm

# The cost of a shift ahead, to the left and up, and of one the other way. Over is best, and under
# is worst. Left and right differ so that rounding does not choose between them.
_COSTS, _REVERSE_COSTS = (1.2, 1.2, 1.0), (1.2, 1.3, 4.0)
# Of the coarsest lattice: the distance between stations, in reaches, and the sizes of shift.
_STRIDE, _SHELLS = 0.06, 9


def search(leg: Leg, fineness: int) -> tuple[Array, Array] | None:
    """The stations (m,) and the shifts (m, 3) of a clear way with corners, if there is one."""
    count = int(leg.stations[-1] * fineness / (_STRIDE * leg.reach)) + 2
    stations = np.linspace(0, leg.stations[-1], count)
    centres = leg.at(stations)
    lattice, neighbours = _lattice(fineness)
    shifts = leg.reach * lattice @ _axes(leg.path[-1] - leg.path[0])
    points = (centres[:, None] + shifts).reshape(-1, 3)

    # One distance serves for every solid, if each is grown by what it needs beyond the least.
    least = leg.clearances.min()
    room = np.where(shifts[:, 2] >= -leg.headroom(centres)[:, None], np.inf, 0).ravel()
    is_above = room > 0
    grown = leg.obstacles.distances(points[is_above]) - (leg.clearances - least)[:, None]
    room[is_above] = grown.min(axis=0)

    size, each = len(lattice), np.arange(len(lattice))
    before, after = np.append(neighbours[0], each), np.append(neighbours[1], each + size)
    old, new = lattice[neighbours]
    keeping = _cost(lattice, lattice) * 2 * stations[1] / leg.reach + 1e-9
    costs = np.append(_cost(new - old, new + old), keeping)
    firsts = size * np.arange(count)[:, None]
    is_free = np.append(room > least, np.zeros(size, bool))
    station, edge = np.nonzero(is_free[firsts + before] & is_free[firsts + after])
    before, after = size * station + before[edge], size * station + after[edge]
    lengths = np.sqrt(squared_norm(points.take(after, axis=0) - points.take(before, axis=0)))
    is_clear = least_gap(room[before], room[after], lengths) > least
    edges = costs[edge[is_clear]], (before[is_clear], after[is_clear])

    nodes = _cheapest(csr_matrix(edges, (len(points), len(points))), size * (count - 1))
    return None if nodes is None else (stations[nodes // size], shifts[nodes % size])


@cache
def _lattice(fineness: int) -> tuple[Array, Array]:
    """Shifts (m, 3) on shells in the unit ball, with none first, and (2, e) the pairs that meet."""
    grid = np.array(list(product(range(-fineness, fineness + 1), repeat=3)))
    cube = grid[abs(grid).max(axis=1) == fineness]
    directions = cube / np.linalg.norm(cube, axis=1, keepdims=True)
    radii = np.sinh(np.linspace(0, 2, _SHELLS * fineness + 1)[1:]) / np.sinh(2)
    shifts = np.vstack([np.zeros(3), *(radius * directions for radius in radii)])

    shells = np.arange(1, len(shifts)).reshape(len(radii), -1)
    one, other = np.nonzero(np.triu(abs(cube[:, None] - cube).sum(axis=2) == 1))
    inner = np.vstack([np.zeros_like(shells[0]), shells[:-1]])
    pairs = np.array([np.append(inner, shells[:, one]), np.append(shells, shells[:, other])])
    return shifts, np.hstack([pairs, pairs[::-1]])


def _axes(chord: Array) -> Array:
    """Rows: ahead and level, left, up."""
    heading = np.arctan2(chord[1], chord[0])
    cosine, sine = np.cos(heading), np.sin(heading)
    return np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])


def _cost(moves: Array, sides: Array) -> Array:
    return np.asarray(np.sqrt(squared_norm(moves * np.where(sides > 0, _COSTS, _REVERSE_COSTS))))


def _cheapest(graph: csr_matrix, last: int) -> Array | None:
    """The nodes of the cheapest way from node 0 to `last`."""
    _, previous = dijkstra(graph, indices=0, return_predecessors=True)
    nodes = [last]
    while nodes[-1] > 0:
        nodes.append(previous[nodes[-1]])
    return np.array(nodes[::-1]) if nodes[-1] == 0 else None

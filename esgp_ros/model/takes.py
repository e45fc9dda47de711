"""Takes as shape and pace, at stations that mean the same place in each."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from esgp_ros.arrays import Array
from esgp_ros.model.curves import running_sum, squared_norm


@dataclass(frozen=True, eq=False)
class Takes:
    """
    Attributes:
        shapes: (k, s, d) where each take is at each station.
        intervals: (k, s - 1) the steps that it takes from each station to the next.
        progress: (s,) how much of the motion is done, from 0 to 1.
        routes: (k,) labels from 0, for takes that go the same way.
        noise: (d,) the variance of the sensor's noise.
    """

    shapes: Array
    intervals: Array
    progress: Array
    routes: Array
    noise: Array

    def __len__(self) -> int:
        return len(self.shapes)

    def only(self, kept: Array) -> "Takes":
        routes = np.unique(self.routes[kept], return_inverse=True)[1]
        return replace(
            self, shapes=self.shapes[kept], intervals=self.intervals[kept], routes=routes
        )

    def along(self, axes: Array) -> "Takes":
        """With only the `axes` (d,) that are true."""
        return replace(self, shapes=self.shapes.compress(axes, axis=2), noise=self.noise[axes])

    @cached_property
    def route_means(self) -> Array:
        """(k, k) the matrix that gives each take the mean of its route."""
        same = self.routes[:, None] == self.routes
        return np.asarray(same / same.sum(axis=1, keepdims=True))

    @cached_property
    def spread(self) -> Array:
        """(s,) the root mean square distance of a take from its route's mean."""
        deviations = self.shapes - np.tensordot(self.route_means, self.shapes, 1)
        return np.asarray(np.sqrt(squared_norm(deviations).mean(axis=0)))

    @cached_property
    def duration(self) -> float:
        """The steps of a typical take."""
        return float(np.exp(np.log(self.intervals.sum(axis=1)).mean()))

    @cached_property
    def speed(self) -> float:
        """The root mean square length of a step. A motion that never moves has one too."""
        squares = squared_norm(np.diff(self.shapes, axis=1)) / self.intervals
        return max(float(np.sqrt(squares.sum() / self.intervals.sum())), 1 / self.duration)

    @cached_property
    def clock(self) -> Array:
        """(s,) the step at which a typical take passes each station."""
        return running_sum(self.intervals.mean(axis=0))

    @cached_property
    def transitions(self) -> sparse.csr_matrix:
        """(s, s) the chance of each station (a row), one step after each (a column).

        A step takes a hand one step along the typical take, give or take one.
        """
        clock = self.clock
        ends = np.searchsorted(clock, clock + 4, "right")
        before = np.repeat(np.arange(len(clock)), ends - np.arange(len(clock)))
        after = np.concatenate([np.arange(first, end) for first, end in enumerate(ends)])
        odds = np.exp(-((clock[after] - clock[before] - 1) ** 2) / 2) * np.gradient(clock)[after]
        return sparse.csr_matrix((odds / np.bincount(before, odds)[before], (after, before)))

    @cached_property
    def moving(self) -> Array:
        """(d,) whether each axis ever changes."""
        return np.asarray(np.ptp(self.shapes, axis=(0, 1)) > 1e-9)

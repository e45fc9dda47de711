"""Points as a sensor gives them, matched to the channels of a skill and passed through the gate."""

import warnings
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.live.outliers import Filtered, OutlierFilter, OutlierSettings


class Reading(NamedTuple):
    """`point` (d,) in `space` at `time`, in seconds, with its noise (t, t) if that is known."""

    time: float
    point: Array
    space: Space
    covariance: Array | None = None

    def matched_to(self, wanted: Space) -> "Reading":
        """The channels of `wanted`, which takes from the sensor a frame and kinds that it lacks."""
        space, columns, axes = _match(wanted, self.space)
        covariance = None if self.covariance is None or axes is None else self.covariance[axes]
        return Reading(self.time, self.point[columns], space, covariance)


class Stream:
    """What `wanted` leaves open is fixed by the first good points, so frames are never mixed."""

    def __init__(self, wanted: Space | None, settings: OutlierSettings) -> None:
        self.wanted = wanted
        self.latest: Reading | None = None
        self._settings = settings
        self._gate: OutlierFilter | None = None
        self._is_fixed = False

    def restart(self) -> None:
        """Let the next point begin a new stretch, whatever came before it."""
        self._gate = None

    def push(self, reading: Reading) -> Filtered:
        """Raises `EsgpError` for a malformed point, and warns of one that is rejected."""
        if self.wanted:
            reading = reading.matched_to(self.wanted)
        gate = self._gate
        if gate is None or self.latest is None or self.latest.space != reading.space:
            gate = OutlierFilter(reading.space, self._settings)
        verdict = gate.push(reading.time, reading.point, reading.covariance)
        if verdict.accepted or gate is not self._gate or not self._is_fixed:
            self.latest = reading
        self._gate = gate
        if verdict.accepted:
            self.wanted, self._is_fixed = reading.space, True
        for fault in verdict.rejected:
            warnings.warn(f"a point was rejected: {fault}", EsgpWarning, stacklevel=2)
        return verdict


@lru_cache(maxsize=16)
def _match(wanted: Space, given: Space) -> tuple[Space, Array, tuple[Array, ...] | None]:
    columns = wanted.take(np.arange(len(given.names)), given)
    sensed = [given.kinds[column] for column in columns]
    kinds = tuple(
        theirs if own == Kind.PLAIN and theirs != Kind.ORIENTATION else own
        for own, theirs in zip(wanted.kinds, sensed, strict=True)
    )
    space = Space(wanted.names, kinds, wanted.frame or given.frame)
    names = [given.names[column] for column in columns]
    axes = [given.tangent_names.index(name) for name in names if name in given.tangent_names]
    return space, columns, np.ix_(axes, axes) if len(axes) == len(space.tangent_names) else None

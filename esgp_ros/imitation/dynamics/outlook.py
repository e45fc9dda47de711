"""The exemplars, carried on from where the hand is: the prior mean and the motion's own part."""

from dataclasses import dataclass, replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.curves import at_phases, limited
from esgp_ros.imitation.dynamics.exemplars import Exemplars
from esgp_ros.imitation.dynamics.matching import Course
from esgp_ros.imitation.dynamics.watch import Watch

# A new motion's log duration varies by this beside the demonstrations', and more if it seems odd.
_DURATION_SPREAD, _ODDITY = 0.077, 0.256
# How much the pace wanders within a motion, and the share of one that says nothing about it.
_WANDER, _LEAD = 0.094, 0.07
# How far each exemplar's duration gives way to their mean.
_CONSENSUS = 0.3
# How much of the time that was lost by chance is made up, and by what factor at most.
_CATCH_UP, _MOST_CATCH_UP = 2.0, 2.0
_SLOWEST, _FASTEST = 0.15, 8.0
# The pace of the moment counts this much, and for this share of a motion.
_HASTE, _HASTE_LASTS = 1.12, 0.655
# An offset beyond so many spreads is not the motion's style, and is removed by the end.
_MOST_OFFSET = 3.0
# A rollout that would be late catches up by this power of time.
_HURRY = 6


@dataclass(frozen=True, eq=False)
class Outlook:
    """For each exemplar: its phase, the hand's offset from it, and the pace to come.

    A pace is in the exemplar's own steps for each real one. `haste` is what the pace of the moment
    adds for a while, and `doubt` the standard deviation of the log pace.
    """

    course: Course
    phases: Array
    progress: Array
    offsets: Array
    paces: Array
    haste: Array
    doubt: Array

    @classmethod
    def of(cls, watch: Watch) -> "Outlook":
        match = watch.match
        exemplars, phases, progress = match.course.exemplars, match.phases, match.progress
        rows = np.arange(len(exemplars))
        offsets = watch.hand.position - at_phases(match.course.paths, rows, phases[:, None])[:, 0]
        seen = offsets @ watch.lens
        offsets += limited(seen, _MOST_OFFSET * exemplars.variation.spread_at(progress)) - seen
        paces, doubt = _paces(watch)
        haste = _HASTE * (match.paces - paces)
        return cls(match.course, phases, progress, offsets, paces, haste, doubt)

    @property
    def exemplars(self) -> Exemplars:
        return self.course.exemplars

    def prior(self) -> "Outlook":
        """With nothing of the motion's own: each exemplar goes on as it did."""
        doubt = np.sqrt(self.exemplars.duration_variance + _DURATION_SPREAD**2 + _WANDER**2)
        ones = np.ones_like(self.paces)
        return replace(
            self, offsets=0 * self.offsets, paces=ones, haste=0 * ones, doubt=doubt * ones
        )

    @property
    def due(self) -> Array:
        """(k,) how many of its own steps each exemplar has left."""
        return np.asarray((1 - self.phases) * self.exemplars.lengths)

    def paths(self, rows: Array, deviates: Array, length: int) -> tuple[Array, Array]:
        """The positions (m, length + 1, d) and progress of exemplars `rows` (m,), from now on.

        Each one's log pace is off by `deviates` (m,) standard deviations. All of them arrive.
        """
        exemplars, steps = self.exemplars, np.arange(length + 1.0)
        clocks = np.outer(self.paces[rows], steps)
        lasts = _HASTE_LASTS * exemplars.duration
        clocks += np.outer(self.haste[rows], steps * np.exp(-steps / lasts))
        clocks = np.maximum.accumulate(np.maximum(clocks, 0), axis=1)
        clocks *= np.exp(self.doubt[rows] * deviates)[:, None]
        clocks += np.outer(
            np.maximum(self.due[rows] - clocks[:, -1], 0), (steps / length) ** _HURRY
        )

        phases = self.phases[rows, None] + clocks / exemplars.lengths[rows, None]
        progress = at_phases(exemplars.progress[..., None], rows, phases)[..., 0]
        return self._positions(rows, phases, progress), progress

    def abreast(self, rows: Array, shares: Array) -> Array:
        """(m, n, d) where exemplars `rows` (m,) are, with `shares` (n,) of what is left done."""
        now, tables = self.progress[rows, None], self.exemplars.progress[rows]
        progress, grid = now + (1 - now) * shares, np.linspace(0, 1, tables.shape[1])
        phases = [np.interp(*pair, grid) for pair in zip(progress, tables, strict=True)]
        return self._positions(rows, np.array(phases), progress)

    def _positions(self, rows: Array, phases: Array, progress: Array) -> Array:
        carried = self.exemplars.variation.carried(self.progress[rows], progress)
        paths = at_phases(self.course.paths, rows, phases)
        return np.asarray(paths + carried[..., None] * self.offsets[rows, None])


def _paces(watch: Watch) -> tuple[Array, Array]:
    """The pace to come and its doubt: a Gaussian update of the log duration by the time so far."""
    match, exemplars = watch.match, watch.match.course.exemplars
    done = np.maximum(match.phases - match.first_phases, 1e-6)
    lead = _LEAD * exemplars.duration
    lateness = np.log((match.elapsed + lead) / (done * exemplars.lengths + lead))
    unknown = exemplars.duration_variance + _DURATION_SPREAD**2 + _ODDITY * lateness**2
    gain = unknown / (unknown + _WANDER**2 * (1 - done) / done)
    expected = -_CONSENSUS * np.log(exemplars.durations / exemplars.duration)
    stretch = np.exp(gain * lateness + (1 - gain) * expected)
    # Time that was lost by chance is made up, as far as motions keep to their duration.
    lost = match.elapsed / stretch - done * exemplars.lengths
    left = (1 - match.phases) * exemplars.lengths + lead
    catch_up = np.clip(1 - _CATCH_UP * lost / left, 1 / _MOST_CATCH_UP, _MOST_CATCH_UP)
    paces = np.clip(1 / (stretch * catch_up), _SLOWEST, _FASTEST)
    return paces, np.sqrt((1 - gain) * unknown + _WANDER**2)

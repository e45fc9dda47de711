"""The generator's record of its runs: their identities, and what it reports of the latest."""

from collections.abc import Callable

from esgp_ros.arrays import Array
from esgp_ros.geometry.objects import Objects
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live import taught
from esgp_ros.live.metric import Metric
from esgp_ros.live.reports import NO_RUN, GeneratorReport, GeneratorState
from esgp_ros.live.stamped_motion import StampedMotion
from esgp_ros.live.timeline import Timeline


class RunRecord:
    """False while there is no run. `now` gives the ROS time in nanoseconds.

    Attributes:
        identity, head_start, refusals: as in a `GeneratorReport`.
    """

    def __init__(self, timeline: Timeline, now: Callable[[], int]) -> None:
        self.identity = self._last = NO_RUN
        self.head_start, self.refusals = 0.0, 0
        self._timeline, self._now = timeline, now
        self._start: Array | None = None
        self._region: dict[str, tuple[float, float]] = {}
        self._covered: Objects | None = None

    def __bool__(self) -> bool:
        return self.identity != NO_RUN

    def begin(self, first: StampedMotion | None) -> int:
        # Simulated time may stand still between two runs, or have been wound back.
        now = self._now()
        is_taken = 0 <= self._last - now < 1_000_000
        self.identity = self._last = self._last + 1 if is_taken else now
        self._start = first.points[0] if first else None
        self.head_start, self._region, self._covered = 0.0, {}, None
        return self.identity

    def end(self) -> None:
        self.identity = NO_RUN

    def cover(self, library: SkillLibrary, space: Space, objects: Objects) -> None:
        """Widen the run's region to that of these skills, with the objects there."""
        if objects is not self._covered:
            self._covered = objects
            for name, (low, high) in taught.region(library, space, objects).items():
                least, most = self._region.get(name, (low, high))
                self._region = {**self._region, name: (min(low, least), max(high, most))}

    def report(self, state: GeneratorState, output: StampedMotion | None) -> GeneratorReport:
        if output is None:
            return GeneratorReport(state, refusals=self.refusals)
        start = self._start if self and self._start is not None else output.points[0]
        return GeneratorReport(
            state=state,
            run=self.identity,
            stamp=self._timeline.stamp(output.time),
            parts=bool(output.markers) + bool(output.joints),
            is_familiar=output.is_familiar,
            has_orientation=bool(output.space.quaternions),
            position_spread=output.spreads[0],
            angle_spread=output.spreads[1],
            head_start=self.head_start,
            from_start=float(Metric(output.space, plain=False)(start, output.points[0])),
            region=self._region if self else {},
            refusals=self.refusals,
        )

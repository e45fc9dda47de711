"""The executor's record of one run: its trajectories, and its result."""

from collections.abc import Iterator
from contextlib import contextmanager

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.arm import Arm
from esgp_ros.execution.route import Route
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.stream import HORIZON
from esgp_ros.execution.trail import Trail
from esgp_ros.execution.traversal import Traversal
from esgp_ros.live.metric import Metric
from esgp_ros.live.reports import GeneratorReport, GeneratorState, Result, StampedTrajectory


class Run:
    """It begins with the generator's first `report` on it.

    Attributes:
        stamp: of the latest trajectory.
        is_live: whether it follows a person's forecasts, and not a plan.
        is_whole: whether the generator has no more to add.
        doubt: why the latest forecast cannot be followed, if it cannot.
        traversal: the arm's way through it, once that has been found.
    """

    def __init__(self, report: GeneratorReport, settings: ExecutorSettings) -> None:
        self.identity = report.run
        self.result, self.reason = Result.PENDING, ""
        self.stamp, self.doubt = 0, ""
        self.is_live = report.state is GeneratorState.FOLLOWING
        self.is_whole = self.awaits_approach = False
        self.route: Route | None = None
        self.traversal: Traversal | None = None
        self._head_start = settings.scale * report.head_start
        self._max_approach = settings.max_approach + self._head_start
        self._arm: Arm | None = None
        self._settings, self._missed = settings, 0.0

    @property
    def elapsed(self) -> float:
        return self.traversal.elapsed if self.traversal else 0.0

    @property
    def progress(self) -> float:
        if self.result is Result.SUCCEEDED:
            return 1.0
        return min(self.elapsed / self.route.end, 1.0) if self.route and self.elapsed else 0.0

    def outcome(self) -> str | None:
        """None while it is open. Raises if it has failed."""
        if self.result is Result.FAILED:
            raise EsgpError(self.reason)
        return None if self.result.is_open else "the motion has ended"

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A bad plan fails. A bad forecast is only a `doubt`, since the next may be good."""
        try:
            yield
        except EsgpError as error:
            if not self.is_live:
                raise
            self.doubt = str(error)
            if self.result is Result.PENDING:
                self.route = None

    def hear(self, report: GeneratorReport) -> None:
        if self._arm and report.run == self.identity:
            self._arm.hear(report)

    def take(self, parts: list[StampedTrajectory], arm: Arm, from_start: float) -> None:
        """Its first trajectory, for `arm`, or a later one. Raises if the arm must not take it."""
        if self.route is None or self._arm is None:
            self._arm, self.route = arm, arm.admit(parts, parts[0].stamp, self.is_live)
            self._missed = self._settings.scale * from_start
            return
        route = self.traversal.route if self.traversal else self.route
        later = self._arm.admit(parts, route.origin, self.is_live)
        spliced = route.spliced(later, self.elapsed - 2 * HORIZON)
        leap = float(Metric(route.space)(route.at(later.phases[:1])[0], later.points[0]))
        if leap > 2 * self._max_approach:
            raise EsgpError(f"the trajectory leaps by {leap:.2g} m")
        self.route = spliced
        if self.traversal:
            self.traversal.route = spliced

    def prepare(self, pose: Array, trail: Trail, may_approach: bool) -> None:
        """Find the arm's way from `pose`. Raises if there is none."""
        if self.route and self._arm:
            allowed = self._settings.max_approach, self._head_start
            way = Traversal(self._arm, self.route, self.is_live, pose, trail, *allowed)
            # A straight way to the middle of a motion would cut across what that went around.
            if way.gap > self._max_approach and self._missed > self._settings.max_approach:
                raise EsgpError(f"the arm has missed the motion's first {self._missed:.2g} m")
            self.traversal, self.result = way, Result.RUNNING
            self.awaits_approach = way.gap > self._max_approach and not may_approach
            advice = f"the start is {way.gap:.2g} m away; call ~/approach to go straight to it"
            self.reason = advice if self.awaits_approach else ""

"""What has come from the generator: trajectories, paired by stamp with the reports on them."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from esgp_ros.errors import EsgpError
from esgp_ros.execution.arm import Arm
from esgp_ros.execution.run import Run
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.live.reports import GeneratorReport, GeneratorState, StampedTrajectory

_KEPT = 16
_ACTIVE = (GeneratorState.FOLLOWING, GeneratorState.PLAYING, GeneratorState.FINISHED)


class Unreadable(NamedTuple):
    """Stands for a trajectory whose message was malformed."""

    stamp: int
    reason: str


class Inbox:
    def __init__(self, settings: ExecutorSettings, steady_clock: Callable[[], float]) -> None:
        self._settings, self._steady_clock = settings, steady_clock
        self._trajectories: deque[StampedTrajectory | Unreadable] = deque(maxlen=_KEPT)
        self._report = GeneratorReport(GeneratorState.NO_SKILL)
        self._heard_at = self._up_to_date_at = -math.inf

    def add(self, trajectory: StampedTrajectory | Unreadable) -> None:
        self._trajectories.append(trajectory)

    def is_refusal(self, report: GeneratorReport) -> bool:
        """Whether the generator has refused a run since its last report, or must refuse any."""
        return report.refusals != self._report.refusals or report.state is GeneratorState.NO_SKILL

    def hear(self, report: GeneratorReport) -> None:
        self._heard_at = self._steady_clock()
        if report.run != self._report.run:
            self._up_to_date_at = self._heard_at
        self._report = report

    def deliver(self, run: Run, arm: Callable[[GeneratorReport], Arm], now: int) -> None:
        """Give `run` its latest trajectory, if that is new. Raises if it is a bad plan."""
        report = self._report
        if report.run != run.identity:
            return
        arrived = [one for one in self._trajectories if one.stamp == report.stamp]
        parts = {one.space: one for one in arrived if isinstance(one, StampedTrajectory)}
        flaws = [one.reason for one in arrived if isinstance(one, Unreadable)]
        if report.stamp != run.stamp and (flaws or len(parts) >= report.parts):
            run.stamp, run.doubt = report.stamp, ""
            with run.attempt():
                if flaws:
                    raise EsgpError(flaws[0])
                self._check(report, run.is_live, now)
                run.take(list(parts.values()), arm(report), report.from_start)
        if report.stamp == run.stamp:
            self._up_to_date_at = self._heard_at

    def fault(self, run: Run) -> str:
        """Why the arm must not go on with `run` for now, or "" if it may."""
        report, oldest = self._report, self._steady_clock() - self._settings.timeout
        if self._heard_at < oldest:
            return "the generator has fallen silent"
        if run.doubt or report.run != run.identity:
            return run.doubt
        if report.state not in _ACTIVE:
            return report.reason or f"the generator is {str(report.state).replace('_', ' ')}"
        # A long path can be lost on a network that still carries the short report.
        if self._up_to_date_at < oldest and run.route:
            return "the trajectory is stale: the generator's newer ones do not arrive"
        return ""

    def _check(self, report: GeneratorReport, is_live: bool, now: int) -> None:
        settings, age = self._settings, (now - report.stamp) / 1e9
        if not report.is_familiar:
            raise EsgpError("the motion is unfamiliar")
        if is_live and abs(age) > settings.max_age:
            raise EsgpError(
                f"the forecast is stale: its stamp is {age:.3g} s old; "
                "is the generator short of processor time, or on another clock?"
            )
        for spread, limit, unit in (
            (report.position_spread, settings.max_position_spread, "m"),
            (report.angle_spread, settings.max_angle_spread, "rad"),
        ):
            if not 0 <= spread <= limit:
                raise EsgpError(f"the motion is too uncertain: {spread:.3g} {unit}, over {limit:g}")

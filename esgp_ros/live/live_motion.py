"""One motion as the generator sees it: its session, its steering and its playback."""

from collections.abc import Sequence

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.forecast import Forecast, Status
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.follower_settings import Wishes
from esgp_ros.live.metric import Metric
from esgp_ros.live.outliers import Observation
from esgp_ros.live.playback import Plan, Playback


class LiveMotion:
    """Once `is_committed`, it takes no more points, and steering bends what is being played."""

    def __init__(
        self, library: SkillLibrary, space: Space, warm_up: int, wishes: Wishes, goal: Array | None
    ) -> None:
        if wishes.skill and wishes.skill not in library:
            known = ", ".join(map(repr, library))
            raise EsgpError(f"there is no skill {wishes.skill!r}; choose one of {known}")
        if wishes.skill:
            library = SkillLibrary({wishes.skill: library[wishes.skill]})
        self.session = library.session(warm_up)
        self.is_committed = False
        self._space = space
        self._wishes = wishes
        self._step = 1 / library.rate
        self._began: float | None = None
        self._playback: Playback | None = None
        self._held: list[Observation] = []
        self.steer(wishes, goal)

    @property
    def plan(self) -> Plan | None:
        return self._playback.plan if self._playback else None

    @property
    def is_familiar(self) -> bool:
        return self.plan is not None and self.plan.forecast.status == Status.OK

    def hold(self, observations: Sequence[Observation]) -> None:
        """Keep these for the next `observe`, which then makes one forecast for them all."""
        self._held += observations

    def observe(self, observations: Sequence[Observation] = ()) -> None:
        waiting, self._held = [*self._held, *observations], []
        if waiting:
            self._adopt(self.session.observe_all(waiting))

    def steer(self, wishes: Wishes, goal: Array | None) -> None:
        self.observe()
        via = self._still_ahead(wishes)
        forecast = self.session.steer(goal, via, wishes.speed, wishes.horizon or None)
        if forecast and self._playback and self.is_committed:
            self._playback.change_course(forecast, keep_clock=wishes.speed == self._wishes.speed)
        else:
            self._adopt(forecast)
        self._wishes = wishes

    def advance(self) -> int | None:
        """The step of `plan` that is due now, or None past its end."""
        return self._playback.advance() if self._playback else None

    def _still_ahead(self, wishes: Wishes) -> list[tuple[float, Array]]:
        """The via-points, timed from the session's last point and not from the first forecast."""
        via = wishes.via_points(self._space)
        if self._playback is None or self._began is None:
            return via
        seen = self.session.time - self._began
        passed = self._playback.now - self._began if self.is_committed else seen
        old = {(time, *point) for time, point in self._wishes.via_points(self._space)}
        for time, point in via:
            if time < passed + self._step / 2 and (time, *point) not in old:
                raise EsgpError(f"a via-point at {time:g} s has passed: it is now {passed:.2f} s")
        ahead = [(time - seen, point) for time, point in via if time - seen > self._step / 2]
        return [(max(time, self._step), point) for time, point in ahead]

    def _adopt(self, forecast: Forecast | None) -> None:
        if forecast and self._began is None:
            self._began = self.session.time
        if forecast and (self.plan is None or forecast is not self.plan.forecast):
            self._playback = Playback(Plan(self.session.time, forecast, self._space))


def is_at_an_end(point: Array, library: SkillLibrary, margin: float) -> bool:
    """Whether `point` is nearer, by `margin`, to where demonstrations end than to any start."""
    if any(skill.settings.rhythmic for skill in library.values()):
        return False
    space = library.space
    tips = [
        space.take(shown.points[[0, -1]], shown.space)
        for skill in library.values()
        for shown in skill.demonstrations
    ]
    to_start, to_end = Metric(space)(np.array(tips), point).min(axis=0)
    return bool(to_end + margin < to_start)

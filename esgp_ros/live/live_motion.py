"""One motion of the hand as the generator sees it: its session, its steering and its forecast."""

from collections.abc import Sequence

from esgp_ros.arrays import Array
from esgp_ros.geometry.objects import Objects
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.forecast import Forecast
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.plan import Plan
from esgp_ros.live.metric import Metric
from esgp_ros.live.outliers import Observation
from esgp_ros.live.request import Request
from esgp_ros.live.scene import Scene
from esgp_ros.live.stamped_motion import StampedMotion

# A tracker that leaps to something else covers more than this share of its way in one step.
_LEAP = 0.6


class LiveMotion:
    """It is forecast from each point that it is given.

    Attributes:
        library: the skills that it may be.
        objects: the places that it is for.
        travel: metres from where the hand began, or last rested or was unfamiliar.
        is_waiting: whether a partner has stopped on a familiar way. No take need have done so.
    """

    def __init__(
        self, library: SkillLibrary, objects: Objects, space: Space, warm_up: int, request: Request
    ) -> None:
        self.library, self.objects = library, objects
        self.session = library.session(warm_up, objects=objects)
        self.forecast: StampedMotion | None = None
        self.travel, self.is_waiting = 0.0, False
        self.space, self._request = space, request
        # A gripper that closes is no motion of the hand.
        self._distance = Metric(space, plain=set(space.kinds) == {Kind.PLAIN})
        self._began: float | None = None
        self._held: list[Observation] = []
        self._origin: Array | None = None
        self._last: Array | None = None
        self._longest_step = 0.0
        self._has_goal = False
        self.steer(request)

    @property
    def is_familiar(self) -> bool:
        return self.forecast is not None and (self.forecast.is_familiar or self.is_waiting)

    @property
    def point(self) -> Array:
        """The latest. There must have been one."""
        assert self._last is not None
        return self._last

    @property
    def seen(self) -> float:
        """Seconds since the first forecast."""
        return 0.0 if self._began is None else self.session.time - self._began

    def has_set_off(self, min_travel: float) -> bool:
        """Whether the hand has gone that far, and step by step."""
        return self.travel > min_travel and self._longest_step < _LEAP * self.travel

    def restart_travel(self) -> None:
        self._origin, self.travel, self._longest_step = self._last, 0.0, 0.0

    def hold(self, observations: Sequence[Observation]) -> None:
        """Keep these for the next `observe`, which then makes one forecast for them all."""
        self._held += observations
        for _, point, _ in observations:
            if self._origin is None or self._last is None:
                self._origin = self._last = point
            step = float(self._distance(point, self._last))
            self._longest_step, self._last = max(self._longest_step, step), point
            self.travel = float(self._distance(point, self._origin))

    def observe(self, observations: Sequence[Observation] = ()) -> None:
        self.hold(observations)
        waiting, self._held = self._held, []
        if waiting:
            self._adopt(self.session.observe_all(waiting))
            if self._request.has_goal_for(self.session.skill_name) != self._has_goal:
                self.steer(self._request)

    def steer(self, request: Request) -> None:
        """Raises, and changes nothing, if `request` cannot be met."""
        if self._held:
            self.observe()
        if self.forecast:
            request.check_via(self._request, self.space, self.seen)
        skill = self.session.skill_name
        options = request.options(self.library, skill, self.space, self.seen)
        self._adopt(self.session.steer(**options))
        self._request, self._has_goal = request, request.has_goal_for(skill)

    def heed(self, scene: Scene) -> None:
        """Follow the objects that the hand has yet to reach. Raises if one cannot be followed."""
        session, before = self.session, self.session.objects
        session.update_objects({**scene.moved(self.objects), **scene.given_anew(self.objects)})
        if session.objects is not before:
            self.objects = session.objects
            self.steer(self._request)

    def plan(self, request: Request, objects: Objects) -> Plan:
        """The rest of this motion, for a robot to make."""
        if objects is not self.objects:
            self.session.update_objects(objects)
            self.objects = objects
            self.steer(self._request)
        if request is not self._request:
            self.steer(request)
        return self.session.plan()

    def _adopt(self, forecast: Forecast | None) -> None:
        if forecast and self._began is None:
            self._began = self.session.time
        if forecast and (self.forecast is None or forecast is not self.forecast.motion):
            self.forecast = StampedMotion(self.session.time, forecast, self.space)

"""Tells one motion of a hand from the next, in an endless stream of points, and forecasts each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from enum import Enum, auto

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live import taught
from esgp_ros.live.follower_settings import FollowSettings
from esgp_ros.live.live_motion import LiveMotion
from esgp_ros.live.outliers import Observation, Reason
from esgp_ros.live.reports import GeneratorState
from esgp_ros.live.request import Request
from esgp_ros.live.rest import RestDetector
from esgp_ros.live.scene import Scene
from esgp_ros.live.stream import Reading, Stream


class Awaited(Enum):
    """What the next motion waits for."""

    NOTHING = auto()
    PLAYBACK = auto()
    REST = auto()
    MOVEMENT = auto()
    RETURN = auto()


class Observer:
    """Give it each point.

    Attributes:
        motion: the one under way while nothing is `awaited`, and else the last, if it finished.
        is_catching_up: whether to put off all but a motion's first forecast.
        reason: why there is no motion, if objects or obstacles are the cause.
    """

    def __init__(
        self, library: SkillLibrary, settings: FollowSettings, request: Request, scene: Scene
    ) -> None:
        self.library, self.reason = library, ""
        self.next_library: SkillLibrary | None = None
        self.request = request
        self.motion: LiveMotion | None = None
        self.awaited = Awaited.NOTHING
        self.is_catching_up = False
        self._settings, self._scene = settings, scene
        self._stream = Stream(library.observed_space, settings)
        self._rest: RestDetector | None = None
        self._moved_at = 0.0
        self.clear()

    @property
    def space(self) -> Space:
        """The skills' observed space, with the input's frame if they have none."""
        return self._stream.wanted or self.library.observed_space

    @property
    def latest(self) -> Reading | None:
        return self._stream.latest

    @property
    def has_set_off(self) -> bool:
        """Whether a familiar motion is under way, and the hand has really begun to move."""
        motion, rest = self.motion, self._rest
        if not (motion and rest and self.awaited is Awaited.NOTHING and motion.is_familiar):
            return False
        # A forecast that was put off may yet find the motion unfamiliar.
        is_judged = not self._puts_off_forecasts
        return is_judged and rest.has_moved and motion.has_set_off(self._settings.min_travel)

    @property
    def _puts_off_forecasts(self) -> bool:
        return self.is_catching_up and self._settings.mode != "complete"

    @property
    def is_between_motions(self) -> bool:
        rest = self._rest
        if self.awaited is Awaited.NOTHING:
            return self.motion is None or bool(rest and rest.is_at_rest and not rest.has_moved)
        return self.awaited is not Awaited.PLAYBACK

    def state(self, silence: float) -> GeneratorState:
        """After so many seconds with no point."""
        motion = self.motion
        if motion is None:
            return GeneratorState.IDLE
        if self.awaited is not Awaited.NOTHING:
            return GeneratorState.FINISHED
        if motion.forecast and not motion.is_familiar:
            return GeneratorState.UNFAMILIAR
        if silence > self._settings.stale_after:
            return GeneratorState.FINISHED if motion.session.finished else GeneratorState.STALE
        if motion.forecast and self._settings.mode != "complete":
            return GeneratorState.FOLLOWING
        return GeneratorState.WARMING_UP

    def observe(self, reading: Reading) -> tuple[bool, Reason | None]:
        """Whether a point was accepted, and why the stream broke, if it did.

        Raises `EsgpError` for a malformed point, and warns of one that is rejected.
        """
        stream = self._stream
        filtered = stream.push(reading)
        if filtered.broken:
            self._rest = None
            if self.awaited is not Awaited.PLAYBACK or filtered.broken == Reason.REWIND:
                self.clear()
        for observation in filtered.accepted if stream is self._stream else ():
            self._accept(observation)
        return bool(filtered.accepted), filtered.broken

    @contextmanager
    def catching_up(self) -> Iterator[None]:
        """The points that are observed inside share one forecast, after a motion's first."""
        self.is_catching_up = True
        try:
            yield
        finally:
            self.is_catching_up = False
            if self.motion:
                self.motion.observe()

    def offer(self, library: SkillLibrary, is_finished: bool) -> None:
        """Use these skills from the next motion on, or now if there is none under way."""
        self.next_library = library
        if self.awaited is not Awaited.NOTHING and self.is_between_motions:
            self.swap_library()
        elif self.is_between_motions or is_finished:
            self.clear()

    def steer(self, request: Request) -> None:
        """Raises, and changes nothing, if the motion under way cannot meet it."""
        if self.motion and self.awaited is Awaited.NOTHING:
            self.motion.steer(request)
        self.request = request

    def claim_goal(self, skill: str) -> None:
        """A goal that was for no skill in particular is now for this one."""
        if self.request.goal is not None and not self.request.goal_skill:
            self.request = replace(self.request, goal_skill=skill)

    def heed_scene(self) -> None:
        """Keep the motion up with the objects. It ends if they no longer allow it."""
        motion = self.motion
        if not (motion and self.awaited is Awaited.NOTHING and self.library.objects):
            return
        try:
            # Until the hand sets off, objects may come and go.
            if self.is_between_motions and self._usable_skills() != list(motion.library):
                self.motion = None
            else:
                motion.heed(self._scene)
        except EsgpError as error:
            self.abandon(str(error))

    def abandon(self, reason: str) -> None:
        """Give up the motion. If the hand has set off, the next waits until it has rested."""
        if not self.is_between_motions:
            self.awaited = Awaited.REST
        self.motion, self.reason = None, reason

    def restart(self) -> None:
        """The next point begins a new motion."""
        self._rest = None
        self._stream.restart()
        self._stream.wanted = self.library.observed_space
        self.clear()

    def clear(self) -> None:
        self.motion = None
        self.awaited = Awaited.MOVEMENT if self._settings.wait_for_motion else Awaited.NOTHING
        self.swap_library()

    def swap_library(self) -> None:
        if self.next_library is None:
            return
        if self.next_library.observed_space != self.library.observed_space:
            self._stream, self._rest = (
                Stream(self.next_library.observed_space, self._settings),
                None,
            )
            self.request = Request(self.request.settings)
        self.library, self.next_library = self.next_library, None

    def _accept(self, observation: Observation) -> None:
        rest = self._rest = self._rest or RestDetector(self.space, self._settings)
        rest.push(observation.time, observation.point)
        if self.awaited in (Awaited.REST, Awaited.RETURN) and rest.is_at_rest:
            rest.settle()
            if self.awaited is Awaited.RETURN and self._settings.mode != "complete":
                self.clear()
            else:
                self.awaited = Awaited.MOVEMENT
        elif self.awaited is Awaited.MOVEMENT and rest.has_moved:
            self._set_off(rest.since_onset())
        elif self.awaited is Awaited.NOTHING and (motion := self._follow([observation])):
            # A hand that is only on its way to a start has not begun the skill.
            is_idle = rest.is_at_rest and not motion.has_set_off(self._settings.min_travel)
            if is_idle or (motion.forecast and not motion.is_familiar):
                motion.restart_travel()
            if rest.has_moved and rest.is_at_rest:
                self._on_rest(motion, rest)
            elif rest.is_at_rest and self._settings.mode == "on_request":
                # A robot stands still for most of the day, and its forecast would not change.
                self.motion, self.awaited = None, Awaited.MOVEMENT
            else:
                self._moved_at = observation.time

    def _set_off(self, onset: Sequence[Observation]) -> None:
        """A motion that leaves from the skills' end is the way back."""
        objects = self.motion.objects if self.motion else {}
        to_start, to_end = taught.distances_to_ends(onset[0].point, self.library, objects)
        if to_end + self._settings.min_travel < to_start:
            self.awaited = Awaited.RETURN
        else:
            self.motion, self.awaited = None, Awaited.NOTHING
            self._follow(onset)

    def _follow(self, observations: Sequence[Observation]) -> LiveMotion | None:
        motion = self.motion = self.motion or self._new_motion()
        if motion is None:
            return None
        if self._puts_off_forecasts and motion.forecast:
            motion.hold(observations)
        else:
            motion.observe(observations)
        return motion

    def _new_motion(self) -> LiveMotion | None:
        chosen = taught.narrowed(self.library, self.request.settings.skill)
        try:
            (usable, objects), self.reason = self._scene.usable(chosen), ""
        except EsgpError as error:
            self.reason = str(error)
            return None
        return LiveMotion(usable, objects, self.space, self._settings.warm_up, self.request)

    def _usable_skills(self) -> list[str]:
        chosen = taught.narrowed(self.library, self.request.settings.skill)
        return list(self._scene.usable(chosen)[0])

    def _on_rest(self, motion: LiveMotion, rest: RestDetector) -> None:
        """A rest is the end, or a pause, or the start of the next motion after the way back."""
        motion.observe()
        pause = rest.time - self._moved_at + self._settings.rest_time
        if motion.is_familiar and motion.session.finished:
            rest.settle()
            self.awaited = Awaited.MOVEMENT
            self.swap_library()
        elif not motion.is_familiar or pause >= self._settings.max_pause or self._withdrew(motion):
            rest.settle()
            self.clear()

    def _withdrew(self, motion: LiveMotion) -> bool:
        """Whether a partner is back at a start. A wait there would swallow their next offer."""
        library, space = motion.library, motion.library.observed_space
        if space == library.space:
            return False
        near = self._settings.min_travel + taught.start_scatter(library, space)
        to_start, _ = taught.distances_to_ends(motion.point, library, motion.objects)
        return to_start < near and not taught.comes_back(library, space, near)

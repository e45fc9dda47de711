"""The generator's state machine: one motion after another, from an endless stream of points."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.follower_settings import FollowSettings, Wishes
from esgp_ros.live.live_motion import LiveMotion, is_at_an_end
from esgp_ros.live.outliers import Observation, Reason
from esgp_ros.live.playback import Plan
from esgp_ros.live.rest import RestDetector
from esgp_ros.live.stream import Reading, Stream


class State(str, Enum):
    IDLE = "idle"
    WARMING_UP = "warming_up"
    FOLLOWING = "following"
    PLAYING = "playing"
    UNFAMILIAR = "unfamiliar"
    STALE = "stale"
    FINISHED = "finished"

    def __str__(self) -> str:
        return self.value


class _Wait(Enum):
    """What the next motion waits for."""

    NOTHING = 0
    REST = 1
    MOVEMENT = 2
    RETURN = 3


class Follower:
    """Give it each point, and call `tick` at the skills' rate. `plan` is the latest forecast.

    `clock` is the steady clock, in seconds, by which silence is measured.
    """

    def __init__(
        self,
        library: SkillLibrary,
        settings: FollowSettings,
        wishes: Wishes,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.library = library
        self.next_library: SkillLibrary | None = None
        self.goal: Array | None = None
        self.motion: LiveMotion | None = None
        self._settings = settings
        self._wishes = wishes
        self._clock = clock
        self._heard_at = clock()
        self._stream = Stream(library.space, settings)
        self._rest: RestDetector | None = None
        self._moved_at = 0.0
        self.is_catching_up = False
        self._wait = _Wait.NOTHING
        self._clear()

    @property
    def space(self) -> Space:
        """The skills' space, with the input's frame if they have none."""
        return self._stream.wanted or self.library.space

    @property
    def plan(self) -> Plan | None:
        return self.motion.plan if self.motion else None

    @property
    def state(self) -> State:
        motion = self.motion
        if motion is None:
            return State.IDLE
        if self._wait != _Wait.NOTHING:
            return State.FINISHED
        if motion.is_committed:
            return State.PLAYING
        if motion.plan and not motion.is_familiar:
            return State.UNFAMILIAR
        if self._clock() - self._heard_at > self._settings.stale_after:
            return State.FINISHED if motion.session.finished else State.STALE
        return State.FOLLOWING if motion.plan else State.WARMING_UP

    def reset(self) -> None:
        """Forget the motion and the goal. The next point begins a new motion."""
        self.goal = self._rest = None
        self._stream.restart()
        self._stream.wanted = self.library.space
        self._clear()

    def offer(self, library: SkillLibrary) -> None:
        """Use these skills from the next motion on, or now if there is none under way."""
        self.next_library = library
        rest, state = self._rest, self.state
        resting = rest and not rest.has_moved and rest.is_at_rest
        if self.motion is None or self._wait != _Wait.NOTHING:
            self._swap()
        elif state == State.FINISHED or (resting and state != State.PLAYING):
            self._clear()

    def steer(self, wishes: Wishes, goal: Array | None) -> None:
        """Raises `EsgpError`, and changes nothing, if they cannot be met."""
        LiveMotion(self.library, self.space, self._settings.warm_up, wishes, goal)
        if self.motion and self._wait == _Wait.NOTHING:
            self.motion.steer(wishes, goal)
        self._wishes, self.goal = wishes, goal

    def observe(self, reading: Reading) -> None:
        """Raises `EsgpError` for a malformed point, and warns of one that is rejected."""
        stream = self._stream
        verdict = stream.push(reading)
        if verdict.broken:
            self._rest = None
            # A motion that is being played needs no input, so only a rewound recording ends it.
            if self.state != State.PLAYING or verdict.broken == Reason.REWIND:
                self._clear()
        for observation in verdict.accepted if stream is self._stream else ():
            self._heard_at = self._clock()
            self._accept(observation)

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

    def run(self, now: float) -> LiveMotion:
        """Play a skill from the latest point, as if the hand had rested there until `now`."""
        if self.state == State.PLAYING:
            raise EsgpError("a motion is being played; wait for its end, or reset")
        self._clear()
        latest = self._stream.latest
        if latest is None:
            raise EsgpError("no point has been observed yet, so there is nowhere to start from")
        warm_up, rate = self._settings.warm_up, self.library.rate
        motion = LiveMotion(self.library, latest.space, warm_up, self._wishes, self.goal)
        times = now - np.arange(warm_up)[::-1] / rate
        motion.observe([Observation(moment, latest.point) for moment in times.tolist()])
        if not motion.is_familiar:
            raise EsgpError(f"no skill starts near {np.round(latest.point, 3).tolist()}")
        motion.is_committed = True
        self.motion, self._wait = motion, _Wait.NOTHING
        return motion

    def tick(self) -> int | None:
        """The step of `plan` to send as a setpoint now, if any."""
        if self.motion is None or self.state not in (State.FOLLOWING, State.PLAYING):
            # Points that are meant for skills of another space could never end the old motion.
            if self.next_library and self.next_library.space != self.library.space:
                self._clear()
            return None
        step = self.motion.advance()
        if step is None and self.motion.is_committed:
            self._wait = _Wait.REST
            self._swap()
        return step

    def _accept(self, observation: Observation) -> None:
        rest = self._rest = self._rest or RestDetector(self.space, self._settings)
        rest.push(observation.time, observation.point)
        if self._wait in (_Wait.REST, _Wait.RETURN):
            if rest.is_at_rest:
                rest.settle()
                self._await_next()
        elif self._wait == _Wait.MOVEMENT:
            if rest.has_moved:
                self._set_off(rest.since_onset())
        elif self.state != State.PLAYING:
            motion = self._follow([observation])
            if not rest.has_moved or not rest.is_at_rest:
                self._moved_at = observation.time
            elif not motion.is_committed:
                self._on_rest(motion, rest)

    def _await_next(self) -> None:
        if self._wait == _Wait.RETURN and self._settings.mode == "follow":
            self._clear()
        else:
            self._wait = _Wait.MOVEMENT

    def _set_off(self, onset: Sequence[Observation]) -> None:
        """After a finished motion, one that leaves from the skills' end is the way back."""
        if self.motion and is_at_an_end(onset[0].point, self.library, self._settings.min_travel):
            self._wait = _Wait.RETURN
        else:
            self.motion, self._wait = None, _Wait.NOTHING
            self._follow(onset)

    def _follow(self, observations: Sequence[Observation]) -> LiveMotion:
        motion = self.motion = self.motion or LiveMotion(
            self.library, self.space, self._settings.warm_up, self._wishes, self.goal
        )
        if self.is_catching_up and motion.plan and self._settings.mode == "follow":
            motion.hold(observations)
        else:
            motion.observe(observations)
        motion.is_committed = self._settings.mode == "complete" and motion.is_familiar
        return motion

    def _on_rest(self, motion: LiveMotion, rest: RestDetector) -> None:
        """A rest is the end, or a pause, or the start of the next motion after the way back."""
        motion.observe()
        pause = rest.time - self._moved_at + self._settings.rest_time
        if motion.is_familiar and motion.session.finished:
            rest.settle()
            self._wait = _Wait.MOVEMENT
            self._swap()
        elif not motion.is_familiar or pause >= self._settings.max_pause:
            rest.settle()
            self._clear()

    def _clear(self) -> None:
        self.motion = None
        self._wait = _Wait.MOVEMENT if self._settings.wait_for_motion else _Wait.NOTHING
        self._swap()

    def _swap(self) -> None:
        if self.next_library is None:
            return
        if self.next_library.space != self.library.space:
            self._stream = Stream(self.next_library.space, self._settings)
            self.goal = self._rest = None
        self.library, self.next_library = self.next_library, None

"""The stream of commands to a joint trajectory controller.

Each command is a short piece of the path, and ends at rest on it, so the arm stops if no more
come. The controller sets its time anew with every message, which would cancel a speed slider and
turn any lag into a jump. So a command is replaced in mid-motion only while the arm is seen to keep
to the clock, by one that repeats the same motion for as long as it could take to arrive. Otherwise
the piece runs out, and the next one starts from rest, whenever it arrives.

An arm sags, so its readings do not give the controller's setpoint. That is known only while the arm
stays where the last command left it. A start from anywhere else has no point at time zero, and
leaves the controller the time to blend in from its own state.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.command import ON_ARRIVAL, Command
from esgp_ros.execution.joint_path import JointPath, JointSamples
from esgp_ros.execution.piece import Piece
from esgp_ros.execution.schedule import Schedule
from esgp_ros.execution.settings import ExecutorSettings

# Seconds of motion in a command before it brakes, and at most in one for a slowed controller.
HORIZON, _SLOWED_HORIZON = 1.0, 4.0
# Seconds between replacements: at least, and while the path stays the same. The readings in
# between show whether the controller has been slowed.
_INTERVAL, _CALM_INTERVAL = 0.25, 0.5
# Seconds with no reading after which the link may have lost a command too.
_GAP = 0.2
# The first command moves the arm by this many radians, and shows how late the controller is.
_PROBE = 0.015
# An arm is still if it has moved by at most this many radians in this many seconds.
_STILL, _STILL_SECONDS = 0.002, 0.25
# An arm rests at most this many radians from its setpoint.
_SAG = 0.02


class Junction(NamedTuple):
    """The last sample that is sure to be played, if a command is sent at `time`."""

    time: float
    number: int
    phase: float
    pace: float
    pose: Array


class CommandStream:
    """`clock` and every `stamp` give a ROS time in nanoseconds.

    The clock is read as each command is made, since solving its path may have taken long.

    Attributes:
        pose: where the last command ends, unless the setpoint may be elsewhere by now.
        phase: the arm's place on the path: as seen while it moves, and else where it came to rest.
    """

    def __init__(self, chain: Chain, settings: ExecutorSettings, clock: Callable[[], int]) -> None:
        self.pose: Array | None = None
        self.phase = 0.0
        self._chain, self._names, self._settings, self._clock = chain, chain.names, settings, clock
        self._idle_pose: Array | None = None
        # Of the readings from the setpoint, when the piece began.
        self._sag: Array | float = 0.0
        self._only_blends = False
        self._period = 1 / settings.rate
        self._piece: Piece | None = None
        self._seen_at, self._is_fresh = 0, False
        self._recent: deque[Array] = deque(maxlen=1 + math.ceil(_STILL_SECONDS * settings.rate))
        self.forget_link()

    def forget_link(self) -> None:
        """Assume nothing of the controller, until it has been seen to answer."""
        self._lag: float | None = None
        self._horizon: float | None = None
        self._was_late = False

    def abandon(self) -> None:
        self._piece = self.pose = None

    @property
    def is_at_rest(self) -> bool:
        return self._piece is None

    @property
    def can_start(self) -> bool:
        """Whether the arm is seen to stand still. An earlier command may be running out."""
        if not (self.is_at_rest and self._is_fresh):
            return False
        recent = np.array(self._recent)
        if self.pose is not None and np.abs(recent[-2:] - self.pose).max() <= _STILL / 4:
            return True
        return self._is_still

    @property
    def stalled_for(self) -> float:
        """Seconds for which the arm has made no progress that it should have made."""
        piece = self._piece
        if piece is None or piece.progress.least_lag <= self._settings.max_latency:
            return 0.0
        return piece.progress.time - piece.progress.advanced_at

    def rest_pose(self, measured: Callable[[Array | None], Array]) -> Array:
        """Where the next motion starts. `measured` gives the joints, in the turn nearest a pose."""
        if self.is_at_rest and self.pose is not None:
            has_only_sagged = np.abs(measured(self.pose) - self.pose).max() < _SAG
            self.pose = self.pose if has_only_sagged else None
        return measured(None) if self.pose is None else self.pose

    def note_idle(self) -> None:
        """Nothing is asked of the arm. If it moves all the same, its setpoint may have too."""
        if not (self.is_at_rest and self._recent):
            return
        pose, self._only_blends = self._recent[-1], False
        if self._idle_pose is None:
            self._idle_pose = pose if self._is_still else None
        elif np.abs(pose - self._idle_pose).max() > _STILL:
            self.pose = None

    def observe(self, stamp: int, pose: Array) -> None:
        """Raises if the arm has left its command, or answers too late to be stopped safely."""
        piece, gap, self._seen_at = self._piece, (stamp - self._seen_at) / 1e9, stamp
        # With no new reading the link may be down, so nothing new is sent.
        self._is_fresh = gap > 0
        if self._is_fresh:
            self._recent.append(pose)
        if piece is None or (time := piece.seconds(stamp)) <= piece.progress.time:
            return
        progress = piece.progress
        piece.has_gap |= gap > (self._period / 2 if piece.is_braking else _GAP) + self._period
        progress.observe(piece.schedule, time, pose - self._sag)
        if progress.error.max() > self._settings.max_tracking_error:
            name = self._names[progress.error.argmax()]
            raise TrackingError(f"{name} is {progress.error.max():.3g} from its command")
        if not piece.is_braking:
            played = min(max(time - min(progress.lag, time), progress.earliest), progress.latest)
            self.phase = max(self.phase, piece.schedule.phase(played))
        if piece.has_ended():
            self._piece = None
            self._conclude(piece)

    def start(self, path: JointPath, phase: float, until: float) -> Command:
        """Set off from rest at `phase`, for `until` at the furthest."""
        if self._lag is None and self._horizon is None:
            until = min(until, path.phase_after(phase, _PROBE))
        is_stamped, is_known = self._lag is not None, self.pose is not None
        # On an untimed controller a blend would pass for progress, so it gets a piece of its own.
        # Never two in a row: an arm that sags too far would sink with each, and get nowhere.
        self._only_blends = not (is_known or is_stamped or self._only_blends)
        first = math.ceil(self._lead / self._period) if is_stamped else 0
        if self._only_blends or (is_stamped and not is_known):
            first += math.ceil(self._blending_seconds(path.at(phase)) / self._period)
        waiting = first + 2
        if self._only_blends:
            until, waiting = phase, first + math.ceil(self._settings.max_jitter / self._period)
        rest = JointSamples(np.full(waiting, phase), np.zeros(waiting), path.at([phase] * waiting))
        onward = path.timed(phase, 0.0, until, self._horizon or HORIZON)
        schedule = Schedule(rest, self._period).continued(0.0, waiting - 1, onward)
        blended_at = 0.0 if is_known else max(first, 1) * self._period
        self._piece = Piece(self._clock(), path, schedule, is_stamped, blended_at)
        self._sag = 0.0 if self.pose is None else self._recent[-1] - self.pose
        self.phase, self.pose, self._idle_pose = phase, onward.poses[-1], None
        return self._command(self._piece)

    def junction(self) -> Junction | None:
        """Where the motion can be changed, if a new command is due and it is safe to send one."""
        piece, now = self._piece, self._clock()
        if piece is None or piece.is_braking or not self._is_on_time(piece, now):
            return None
        progress, time = piece.progress, piece.seconds(now)
        if time - piece.sent_at < _INTERVAL - self._period / 2 or not self._is_fresh:
            return None
        if progress.time < piece.blended_at:
            return None
        # An arm that has only just set off has yet to show its rate.
        if (
            progress.rate < 0.75
            and piece.schedule.travel(progress.earliest, time + self._lead) > _STILL
        ):
            return None
        return self._junction(piece, time)

    def replace(self, junction: Junction, path: JointPath, until: float) -> Command | None:
        """Go on along `path` from `junction`. None if that is needless, unsafe or too late."""
        piece = self._piece
        if piece is None:
            return None
        is_due = junction.time - piece.sent_at >= _CALM_INTERVAL - self._period / 2
        if path is piece.path and not (is_due and piece.schedule.samples.phases[-1] < until):
            return None
        onward = path.timed(junction.phase, junction.pace, until, HORIZON - self._lead)
        if path is not piece.path and path.is_too_fast(onward):
            return None
        # The controller may have passed the junction, and would jump to the new path.
        waited = piece.seconds(self._clock()) - junction.time
        if waited > max(self._settings.max_jitter, self._period):
            return None
        return self._splice(piece, junction, path, onward)

    def brake(self) -> Command | None:
        """Stop on the path. None if the last command stops the arm as soon as any could."""
        piece, now = self._piece, self._clock()
        if piece is None or piece.is_braking:
            return None
        if self._is_on_time(piece, now):
            at = self._junction(piece, piece.seconds(now))
            command = at and self._splice(
                piece, at, piece.path, piece.path.timed(at.phase, at.pace, at.phase, 0.0)
            )
        else:
            command = self._blend_to_rest(piece, now)
        piece.is_braking = True
        self.phase = float(piece.schedule.samples.phases[-1])
        return command

    @property
    def _lead(self) -> float:
        """Seconds within which a command reaches the controller, by the controller's clock."""
        return max(self._lag or 0.0, 0.0) + self._settings.max_jitter + self._period / 4

    @property
    def _is_still(self) -> bool:
        recent = self._recent
        return len(recent) > 1 and bool(np.abs(recent[-1] - recent[0]).max() <= _STILL)

    def _blending_seconds(self, pose: Array) -> float:
        """For a cubic to `pose` that keeps every limit, however each joint has sagged.

        From rest to rest over d in T, its peaks are 1.5 d / T and 6 d / T².
        """
        chain, settings = self._chain, self._settings
        [jacobian] = chain.linearize(pose[None])[1]
        lever = float(np.linalg.norm(jacobian[:3], axis=0).sum())
        speed = min(settings.joint_speeds(chain).min(), settings.max_speed / max(lever, 1e-9))
        return float(max(1.5 * _SAG / speed, math.sqrt(6 * _SAG / settings.max_joint_acceleration)))

    def _is_on_time(self, piece: Piece, now: int) -> bool:
        progress = piece.progress
        keeps_up = progress.is_steady and progress.least_lag <= self._lead
        return piece.is_stamped and keeps_up and not piece.has_gap and now >= piece.origin

    def _junction(self, piece: Piece, time: float) -> Junction | None:
        schedule = piece.schedule
        number = schedule.index(max(time + self._lead, piece.blended_at))
        if number >= len(schedule.times) - 1:
            return None
        phase, pace, pose = (column[number] for column in schedule.samples)
        return Junction(time, number, float(phase), float(pace), pose)

    def _splice(
        self, piece: Piece, junction: Junction, path: JointPath, onward: JointSamples
    ) -> Command | None:
        time = junction.time
        since = min(time - 2 * self._settings.max_latency, piece.progress.earliest)
        schedule = piece.schedule.continued(
            max(since, time - _SLOWED_HORIZON), junction.number, onward
        )
        changes = np.abs(np.diff(schedule.velocities, axis=0)).max() / self._period
        if changes > 0.95 * self._settings.max_joint_acceleration:
            return None
        piece.path, piece.schedule, piece.sent_at = path, schedule, time
        self.pose = onward.poses[-1]
        return self._command(piece)

    def _command(self, piece: Piece) -> Command:
        schedule = piece.schedule
        stamp = piece.origin + round(schedule.start * 1e9) if piece.is_stamped else ON_ARRIVAL
        sent = schedule.times > piece.blended_at - self._period / 2
        knots = schedule.times - schedule.start, schedule.positions, schedule.velocities
        return Command(self._names, stamp, *(own[sent] for own in knots))

    def _blend_to_rest(self, piece: Piece, now: int) -> Command | None:
        schedule, progress, settings = piece.schedule, piece.progress, self._settings
        if schedule.travel(progress.earliest, schedule.end) < 1.5 * _PROBE:
            return None
        # Until the arm has shown its rate, any is possible. A lag that is yet to be measured may
        # be the link's, and shows nothing.
        usual_lag = self._lead if piece.is_stamped else settings.max_latency
        is_slowed = not progress.is_steady or progress.least_lag > usual_lag
        scale = min(1.1 * progress.rate + 0.03, 1.0) if is_slowed and not piece.has_gap else 1.0
        lateness, acceleration = self._lead + settings.max_jitter, settings.max_joint_acceleration
        if (ending := piece.cut_short(now, scale, lateness, 0.9 * acceleration)) is None:
            return None
        seconds, self.pose = ending
        target = np.array([self.pose])
        return Command(self._names, ON_ARRIVAL, np.array([seconds]), target, 0 * target)

    def _conclude(self, piece: Piece) -> None:
        """Learn from a piece that has ended how the next may be sent."""
        progress, schedule = piece.progress, piece.schedule
        self.phase = schedule.phase(schedule.end if piece.is_near_end else progress.earliest)
        if piece.has_gap or not piece.is_at_end:
            self.pose = None
        if self.pose is None or piece.was_cut_short:
            self._lag = None
            return
        if self._only_blends:
            return
        if progress.is_steady and progress.lag <= self._settings.max_latency:
            self._lag = self._lag if piece.is_stamped else progress.lag
            self._horizon, self._was_late = HORIZON, False
        elif progress.is_steady and progress.lag < math.inf:
            # Once, this may have been a pause before the arm set off.
            was_late = self._was_late
            self.forget_link()
            self._was_late = True
            if was_late:
                raise EsgpError(
                    f"the controller answers {progress.lag:.2g} s late, over max_latency; "
                    "check the network and the clocks"
                )
        elif not progress.is_steady:
            slowness = progress.time / schedule.end
            self._lag, self._horizon = None, min(HORIZON * slowness, _SLOWED_HORIZON)
        else:
            # The arm moved too little to show anything.
            self._horizon = self._horizon or HORIZON


class TrackingError(EsgpError):
    """The arm is not where it was told to be."""

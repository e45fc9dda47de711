"""The plan with which a run begins: on a hand's cue, or on request."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.plan import Plan
from esgp_ros.live import taught
from esgp_ros.live.follower_settings import FollowSettings
from esgp_ros.live.live_motion import LiveMotion
from esgp_ros.live.playback import Playback
from esgp_ros.live.reports import ExecutorReport
from esgp_ros.live.request import Request
from esgp_ros.live.stream import Reading

# As a share of the gripper's taught range.
_SAME_OPENING = 0.1


def on_cue(motion: LiveMotion, request: Request, space: Space) -> Playback:
    """The rest of the motion that a hand has begun."""
    session = motion.session
    return Playback(session.skill_name, motion.plan, request, session.time, space, motion.seen)


def on_request(
    library: SkillLibrary,
    request: Request,
    start: Reading,
    settings: FollowSettings,
    executor: ExecutorReport | None,
) -> Playback:
    """A skill from `start`. If none begins there, an executor may reach the taught start."""
    chosen = taught.narrowed(library, request.settings.skill)
    odds = chosen.recognize(np.tile(start.point, (settings.warm_up, 1)))
    for name in sorted(odds, key=odds.__getitem__, reverse=True):
        one = taught.narrowed(chosen, name)
        # From the middle of a skill, a plan would shift the whole motion off the taught path.
        if executor and not taught.is_near_a_start(start.point, one, 2 * settings.min_travel):
            continue
        playback = _from(start.point, one, request, start)
        if playback.stamped.is_familiar:
            point = _with_taught_opening(start, one, executor.joints) if executor else start.point
            return playback if point is start.point else _from(point, one, request, start)
    if len(chosen) > 1 or not executor:
        raise EsgpError(f"no skill starts near {np.round(start.point, 3).tolist()}")
    playback = _from(taught.typical_point(chosen, 0), chosen, request, start)
    playback.may_wait = False
    return playback


def _with_taught_opening(start: Reading, library: SkillLibrary, arm: tuple[str, ...]) -> Array:
    """The start's point, or a copy if its gripper is not as the skill was taught to begin.

    A plan fades a difference out on the way, which would let go of an object in mid-air.
    """
    space = start.space
    is_of_joints = Kind.POSITION not in space.kinds
    if any(skill.settings.rhythmic for skill in library.values()) or (
        is_of_joints and not set(arm) & set(space.names)
    ):
        return start.point
    point, usual = start.point.copy(), taught.typical_point(library, 0)
    region = taught.region(library, space)
    for at in space.columns(Kind.JOINT) + space.columns(Kind.PLAIN):
        low, high = region[space.names[at]]
        if space.names[at] not in arm and abs(point[at] - usual[at]) > _SAME_OPENING * (high - low):
            point[at] = usual[at]
    return start.point if np.array_equal(point, start.point) else point


def _from(point: Array, library: SkillLibrary, request: Request, start: Reading) -> Playback:
    [(name, skill)] = library.items()

    def plan(asked: Request) -> Plan:
        return skill.plan(point[None], **asked.options(library, name, start.space, 0.0))

    return Playback(name, plan, request, start.time, start.space)

"""The plan with which a run begins: on a hand's cue, or on request."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import Objects
from esgp_ros.imitation.forecast import Status
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.plan import Plan
from esgp_ros.live import taught
from esgp_ros.live.follower_settings import FollowSettings
from esgp_ros.live.live_motion import LiveMotion
from esgp_ros.live.metric import Metric
from esgp_ros.live.playback import Planner, Playback
from esgp_ros.live.reports import ExecutorReport
from esgp_ros.live.request import Request
from esgp_ros.live.scene import Scene
from esgp_ros.live.stream import Reading

# As a share of the gripper's taught range.
_SAME_OPENING = 0.1


def on_cue(motion: LiveMotion, request: Request, scene: Scene) -> Playback:
    """The rest of the motion that a hand has begun."""
    start = Reading(motion.session.time, motion.point, motion.space)
    planner = Planner(
        taught.narrowed(motion.library, motion.session.skill_name), motion.plan, start, motion.seen
    )
    return Playback(planner, request, motion.objects, scene)


def on_request(
    library: SkillLibrary,
    request: Request,
    scene: Scene,
    start: Reading,
    settings: FollowSettings,
    executor: ExecutorReport | None,
) -> Playback:
    """A skill from `start`. If none begins there, an executor may reach the taught start."""
    chosen = taught.narrowed(library, request.settings.skill)
    usable, objects = scene.usable(chosen)
    margin = 2 * settings.min_travel
    odds = usable.recognize(np.tile(start.point, (settings.warm_up, 1)), objects=objects)
    for name in sorted(odds, key=odds.__getitem__, reverse=True):
        one = taught.narrowed(usable, name)
        # From the middle of a skill, a plan would shift the whole motion off the taught path.
        if executor and not taught.is_near_a_start(start.point, one, objects, margin):
            continue
        if _planner(start, one).plan(request, objects).status == Status.OK:
            point = _with_taught_opening(start, one, executor.joints) if executor else start.point
            return Playback(_planner(start._replace(point=point), one), request, objects, scene)
    if len(chosen) > 1 or not executor:
        # The skill that begins here may be one that lacks an object.
        for name in chosen.keys() - usable.keys():
            if taught.is_near_a_start(
                start.point, one := taught.narrowed(chosen, name), {}, margin
            ):
                scene.usable(one)
        raise EsgpError(f"no skill starts near {np.round(start.point, 3).tolist()}")
    start = start._replace(point=taught.typical_point(chosen, 0, objects))
    playback = Playback(_planner(start, chosen), request, objects, scene)
    playback.may_wait = False
    return playback


def is_as_left(
    stopped: Playback,
    then: Reading | None,
    now: Reading,
    settings: FollowSettings,
    arm: tuple[str, ...],
) -> bool:
    """Whether the robot can go on: since it stopped, nobody has moved it or undone its grip."""
    space, planned = now.space, stopped.point
    if Metric(space, plain=False, wraps=True)(now.point, planned) > settings.min_travel:
        return False
    # A gripper that holds a wide object is short of its plan, and one in motion nears it.
    undone = np.abs(now.point - planned) - np.abs((then or now).point - planned)
    strokes = taught.strokes(stopped.library, space, arm).items()
    return all(undone[at] <= _SAME_OPENING * np.ptp(ends) + 1e-9 for at, ends in strokes)


def _with_taught_opening(start: Reading, library: SkillLibrary, arm: tuple[str, ...]) -> Array:
    """The start's point, with the gripper as the skill was taught to begin.

    A plan fades a difference out on the way, which would let go of an object in mid-air.
    """
    space = start.space
    if any(skill.settings.rhythmic for skill in library.values()):
        return start.point
    point, usual = start.point.copy(), taught.typical_point(library, 0)
    region = taught.region(library, space, {})
    for at in taught.gripper_columns(space, arm):
        low, high = region[space.names[at]]
        if abs(point[at] - usual[at]) > _SAME_OPENING * (high - low):
            point[at] = usual[at]
    return point


def _planner(start: Reading, library: SkillLibrary) -> Planner:
    [(name, skill)] = library.items()

    def plan(asked: Request, objects: Objects) -> Plan:
        options = asked.options(library, name, start.space, 0.0)
        own = {key: objects[key] for key in skill.needed_objects}
        return skill.plan(start.point[None], objects=own, **options)

    return Planner(library, plan, start)

"""What is left to play of a plan: joined on with no jump, and bent round the obstacles."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.obstacles import Obstacle, Obstacles
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.avoidance import bend, tool_columns
from esgp_ros.imitation.plan import Plan
from esgp_ros.imitation.steering import Steering
from esgp_ros.live.metric import Metric
from esgp_ros.model.curves import at_steps

# A change of plan adds at most about this speed, in m/s, and takes at least this many seconds.
FADE_SPEED, _SHORTEST_FADE = 0.25, 0.5
# It takes at most this share of the way to the next grasp, so the last of that is as taught.
_FADE_SHARE = 0.7
# Metres that a detour adds to the clearance if it can, so that an obstacle's jitter leaves it be.
_SLACK = 0.01


@dataclass(frozen=True, eq=False)
class RemainingPlan:
    """Made by `of`.

    Attributes:
        whole: the plan from its start, with no detour.
        plan: what is to be played, from `start` (d,).
        steps: (n + 1,) how many steps of `whole` are done at `start`, and at each point of `plan`.
        kept: so many of its first points are still those of an earlier plan.
        is_bent: whether obstacles have taken it off `whole`.
    """

    space: Space
    whole: Plan
    plan: Plan
    start: Array
    steps: Array
    kept: int = 0
    is_bent: bool = False

    @classmethod
    def of(cls, whole: Plan, start: Array, space: Space) -> "RemainingPlan":
        return cls(space, whole, whole, start, np.arange(len(whole.times) + 1.0))

    def __len__(self) -> int:
        return len(self.plan.times)

    @property
    def period(self) -> float:
        return float(self.whole.times[0])

    def after(self, count: int) -> "RemainingPlan":
        """Without its first points. The last one always stays."""
        count = min(count, len(self) - 1)
        return replace(
            self,
            plan=rows_of(self.plan, np.arange(count, len(self))),
            start=self.plan.points[count - 1] if count else self.start,
            steps=self.steps[count:],
            kept=max(self.kept - count, 0),
        )

    def blocking(self, obstacles: Obstacles) -> Obstacle | None:
        if not obstacles:
            return None
        path = np.vstack([self.start, self.plan.points])
        return obstacles.blocking(path[:, tool_columns(self.space)])

    def switched(
        self, whole: Plan, junction: int, stretch: float | None, fades: bool
    ) -> "RemainingPlan":
        """Its first `junction` points, then the rest of another `whole` plan.

        That takes `stretch` times as long, or else is matched to the old one at their keypoints.
        """
        steps = np.append(self.steps, self.steps[-1] + 1)[: junction + 2]
        *earlier, done, following = _matched(steps, self.whole, whole, stretch)
        # It goes on with the very next step: to skip one cuts a corner, and to repeat one may undo
        # a grip.
        behind = math.floor(done + 1e-6)
        rows = np.arange(behind, max(len(whole.times), behind + 1), dtype=float)
        onward = rows_of(whole, rows)
        if behind and (fades or self.is_bent):
            here = np.take(self.plan.points, junction, axis=0, mode="clip")
            [there] = _points_at(whole, np.array([following - 1]), self.space)
            onward, rows = _faded(whole, rows, here, there, self.space)
        steps = np.concatenate([earlier, [done], rows + 1])
        return replace(self._joined(junction, onward, steps), whole=whole)

    def clear_of(self, obstacles: Obstacles, asked: Steering) -> "RemainingPlan":
        """Bent after its `kept` points. Raises if no way is clear.

        `asked` has the speed, and the via-points in steps of `whole`.
        """
        if self.blocking(obstacles) is None:
            return self
        kept, period = self.kept, self.period
        rest, steps = self.after(kept), self.steps[kept:]

        def left(own: Array | float) -> Array:
            return np.asarray(np.interp(own, steps, np.arange(len(steps))))

        spans, contacts = self.whole.keypoints / period, self.whole.contacts.items()
        plan = replace(
            rest.plan,
            keypoints=period * left(spans[spans[:, 1] > steps[0]]),
            contacts={
                n: period * float(left(t / period)) for n, t in contacts if t > steps[0] * period
            },
        )
        vias = tuple((float(left(step)), point) for step, point in asked.vias if step > steps[0])
        bent, origins = _bent(plan, rest.start, self.space, obstacles, replace(asked, vias=vias))
        steps = np.append(self.steps[: kept + 1], np.interp(origins, range(len(steps)), steps))
        remaining = replace(self._joined(kept, bent, steps), is_bent=True)
        if solid := remaining.blocking(obstacles):
            raise EsgpError(f"{solid} is in the way, and too near to go round")
        return remaining

    def _joined(self, kept: int, onward: Plan, steps: Array) -> "RemainingPlan":
        points = np.concatenate([self.plan.points[:kept], onward.points])
        covariance = np.concatenate([self.plan.covariance[:kept], onward.covariance])
        times = self.period * np.arange(1, len(points) + 1)
        plan = Plan(times, points, covariance, onward.status)
        return replace(self, plan=plan, steps=steps, kept=kept)


def _bent(
    plan: Plan, start: Array, space: Space, obstacles: Obstacles, asked: Steering
) -> tuple[Plan, Array]:
    """The bent plan, and the step of `plan` that each of its points comes from."""
    with suppress(EsgpError):
        wider = replace(obstacles, clearance=obstacles.clearance + _SLACK)
        return bend(plan, start, space, wider, asked)
    return bend(plan, start, space, obstacles, asked)


def _matched(steps: Array, old: Plan, new: Plan, stretch: float | None) -> Array:
    """These steps of `old`, as steps of `new`."""
    if stretch is not None:
        return steps * stretch
    is_alike = old.keypoints.shape == new.keypoints.shape
    marks = [
        np.concatenate([[0], one.keypoints.ravel() * is_alike, one.times[-1:]]) / one.times[0]
        for one in (old, new)
    ]
    return np.asarray(np.interp(steps, marks[0], marks[1]) + np.maximum(steps - marks[0][-1], 0))


def _faded(whole: Plan, rows: Array, here: Array, there: Array, space: Space) -> tuple[Plan, Array]:
    """These `rows` of `whole`, shifted at first as from `there` to `here`, and the rows taken.

    The shift is gone before the next keypoint or contact. The plan slows down if it must.
    """
    period = whole.times[0]
    needed = math.ceil(float(Metric(space, plain=False)(here, there)) / FADE_SPEED / period)
    marks = np.array([*whole.keypoints[:, 0], *whole.contacts.values()]) / period - 1 - rows[0]
    ahead = marks[(marks > 1) & (marks < len(rows) - 1)]
    if len(ahead):
        free = math.floor(ahead.min())
        slowed = max(free, math.ceil(needed / _FADE_SHARE))
        rows = np.append(rows[0] + free * np.arange(slowed) / slowed, rows[free:])
        room = _FADE_SHARE * slowed
    else:
        rows = rows[0] + np.arange(max(len(rows), needed))
        room = len(rows)
    length = min(room, max(needed, _SHORTEST_FADE / period))
    plan = replace(rows_of(whole, rows), points=_points_at(whole, rows, space))
    share = np.minimum(np.arange(1, len(rows) + 1) / length, 1)
    left = (1 - share) ** 2 * (1 + 2 * share)
    return replace(plan, points=shifted(plan.points, here, there, left, space)), rows


def shifted(points: Array, here: Array, there: Array, shares: Array, space: Space) -> Array:
    """`points` (n, d), each moved by its share of the way from `there` to `here`, but a gripper."""
    is_smooth = [kind != Kind.PLAIN or space.is_bare for kind in space.kinds]
    moved: Array = points + shares[:, None] * (here - there) * is_smooth
    for columns in space.quaternions:
        turn = shares[:, None] * quaternions.difference(here[columns], there[columns])
        moved[:, columns] = quaternions.multiply(quaternions.exp(turn), points[:, columns])
    return moved


def _points_at(plan: Plan, rows: Array, space: Space) -> Array:
    points = np.vstack([plan.points, plan.points[-1]])
    for columns in space.quaternions:
        points[:, columns] = quaternions.continuous(points[:, columns])
    points = at_steps(points, rows)
    for columns in space.quaternions:
        points[:, columns] = quaternions.normalized(points[:, columns])
    return points


def rows_of(plan: Plan, rows: Array) -> Plan:
    """These rows of a plan that holds its last point for ever."""
    whole = rows.astype(int)
    points, covariance = (
        np.take(own, whole, axis=0, mode="clip") for own in (plan.points, plan.covariance)
    )
    return Plan(plan.times[0] * np.arange(1, len(whole) + 1), points, covariance, plan.status)

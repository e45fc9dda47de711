"""Bending a plan round obstacles, between the places that must not move."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.obstacles import Obstacles
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.detour.leg import Leg
from esgp_ros.imitation.detour.search import search
from esgp_ros.imitation.detour.smoothing import Detour, smoothed
from esgp_ros.imitation.plan import Plan
from esgp_ros.imitation.steering import DWELL, Steering
from esgp_ros.model.curves import at_steps, running_sum, runs, squared_norm, travelled
from esgp_ros.model.keypoints import WORK

# A detour strays by at most so many metres, or by half the plan's extent if that is more.
_REACH = 0.5
# Each try's margin in reaches, its lattice's fineness, and how much it slows the turns.
_TRIES = ((0.004, 1, 1.0), (0.004, 2, 1.5), (0.02, 1, 3.0))
# In reaches: the longest leg, the radius of a turn at top speed, and the way in and out of a halt.
_LONGEST_LEG, _TURN_RADIUS, _APPROACH = 5.0, 0.2, 0.04


def tool_columns(space: Space) -> list[int]:
    """The channels of the one position that keeps clear. A bare array of three is one."""
    columns = [0, 1, 2] if space == Space.plain(3) else space.columns(Kind.POSITION)
    if len(columns) != 3:
        raise EsgpError(
            "obstacles need a skill of one position or pose, in x, y and z, "
            f"but this one has the channels {', '.join(space.names)}"
        )
    return columns


def avoid(plan: Plan, start: Array, space: Space, obstacles: Obstacles, asked: Steering) -> Plan:
    """`plan`, which leaves `start` (d,), with the tool clear all the way. Raises if it cannot be.

    `asked` is what it was planned for: its via-points stay, and its speed says what a dwell is.
    """
    return bend(plan, start, space, obstacles, asked)[0] if obstacles else plan


def bend(
    plan: Plan, start: Array, space: Space, obstacles: Obstacles, asked: Steering
) -> tuple[Plan, Array]:
    """As `avoid`, with the step of `plan` that each new point came from. The start is step 0."""
    tool, points = tool_columns(space), np.vstack([start, plan.points])
    path = points[:, tool]
    gaps = obstacles.gaps(path).min(axis=0, initial=np.inf)
    is_blocked = gaps <= obstacles.clearance
    if not is_blocked.any():
        return plan, np.arange(1.0, len(path))
    reach = max(_REACH, float(np.linalg.norm(np.ptp(path, axis=0))) / 2)
    plan = _without_blocked_halts(plan, points, space, is_blocked, asked, reach)
    held = _held_steps(plan, path, is_blocked, obstacles, asked)
    legs = _legs(held, travelled(path), gaps, reach)
    spans = [(first, last) for first, last in legs if is_blocked[first:last].any()]
    for margin, fineness, caution in _TRIES:
        bends = []
        for first, last in spans:
            own = path[first : last + 1]
            leg = Leg(own, is_blocked[first:last], obstacles, reach, margin * reach)
            way = search(leg, fineness)
            detours = None if way is None else smoothed(leg, *way)
            if detours is None:
                blocking = obstacles.blocking(own)
                break
            bends += [_Bend(first, leg, detour) for detour in detours]
        else:
            clock = _clock(bends, held, len(path) - 1, caution)
            bent, steps = _resampled(plan, points, space, clock, bends)
            blocking = obstacles.blocking(np.vstack([start, bent.points])[:, tool])
            if blocking is None:
                return bent, steps
    raise EsgpError(
        f"found no way past {blocking} that keeps {obstacles.clearance:g} m clear, within "
        f"{reach:.2g} m of the taught path; move it, or lower the clearance"
    )


@dataclass(frozen=True, eq=False)
class _Bend:
    """A detour of the leg that begins at step `first` of the plan."""

    first: int
    leg: Leg
    detour: Detour

    def shifts(self, steps: Array) -> Array:
        own = self.first + np.arange(len(self.leg.path))
        stations = np.interp(steps, own, self.leg.stations)
        shifts = self.detour.at(stations)
        shifts[:, 2] = np.maximum(shifts[:, 2], -self.leg.headroom(self.leg.at(stations)))
        return shifts

    def delays(self, caution: float) -> Array:
        """The steps to add to each of the leg's, to keep to its top speed and to turn gently."""
        leg, strides = self.leg, np.diff(self.leg.stations)
        knots = self.detour.stations
        stations = np.interp(np.arange(3 * len(knots) - 2) / 3, np.arange(len(knots)), knots)
        shifts = self.detour.at(stations)
        slopes = np.gradient(leg.at(stations) + shifts, stations, axis=0)
        bends = np.gradient(np.gradient(shifts, stations, axis=0), stations, axis=0)
        turns = np.sqrt(_TURN_RADIUS * leg.reach * np.sqrt(squared_norm(bends)))
        slowness = np.maximum(np.sqrt(squared_norm(slopes)), caution * turns)

        middles = leg.stations[:-1] + strides / 2
        worst = np.interp(middles, stations, slowness, left=0, right=0)
        np.maximum.at(worst, np.searchsorted(leg.stations[1:-1], stations), slowness)
        return np.asarray(np.maximum(worst * strides / strides.max() - 1, 0))


def _without_blocked_halts(
    plan: Plan, points: Array, space: Space, is_blocked: Array, asked: Steering, reach: float
) -> Plan:
    """A brief halt on the way, as at the top of a lift, gives way to an obstacle."""
    tool = tool_columns(space)
    path, stations = points[:, tool], travelled(points[:, tool])
    grippers = points[:, [at for at in space.columns(Kind.PLAIN) if at not in tool]]

    def gives_way(first: int, last: int) -> bool:
        if not is_blocked[max(first - 1, 0) : last + 1].any():
            return False
        is_dwell = (last - first - 1) * asked.speed > DWELL * asked.rate
        is_work = np.ptp(grippers[first : last + 1], axis=0) > WORK * np.ptp(grippers, axis=0)
        # A press turns back, so it leaves near where it came in.
        around = stations[[first, last]] + np.array([-1, 1]) * _APPROACH * reach
        before, after = at_steps(path, np.interp(around, stations, np.arange(len(path))))
        is_press = np.linalg.norm(after - before) < np.ptp(around) / 2
        return not (is_dwell or is_work.any() or is_press)

    spans = _whole_steps(plan.keypoints * asked.rate, len(plan.times))
    return replace(plan, keypoints=plan.keypoints[[not gives_way(*span) for span in spans]])


def _held_steps(
    plan: Plan, path: Array, is_blocked: Array, obstacles: Obstacles, asked: Steering
) -> Array:
    """(m, 2) the first and last step of each place that must not move. Raises if one is blocked."""
    end, rate = len(plan.times), asked.rate
    places = [
        ("the start", 0, 0),
        ("the end", end, end),
        *((f"the contact with {name!r}", t * rate, t * rate) for name, t in plan.contacts.items()),
        *((f"the via-point at {step / rate:g} s", step, step) for step, _ in asked.vias),
        *((f"the grasp or stop at {a:.3g} s", a * rate, b * rate) for a, b in plan.keypoints),
    ]
    spans = _whole_steps(np.array([place[1:] for place in places]), end)
    for (what, *_), (first, last) in zip(places, spans, strict=True):
        is_near = is_blocked[max(first - 1, 0) : last + 1].any()
        if is_near and (blocking := obstacles.blocking(path[first : last + 1])):
            raise EsgpError(
                f"{what} is within {obstacles.clearance:g} m of {blocking}, and must not move; "
                "move the obstacle, or lower the clearance"
            )
    return spans


def _whole_steps(spans: Array, end: int) -> Array:
    widened = np.column_stack([np.floor(spans[:, 0] + 1e-6), np.ceil(spans[:, 1] - 1e-6)])
    return np.asarray(np.clip(widened, 0, end).astype(int))


def _legs(held: Array, stations: Array, gaps: Array, reach: float) -> Iterator[tuple[int, int]]:
    """The first and last step of each leg. A long one, as of a rhythm, is cut where it is clear."""
    first, longest = 0, _LONGEST_LEG * reach
    for last, leaves in sorted(held.tolist()):
        while first + 1 < last and stations[last] - stations[first] > longest:
            ahead = stations[first] + longest * np.array([0.25, 0.75])
            low, high = np.minimum(np.searchsorted(stations, ahead), last - 1)
            cut = int(low + gaps[low : high + 1].argmax())
            yield first, cut
            first = cut
        if first < last:
            yield first, last
        first = max(first, leaves)


def _clock(bends: Sequence[_Bend], held: Array, end: int, caution: float) -> Array:
    """(end + 1,) the step of the bent plan at which each of the plan's is reached."""
    delays = np.zeros(end)
    for one in bends:
        own, spread = np.zeros(end), one.delays(caution)
        own[one.first : one.first + len(spread)] = spread
        # Widened and then averaged, a delay comes on gently and is nowhere less than is needed.
        width = 2 * (np.ptp(np.searchsorted(one.leg.stations, one.detour.stations)) // 12) + 3
        delays = np.maximum(delays, uniform_filter1d(maximum_filter1d(own, width), width))
    for first, last in held:
        delays[first:last] = 0
    delays[delays < 1e-6] = 0
    # Whole steps, so that what follows keeps its samples, and a gripper's step stays a step.
    for first, last in runs(delays > 0):
        run = delays[first : last + 1]
        total = np.ceil(run.sum() - 0.1)
        run *= total / run.sum()
    return running_sum(1 + delays)


def _resampled(
    plan: Plan, points: Array, space: Space, clock: Array, bends: Sequence[_Bend]
) -> tuple[Plan, Array]:
    period, old = plan.times[0], np.arange(len(clock))
    steps = np.interp(np.arange(1, round(clock[-1]) + 1), clock, old).round(9)
    points = points.copy()
    for columns in space.quaternions:
        points[:, columns] = quaternions.continuous(points[::-1, columns])[::-1]
    points = at_steps(points, steps)
    for columns in space.quaternions:
        points[:, columns] = quaternions.normalized(points[:, columns])
    points[:, tool_columns(space)] += sum(one.shifts(steps) for one in bends)

    def later(seconds: Array | float) -> Array:
        return np.asarray(period * np.interp(seconds / period, old, clock))

    bent = replace(
        plan,
        times=period * np.arange(1, len(steps) + 1),
        points=points,
        covariance=plan.covariance[np.maximum(steps.round().astype(int) - 1, 0)],
        keypoints=later(plan.keypoints),
        contacts={name: float(later(second)) for name, second in plan.contacts.items()},
    )
    return bent, steps

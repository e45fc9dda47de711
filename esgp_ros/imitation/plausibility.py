"""Refusing a take that cannot be right: one in the wrong unit, or with part of it missing."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.angles import TURN
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.cleaning import parts
from esgp_ros.imitation.demonstration import Demonstration

MAX_GAP = 0.5
"""Seconds without a sample that a line may always bridge."""
GAP_STEPS = 3.5
"""A step is a gap if it is so many times the usual one."""

# In metres. A motion that is far from the origin is held to a smaller span.
_WIDEST_SPAN, _FAR, _WIDEST_FAR_SPAN = 20.0, 40.0, 3.0
# In radians, and radians a second. The speed counts for a joint that is beyond one turn.
_WIDEST_ANGLE, _FASTEST_JOINT = 4 * TURN, 10.0
# A gap is long if it lasts so many seconds, or this share of the take.
_LONG_SECONDS, _LONG_SHARE = 1.0, 1 / 3
_MOST_HIDDEN_METRES = 0.05
# Fewer samples than this are waypoints, which may be as far apart as their author likes.
_FEWEST_SAMPLES = 12
_VELOCITY_SECONDS = 0.1


def check_plausible(take: Demonstration, max_gap: float = MAX_GAP) -> None:
    """For a cleaned take. Each error names the flag that would cure it."""
    problems = [found for found in (_position_unit(take), _joint_unit(take)) if found]
    if problems:
        raise EsgpError(
            f"{' and '.join(what for what, _ in problems)}; if the unit is wrong, state it, as in "
            f"--columns '{','.join(cure for _, cure in problems)}'; if not, leave them out with "
            "--select, or rename them as plain values"
        )
    for start, end in hiding_gaps(take, max_gap):
        raise EsgpError(
            f"a gap of {end - start:.3g} s, from {start - take.times[0]:.6g} s, hides part of the "
            "motion; record it again, or use --cut if it lies between two takes, or "
            f"--max-gap {np.floor(10 * (end - start) + 1) / 10:g} if the path is straight"
        )


def _position_unit(take: Demonstration) -> tuple[str, str] | None:
    columns = take.space.columns(Kind.POSITION)
    if not columns:
        return None
    span, far = np.ptp(take.points[:, columns], axis=0).max(), np.abs(take.points[:, columns]).max()
    if span <= (_WIDEST_FAR_SPAN if far > _FAR else _WIDEST_SPAN):
        return None
    cure = ",".join(f"{axis}=[{'mm' if far > 150 else 'cm'}]" for axis in "xyz")
    return f"its positions span {span:.4g} m", cure


def _joint_unit(take: Demonstration) -> tuple[str, str] | None:
    columns = take.space.columns(Kind.JOINT)
    if not columns or len(take.times) < 2:
        return None
    joints, names = take.points[:, columns], [take.space.names[column] for column in columns]
    widest = np.abs(joints).max(axis=0)
    speeds = np.abs(np.diff(joints, axis=0)) / np.diff(take.times)[:, None]
    is_fast = np.percentile(speeds, 90, axis=0) > _FASTEST_JOINT
    wrong = widest > np.where(is_fast, 1.1 * TURN, _WIDEST_ANGLE)
    if not wrong.any():
        return None
    worst = int((widest * wrong).argmax())
    cure = ",".join(f"{name}=[deg]" for name in names)
    return f"{names[worst]} reaches {widest[worst]:.4g} rad", cure


def hiding_gaps(take: Demonstration, max_gap: float = MAX_GAP) -> list[tuple[float, float]]:
    """The times between which a line would stand for motion that was not seen."""
    times, steps = take.times, np.diff(take.times)
    if len(times) < _FEWEST_SAMPLES:
        return []
    long = min(_LONG_SECONDS, _LONG_SHARE * (times[-1] - times[0]))
    gaps = np.flatnonzero(steps > max(max_gap, long, GAP_STEPS * np.median(steps)) + 1e-6)
    places = [part.places for part in parts(take.points, take.space)] if len(gaps) else []
    return [
        (times[row], times[row + 1])
        for row in gaps.tolist()
        if any(_hidden(times, own, row) > _MOST_HIDDEN_METRES for own in places)
    ]


def _hidden(times: Array, places: Array, row: int) -> float:
    """How far the gap after `row` leads or, by the velocities at its edges, how far it bulges."""
    before = max(0, int(np.searchsorted(times, times[row] - _VELOCITY_SECONDS)) - 1)
    after = min(len(times) - 1, int(np.searchsorted(times, times[row + 1] + _VELOCITY_SECONDS)))
    entering, leaving = (
        (places[last] - places[first]) / (times[last] - times[first] or 1.0)
        for first, last in ((before, row), (row + 1, after))
    )
    bulge = (entering - leaving) * (times[row + 1] - times[row]) / 8
    return float(np.linalg.norm([places[row + 1] - places[row], bulge], axis=1).max())

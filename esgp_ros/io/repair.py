"""Making a track whole and orderly, and saying what that took."""

from pathlib import Path

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import angles, quaternions
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.cleaning import cleaned, fates
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.plausibility import GAP_STEPS, hiding_gaps
from esgp_ros.io.recording import Track, listed, warn
from esgp_ros.live.timeline import NANOSECONDS

MAX_VALUE = 1e20
# In usual steps: how late a sample may arrive.
_LATE = 5
_SHORTEST_GAP_SECONDS = 0.1


def repaired(track: Track, source: str) -> Track:
    """`track` with finite points at rising stamps."""
    track = in_order(measured(track, source), source)
    report_gaps(track, source)
    return track


def without_false_orientations(track: Track, source: Path) -> Track:
    """A publisher that has only a position leaves zeros, or anything, in the quaternion."""
    false: list[int] = []
    for columns in track.space.quaternions:
        lengths = np.hypot.reduce(track.points[:, columns], axis=1)
        if np.isfinite(track.points).any() and not (np.abs(lengths - 1) < 0.5).any():
            false += range(columns.start, columns.stop)
    kept = [column for column in range(len(track.space.names)) if column not in false]
    if not false or not kept:
        return track
    warn(source, "its orientations are not unit quaternions, and are left out")
    return track.channels(kept)


def measured(track: Track, source: str) -> Track:
    """Without the samples in which a channel is missing."""
    known = np.isfinite(track.points)
    _check_size(track, known)
    for columns in track.space.quaternions:
        # Trackers mark a lost body with a quaternion of zeros.
        known[:, columns] &= track.points[:, columns].any(axis=1, keepdims=True)
    whole = np.asarray(known.all(axis=1))
    if len(whole) == 0:
        raise EsgpError("it has no samples")
    if whole.all():
        return track
    names = listed(np.array(track.space.names)[~known.all(axis=0)], 6)
    if not whole.any():
        raise EsgpError(f"no sample is complete: there is NaN or nothing in {names}")
    warn(
        source,
        f"{np.sum(~whole)} of {len(whole)} samples have NaN or nothing in {names}, first at "
        f"{track.seconds[whole.argmin()]:.6g} s: {fates(whole)}",
    )
    return track.rows(whole)


def _check_size(track: Track, known: Array) -> None:
    rows, columns = np.nonzero(known & (np.abs(track.points) > MAX_VALUE))
    if len(rows):
        raise EsgpError(
            f"{track.space.names[columns[0]]} is {track.points[rows[0], columns[0]]:g} at sample "
            f"{rows[0] + 1}, over the limit of {MAX_VALUE:g}; mark a missing value with NaN"
        )


def restarts(track: Track) -> Array:
    """The rows at which time jumps back by more than a late sample explains."""
    steps = np.diff(track.stamps)
    if not (steps < 0).any():
        return np.array([], dtype=int)
    usual = np.median(np.abs(steps[steps != 0]))
    return np.flatnonzero(steps < -_LATE * usual) + 1


def in_order(track: Track, source: str) -> Track:
    if len(jumps := restarts(track)):
        before, after = track.stamps[jumps[0] - 1 : jumps[0] + 1] / NANOSECONDS
        raise EsgpError(
            f"time goes back from {before:.12g} to {after:.12g} s at sample {jumps[0] + 1}; "
            "if another motion starts there, add a demo column or use --cut"
        )
    if late := int(np.sum(np.diff(track.stamps) < 0)):
        warn(source, f"{late} of {len(track.stamps)} samples were out of order, and are sorted")
        track = track.rows(np.argsort(track.stamps, kind="stable"))
    repeats = np.append(False, np.diff(track.stamps) == 0)
    conflicts = repeats[1:] & np.diff(track.points, axis=0).any(axis=1)
    if conflicts.sum() > max(1, len(repeats) / 4):
        raise EsgpError(
            f"{conflicts.sum()} of {len(repeats)} samples repeat a time with other values; "
            "the clock is too coarse, or several motions are mixed and need a demo column"
        )
    if repeats.any():
        warn(source, f"{repeats.sum()} of {len(repeats)} samples repeat a time, and are left out")
    return track.rows(~repeats)


def report_gaps(track: Track, source: str) -> None:
    steps = np.diff(track.seconds)
    if len(steps) == 0:
        return
    gaps = steps > max(GAP_STEPS * np.median(steps), _SHORTEST_GAP_SECONDS)
    if gaps.any():
        count = "a gap is" if gaps.sum() == 1 else f"{gaps.sum()} gaps are"
        warn(
            source,
            f"{count} bridged by a straight line; the longest lasts {steps.max():.3g} s, "
            f"from {track.seconds[steps.argmax()]:.6g} s",
        )


def at_stamps(track: Track, stamps: Array, source: str) -> Array:
    """A track's points beside another's. Interpolation would smear a fault, and hide a gap."""
    track = repaired(track, source)
    clean = cleaned(Demonstration(track.seconds, track.points, track.space), source)
    seconds = (stamps - track.stamps[0]) / NANOSECONDS
    points = interpolated(track.rows(np.isin(track.seconds, clean.times)), stamps)
    # A gripper may be published only while it moves.
    for start, end in hiding_gaps(clean) if Kind.POSITION in track.space.kinds else ():
        points[(seconds > start) & (seconds < end)] = np.nan
    return points


def interpolated(track: Track, stamps: Array) -> Array:
    """The points of an orderly track at other stamps, with NaN outside its span."""
    smooth = angles.unwrapped(track.points, track.space)
    for columns in track.space.quaternions:
        smooth[:, columns] = quaternions.continuous(track.points[:, columns])
    seconds = (stamps - track.stamps[0]) / NANOSECONDS
    points = np.column_stack(
        [np.interp(seconds, track.seconds, column, np.nan, np.nan) for column in smooth.T]
    )
    for columns in track.space.quaternions:
        points[:, columns] /= np.linalg.norm(points[:, columns], axis=1, keepdims=True)
    return points

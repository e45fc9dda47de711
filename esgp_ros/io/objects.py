"""The objects in a recording: which tracks they are, and where each was when a take began."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import POSITION_AXES, Kind, Space
from esgp_ros.io.recording import Recording, Track, describe, listed, only, warn
from esgp_ros.io.repair import without_false_orientations
from esgp_ros.io.selection import matching, named_tracks, select_track
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.settings import words

# A place is the median of the sightings in so long a time.
_WINDOW = 3 * NANOSECONDS // 10
# Later than this into a take, a sighting may be of an object that the hand has moved.
_PROMPT = NANOSECONDS
_STILL_METRES = 0.02
_FIELDS = ("pose", "pose_stamped", "point", "position", "odom", "transform")


def select_with_objects(path: Path, recording: Recording, select: str, objects: str) -> Track:
    """The selected motion, without the `objects`, whose own tracks go with it."""
    sources, markers = _parse(recording, objects)
    motions = _without(recording, sources)
    if markers and not (select or motions.default):
        raise _missing(next(iter(markers.values())), recording)
    track = select_track(path, motions, select)
    tracks = {name: _loaded(recording, own, track.space.frame) for name, own in sources.items()}
    for name, marker in markers.items():
        track, tracks[name] = _split_off(track, marker, recording)
    return replace(track, objects={n: _checked(path, n, own, track) for n, own in tracks.items()})


def without_objects(recording: Recording, objects: str) -> Recording:
    return _without(recording, _parse(recording, objects)[0])


def _parse(recording: Recording, objects: str) -> tuple[dict[str, str], dict[str, str]]:
    """By name, the objects that are tracks, and the others, which may be markers of one."""
    sources: dict[str, str] = {}
    markers: dict[str, str] = {}
    for word in words(objects):
        name, _, source = (part.strip() for part in word.rpartition("="))
        found = _sources(source, recording)
        sources |= {name or _short(own if "*" in source else source): own for own in found}
        markers |= {} if found else {name or source: source}
    return sources, markers


def places_at(track: Track, stamp: int, source: str) -> Mapping[str, Array]:
    """Where each object of `track` was at `stamp`."""
    return {name: _place(name, own, stamp, source) for name, own in track.objects.items()}


def _short(name: str) -> str:
    """`cup`, for `/objects/cup`, `/tf:cup` or `/vrpn/cup/pose`."""
    parts = re.split("[:/]", name)
    return next((part for part in reversed(parts) if part not in ("", *_FIELDS)), parts[-1])


def _sources(word: str, recording: Recording) -> list[str]:
    names = [*recording.tracks, *recording.fixed]
    found = matching(word, names, "--objects") or named_tracks(word, recording, "--objects")
    found = found or [name for name in names if _short(name).lower() == word.lower()]
    if len(found) > 1 and "*" not in word:
        raise EsgpError(f"{word!r} could be several things; --objects takes one of {listed(found)}")
    return found


def _without(recording: Recording, sources: Mapping[str, str]) -> Recording:
    """An object's own markers, and its frame in TF, are no motions either."""
    if not sources:
        return recording
    shorts = {_short(source) for source in sources.values()}
    tracks = {
        name: what
        for name, what in recording.tracks.items()
        if name not in sources.values() and not shorts & {*name.split(":")}
    }
    if not tracks:
        raise EsgpError(f"it holds no motion but for the objects {listed(sources)}")
    default = [name for name in recording.default if name in tracks] or only(tracks)
    return replace(recording, tracks=tracks, default=default)


def _loaded(recording: Recording, name: str, frame: str) -> Track:
    return recording.load_in(name, frame) if recording.load_in else recording.load([name])[0]


def _missing(word: str, recording: Recording) -> EsgpError:
    choices = listed([*recording.tracks, *recording.fixed])
    return EsgpError(f"it has no object {word!r}; --objects takes {choices}")


def _split_off(track: Track, marker: str, recording: Recording) -> tuple[Track, Track]:
    """One topic may hold several markers."""
    names = [name.lower() for name in track.space.names]
    own = [n for n, name in enumerate(names) if name.rpartition(".")[0] == marker.lower()]
    if not own or len(own) == len(names):
        raise _missing(marker, recording)
    rest = track.channels([column for column in range(len(names)) if column not in own])
    if rest.space.kinds == Space.position().kinds:
        rest = replace(rest, space=replace(rest.space, names=POSITION_AXES))
    return rest, track.channels(own)


def _checked(path: Path, name: str, own: Track, motion: Track) -> Track:
    if own.space.kinds not in (Space.position().kinds, Space.pose().kinds):
        raise EsgpError(f"the object {name!r} holds {describe(own.space)}, not a position or pose")
    frames = {own.space.frame, motion.space.frame} - {""}
    if len(frames) > 1 and Kind.POSITION in motion.space.kinds:
        raise EsgpError(
            f"the object {name!r} is in the frame {own.space.frame!r}, "
            f"with no TF to the motion's, {motion.space.frame!r}"
        )
    return without_false_orientations(own, path)


def _sightings(track: Track) -> Track:
    """In order, and without the samples in which a tracker had lost the object."""
    track = track.rows(np.argsort(track.stamps, kind="stable"))
    track = track.rows(np.asarray(np.isfinite(track.points).all(axis=1)))
    for columns in track.space.quaternions:
        track = track.rows(np.abs(np.linalg.norm(track.points[:, columns], axis=1) - 1) < 0.5)
    found = np.asarray(track.points[:, :3].any(axis=1))
    return track.rows(found) if found.any() else track


def _place(name: str, track: Track, start: int, source: str) -> Array:
    seen = _sightings(track)
    if not len(seen.stamps):
        raise EsgpError(f"the object {name!r} is never seen")
    delays = seen.stamps - start
    before, after = delays[delays < 0], delays[delays >= 0]
    if len(before) and not (len(after) and after[0] <= min(-before[-1], _PROMPT)):
        window = (delays >= before[-1] - _WINDOW) & (delays <= before[-1])
    else:
        window = (delays >= after[0]) & (delays <= after[0] + _WINDOW)
        if after[0] > _PROMPT and np.ptp(seen.points[:, :3], axis=0).max() > _STILL_METRES:
            late = after[0] / NANOSECONDS
            warn(source, f"{name!r} is first seen {late:.3g} s in, and may have been moved by then")
    points = seen.points[window]
    place: Array = np.median(points, axis=0)
    for columns in seen.space.quaternions:
        turns = quaternions.normalized(points[:, columns])
        usual = np.linalg.eigh(turns.T @ turns)[1][:, -1]
        turn = np.median(quaternions.facing(turns, usual), axis=0)
        place[columns] = quaternions.facing(turn / np.linalg.norm(turn), turns[0])
    return place

"""From what a recording offers and what the user selects, to one track."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import MAX_CHANNELS, Kind, Space
from esgp_ros.io.recording import Recording, Track, listed, warn
from esgp_ros.io.repair import at_stamps, without_false_orientations
from esgp_ros.settings import words


def selected_names(recording: Recording, select: str) -> list[str]:
    return _parse(recording, select)[0] or list(recording.default)


def select_for(recording: Recording, channels: Sequence[str]) -> str:
    """The `select` that gives a skill's `channels`, where the default leaves some out."""
    tracks = {name.lstrip("/"): name for name in recording.tracks}
    markers = dict.fromkeys(name.rpartition(".")[0] for name in channels)
    if not recording.default and {*markers} <= {*tracks}:
        return ",".join(tracks[name] for name in markers)
    own = [name for name in channels if recording.columns and name in recording.tracks]
    if {*own} <= {*recording.default}:
        return ""
    bodies = [name for name in recording.default if name not in own and len(own) < len(channels)]
    return ",".join([*bodies, *own])


def select_track(path: Path, recording: Recording, select: str) -> Track:
    return without_false_orientations(joined(path, selected(path, recording, select)), path)


def selected(path: Path, recording: Recording, select: str) -> dict[str, Track]:
    """Each word of `select` names tracks or, failing that, channels of the chosen tracks."""
    names, channels = _parse(recording, select)
    if recording.spare and not names and not channels:
        warn(path, f"left out of the motion unless selected: {listed(recording.spare, 12)}")
    # In a table, x may be selected beside a column that is a track of its own.
    beside = recording.default[:1] if names and channels and recording.columns else []
    loading = list(dict.fromkeys([*beside, *names])) or list(recording.default)
    if len(loading) > MAX_CHANNELS:
        raise EsgpError(f"it has more than the limit of {MAX_CHANNELS} channels; use --select")
    tracks = dict(zip(loading, recording.load(loading), strict=True))
    every_channel = [name for track in tracks.values() for name in track.space.names]
    for word in channels:
        if not matching(word, every_channel):
            choices = listed(dict.fromkeys([*recording.tracks, *every_channel]))
            raise EsgpError(f"it has no {word!r}; --select takes {choices}")
    kept = {}
    for name, track in tracks.items():
        if narrow := _narrowed(track, channels):
            kept[name] = narrow
        elif name in names or not channels:
            kept[name] = track
    return kept


def _parse(recording: Recording, select: str) -> tuple[list[str], list[str]]:
    """The tracks that `select` names, and its other words."""
    matches = {word: named_tracks(word, recording) for word in words(select)}
    names = list(dict.fromkeys(name for found in matches.values() for name in found))
    others = [word for word, found in matches.items() if not found]
    if not names and not recording.default:
        raise _no_choice(recording, others)
    return names, others


def named_tracks(word: str, recording: Recording, flag: str = "--select") -> list[str]:
    """The tracks of that name, or of the group of that name. A whole name goes before a part."""
    groups = recording.groups
    whole = [group for group in groups if group.lower() == word.lower()]
    if word in recording.tracks or not whole:
        if found := matching(word, recording.tracks, flag):
            return found
        ends = [group for group in groups if group.lower().endswith(f".{word.lower()}")]
        whole = ends or matching(word, groups, flag)
    return [name for group in whole for name in groups[group] if name in recording.tracks]


def matching(word: str, names: Iterable[str], flag: str = "--select") -> list[str]:
    """The exact name; else in any case; else without its namespace; else as a wildcard."""
    loose = {name: name.lower().lstrip("/") for name in names}
    if word in loose:
        return [word]
    wanted = word.lower().lstrip("/")
    if "*" in word:
        return [name for name, key in loose.items() if fnmatchcase(key, wanted)]
    found = [name for name, key in loose.items() if key == wanted]
    found = found or [name for name, key in loose.items() if re.split("[:/]", key)[-1] == wanted]
    found = found or [name for name, key in loose.items() if key.startswith(f"{wanted}:")]
    if len(found) > 1:
        raise EsgpError(f"{word!r} could be several things; {flag} one of {listed(found)}")
    return found


def _no_choice(recording: Recording, unknown: Sequence[str]) -> EsgpError:
    if not recording.tracks:
        held = listed(f"{name} ({what})" for name, what in recording.others.items())
        return EsgpError(f"it holds no trajectory, {f'only {held}' if held else 'nor any message'}")
    problem = f"it holds {len(recording.tracks)} tracks"
    if unknown:
        other = matching(unknown[0], recording.others)
        problem = f"it has no {unknown[0]!r}"
        if other:
            problem = f"{other[0]} ({recording.others[other[0]]}) is no trajectory"
    return EsgpError(f"{problem}; choose with --select: {listed(recording.tracks)}")


def _narrowed(track: Track, wanted: Sequence[str]) -> Track | None:
    """The channels of `track` that `wanted` names, or None if it names none."""
    space = track.space
    names = list(dict.fromkeys(name for word in wanted for name in matching(word, space.names)))
    if not names:
        return None
    if Kind.JOINT not in space.kinds:
        names.sort(key=space.names.index)
    return track.channels([space.names.index(name) for name in names])


def joined(path: Path, tracks: dict[str, Track]) -> Track:
    """The tracks side by side, at the stamps of the first."""
    first, *others = tracks.values()
    if not others:
        return first
    frames = sorted({track.space.frame for track in tracks.values()} - {""})
    if len(frames) > 1:
        raise EsgpError(f"the tracks are in the frames {listed(frames)}; choose one with --frame")
    space = Space(
        tuple(name for own in channel_names(tracks).values() for name in own),
        tuple(kind for track in tracks.values() for kind in track.space.kinds),
        frames[0] if frames else "",
    )
    blocks = [
        track.points
        if np.array_equal(track.stamps, first.stamps)
        else at_stamps(track, first.stamps, f"{path}, {name}")
        for name, track in tracks.items()
    ]
    return replace(first, points=np.hstack(blocks), space=space)


def channel_names(tracks: Mapping[str, Track]) -> dict[str, list[str]]:
    """Channels keep their names, but for those that would clash: these become `elbow.x`."""
    counts = Counter(channel for track in tracks.values() for channel in track.space.names)
    names = {}
    for name, track in tracks.items():
        own = list(track.space.names)
        if any(counts[channel] > 1 for channel in own):
            is_column = len(own) == 1 and name.rpartition(".")[2] == own[0]
            own = [name] if is_column else [f"{name.lstrip('/')}.{channel}" for channel in own]
        names[name] = own
    return names

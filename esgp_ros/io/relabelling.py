"""`--columns` for a format that names its own channels, such as a bag or a mocap export."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from esgp_ros.geometry.space import Kind
from esgp_ros.io import units
from esgp_ros.io.recording import Recording, Track
from esgp_ros.io.selection import joined
from esgp_ros.io.tables.columns import find_tracks
from esgp_ros.io.tables.headings import Heading
from esgp_ros.io.tables.renaming import Renaming
from esgp_ros.io.tables.sheet import SAMPLE_ROWS


def relabelled(path: Path, recording: Recording, renaming: Renaming) -> Recording:
    if recording.columns or not renaming.rules:
        return recording
    own_load_in = recording.load_in

    def load(names: Sequence[str]) -> list[Track]:
        tracks = zip(names, recording.load(names), strict=True)
        return [_relabelled(path, name, track, renaming) for name, track in tracks]

    def load_in(name: str, frame: str) -> Track:
        track = own_load_in(name, frame) if own_load_in else recording.load([name])[0]
        return _relabelled(path, name, track, renaming)

    return replace(recording, load=load, load_in=load_in)


def _relabelled(path: Path, name: str, track: Track, renaming: Renaming) -> Track:
    """The track's channels are taken as a table's columns, with the values that the file holds."""
    space = track.space
    stated = [
        track.units.get(channel) or ("rad" if kind == Kind.JOINT else "")
        for channel, kind in zip(space.names, space.kinds, strict=True)
    ]
    values = track.points / np.array([units.KNOWN.get(unit, 1.0) for unit in stated])
    old = [
        Heading(column, channel, stated[column], sample=values[:SAMPLE_ROWS, column])
        for column, channel in enumerate(space.names)
    ]
    new = renaming.applied(old, name)
    if new == old and not (renaming.length and Kind.POSITION in space.kinds):
        return track
    parts = {
        part: replace(
            track,
            points=columns.points(lambda column: values[:, column]),
            space=replace(columns.space, frame=space.frame),
        )
        for part, columns in find_tracks(new, length=renaming.length).items()
    }
    return joined(path, parts)

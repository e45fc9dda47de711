"""A selected track with its clock and frame settled, split by its demonstration labels."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Kind
from esgp_ros.io.recording import Track, listed
from esgp_ros.io.settings import ReadSettings
from esgp_ros.live.timeline import NANOSECONDS


def split_track(path: Path, track: Track, settings: ReadSettings) -> dict[str, Track]:
    track = _in_frame(timed(track, settings.input_rate), settings.frame)
    return by_name(path, track)


def by_name(path: Path, track: Track) -> dict[str, Track]:
    """The rows of each demonstration."""
    if track.demos is None:
        return {str(path): track}
    return {f"{path}#{label}": part for label, part in _by_demo(track).items()}


def _by_demo(track: Track) -> dict[object, Track]:
    rows: dict[object, list[int]] = {}
    for row, label in enumerate([] if track.demos is None else track.demos.tolist()):
        rows.setdefault(label, []).append(row)
    objects = {name: _by_demo(own) for name, own in track.objects.items()}
    return {
        label: with_objects(track.rows(np.array(own)), objects, label)
        for label, own in rows.items()
    }


def with_objects(track: Track, parts: Mapping[str, Mapping[Any, Track]], key: object) -> Track:
    """Each object has its own part of that `key`, or stays whole."""
    objects = {name: parts[name].get(key, own) for name, own in track.objects.items()}
    return replace(track, objects=objects)


def timed(track: Track, rate: float) -> Track:
    if track.timed:
        return track
    if not rate:
        raise EsgpError(
            f"it has no clock, only {listed(track.space.names, 10)}; "
            "add a column named time, or give the samples per second with --input-rate"
        )
    seconds = track.stamps / rate
    if np.abs(seconds).max(initial=0) > 4e9:
        raise EsgpError(f"at {rate:g} Hz it would last for centuries; check --input-rate")
    stamps = np.round(seconds * NANOSECONDS).astype(np.int64)
    objects = {name: timed(own, rate) for name, own in track.objects.items()}
    return replace(track, stamps=stamps, timed=True, objects=objects)


def _in_frame(track: Track, frame: str) -> Track:
    if not frame or Kind.POSITION not in track.space.kinds:
        return track
    if track.space.frame not in ("", frame):
        raise EsgpError(f"it is in the frame {track.space.frame!r}, with no TF to {frame!r}")
    return replace(track, space=replace(track.space, frame=frame))

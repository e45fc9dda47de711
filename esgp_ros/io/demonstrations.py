"""From files, folders and bags to demonstrations."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.cleaning import cleaned
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.plausibility import check_plausible
from esgp_ros.io import repair
from esgp_ros.io.folders import ARRAY_SUFFIXES, PathLike, find_recordings
from esgp_ros.io.formats import naming, open_recording
from esgp_ros.io.objects import places_at, select_with_objects
from esgp_ros.io.recording import Track, listed, warn
from esgp_ros.io.selection import select_for
from esgp_ros.io.settings import LISTS, ReadSettings
from esgp_ros.live import segmentation
from esgp_ros.live.agreement import strays
from esgp_ros.live.outliers import Filtered, Observation, Reason
from esgp_ros.live.returns import Role
from esgp_ros.live.segmentation import CutSettings, Segment
from esgp_ros.live.timeline import NANOSECONDS

# The rate at which a recording is searched for rests, for the hint to use `cut`.
_HINT_RATE = 10.0
_HINT_SECONDS = 120.0


class Cut(NamedTuple):
    stream: Demonstration
    segments: list[Segment]

    @classmethod
    def whole(cls, take: Demonstration) -> "Cut":
        """A recording that is one take as it stands."""
        first, last = take.times[[0, -1]].tolist()
        motion = replace(take, times=take.times - first)
        return cls(take, [Segment(Role.TAKE, motion, first, (first, last), Reason.END)])

    @property
    def takes(self) -> list[Demonstration]:
        return [segment.motion for segment in self.segments if segment.role == Role.TAKE]


def read_demonstrations(
    paths: PathLike | Iterable[PathLike],
    rate: float | None = 20.0,
    *,
    cut: bool = False,
    **options: Any,
) -> list[Demonstration]:
    """Read files, folders or bags. Each demonstration is in SI units, and starts at time 0.

    Args:
        paths: one path or several.
        rate: samples a second in the result; None keeps the recording's own samples.
        cut: whether to cut each recording into takes, as the live learner would.
        options: the fields of `ReadSettings`, such as `select`, and of `CutSettings`.
    """
    reading, cutting = _settings(options)
    demonstrations = read_all(find_recordings(paths), reading, cutting if cut else None, rate)
    if cut and cutting.skip_returns:
        try:
            strays(demonstrations, {one.name for one in demonstrations})
        except EsgpError as error:
            warnings.warn(str(error), EsgpWarning, stacklevel=2)
    return demonstrations if rate is None else resample_all(demonstrations, rate, cutting.max_gap)


def read_all(
    recordings: Sequence[Path],
    reading: ReadSettings,
    cutting: CutSettings | None,
    array_rate: float | None = None,
    channels: Sequence[str] = (),
) -> list[Demonstration]:
    """At their own rates, and with short names."""
    folder = shared_folder(recordings)
    return _alike(
        [
            motion
            for path in recordings
            for name, track in read_tracks(path, reading, array_rate, channels).items()
            for motion in make_demonstrations(short_name(name, path, folder), track, cutting)
        ]
    )


def shared_folder(recordings: Sequence[Path]) -> Path:
    folders = [Path(os.path.normpath(path.absolute())).parent for path in recordings]
    return Path(os.path.commonpath(folders))


def short_name(name: str, path: Path, folder: Path) -> str:
    """A name that begins with `path`, without the `folder` that all the recordings share."""
    return os.path.relpath(path, folder) + name.removeprefix(str(path))


def resample_all(
    demonstrations: Iterable[Demonstration], rate: float, max_gap: float
) -> list[Demonstration]:
    """Resampling would hide a gap from `Skill.learn`, so its checks come first."""
    resampled = []
    for demonstration in demonstrations:
        with naming(demonstration.name):
            check_plausible(demonstration, max_gap)
            resampled.append(demonstration.resampled(rate))
    return resampled


def read_tracks(
    path: Path,
    settings: ReadSettings,
    array_rate: float | None = None,
    channels: Sequence[str] = (),
) -> dict[str, Track]:
    """The selected samples of each demonstration in a recording, with their faults still in.

    A bare array with no clock is taken to be at `array_rate`, as `Skill.learn` would take it.
    `channels` are those of a skill, which are read if nothing is selected.
    """
    with open_recording(path, settings) as recording:
        select = settings.select or select_for(recording, channels)
        track = select_with_objects(path, recording, select, settings.objects)
        if (
            path.suffix.lower() in ARRAY_SUFFIXES
            and array_rate
            and not (track.timed or settings.input_rate)
        ):
            warn(path, f"it has no clock and no input_rate, so it is taken at {array_rate:g} Hz")
            track = _timed(track, array_rate)
        return split_track(path, track, settings)


def make_demonstrations(
    name: str, track: Track, cutting: CutSettings | None
) -> list[Demonstration]:
    """The track as one demonstration or, with `cutting`, as one for each motion in it."""
    with naming(name):
        return _cut(name, track, cutting) if cutting else [_whole(name, track)]


def split_track(path: Path, track: Track, settings: ReadSettings) -> dict[str, Track]:
    track = _in_frame(_timed(track, settings.input_rate), settings.frame)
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
        label: _with_objects(track.rows(np.array(own)), objects, label)
        for label, own in rows.items()
    }


def _with_objects(track: Track, parts: Mapping[str, Mapping[Any, Track]], key: object) -> Track:
    """Each object has its own part of that `key`, or stays whole."""
    objects = {name: parts[name].get(key, own) for name, own in track.objects.items()}
    return replace(track, objects=objects)


def _settings(options: dict[str, Any]) -> tuple[ReadSettings, CutSettings]:
    reading, cutting = (
        {each.name for each in fields(kind)} for kind in (ReadSettings, CutSettings)
    )
    if unknown := options.keys() - reading - cutting:
        choices = listed(sorted(reading | cutting))
        raise EsgpError(f"there is no option {min(unknown)!r}; there are {choices}")
    for name in LISTS:
        if not isinstance(options.get(name, ""), str):
            options[name] = ",".join(options[name] or ())
    return (
        ReadSettings(**{name: options[name] for name in reading & options.keys()}),
        CutSettings(**{name: options[name] for name in cutting & options.keys()}),
    )


def _timed(track: Track, rate: float) -> Track:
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
    objects = {name: _timed(own, rate) for name, own in track.objects.items()}
    return replace(track, stamps=stamps, timed=True, objects=objects)


def _in_frame(track: Track, frame: str) -> Track:
    if not frame or Kind.POSITION not in track.space.kinds:
        return track
    if track.space.frame not in ("", frame):
        raise EsgpError(f"it is in the frame {track.space.frame!r}, with no TF to {frame!r}")
    return replace(track, space=replace(track.space, frame=frame))


def _cleaned(track: Track, name: str) -> tuple[Demonstration, int]:
    """The motion from time 0, and the stamp of that moment."""
    motion = cleaned(Demonstration(track.seconds, track.points, track.space, name), name)
    first = np.searchsorted(track.seconds, motion.times[0])
    return replace(motion, times=motion.times - motion.times[0]), int(track.stamps[first])


def _whole(name: str, track: Track) -> Demonstration:
    motion, start = _cleaned(repair.repaired(track, name), name)
    motion = replace(motion, objects=places_at(track, start, name))
    if track.demos is None and _seems_several(motion):
        warn(name, "it seems to hold several motions; --cut makes a demonstration of each")
    return motion


def _seems_several(motion: Demonstration) -> bool:
    """A quick look at the start, so that a long recording costs no more than a short one."""
    ticks = np.arange(0, min(motion.times[-1], _HINT_SECONDS), 1 / _HINT_RATE)
    rows = np.unique(np.searchsorted(motion.times, ticks))
    thinned = [Observation(motion.times[row], motion.points[row]) for row in rows]
    segmenter = segmentation.Segmenter(motion.space, CutSettings())
    found = segmenter.push(Filtered(thinned)) + segmenter.finish()
    # One motion there and back, with no rest in it, is no sign of several.
    return any(b.began - a.began - a.duration > CutSettings.rest_time for a, b in pairwise(found))


def cut_track(name: str, track: Track, cutting: CutSettings) -> list[Cut]:
    """One for each pass of the track's clock."""
    passes = _passes(track)
    objects = {name: _passes(own) for name, own in track.objects.items()}
    cuts = []
    for number, part in passes.items():
        label = name if len(passes) == 1 else f"{name} pass {number}"
        part = repair.in_order(repair.measured(_with_objects(part, objects, number), label), label)
        stream, start = _cleaned(part, label)
        segments = [_placed(one, part, start) for one in segmentation.segment(stream, cutting)]
        cuts.append(Cut(stream, segments))
    return cuts


def _passes(track: Track) -> dict[int, Track]:
    rows = np.split(np.arange(len(track.stamps)), repair.restarts(track))
    return {number: track.rows(own) for number, own in enumerate(rows, 1)}


def _placed(segment: Segment, track: Track, origin: int) -> Segment:
    if segment.role != Role.TAKE:
        return segment
    start = origin + round(segment.began * NANOSECONDS)
    objects = places_at(track, start, segment.motion.name)
    return segment._replace(motion=replace(segment.motion, objects=objects))


def _cut(name: str, track: Track, cutting: CutSettings) -> list[Demonstration]:
    takes = [take for cut in cut_track(name, track, cutting) for take in cut.takes]
    if not takes:
        raise EsgpError(
            f"nothing in it moves by {cutting.min_travel:g} m; lower --min-travel, or drop --cut"
        )
    return takes


def _alike(demonstrations: list[Demonstration]) -> list[Demonstration]:
    """Where files have the same channels in another order, they get the order of the first."""
    space = demonstrations[0].space
    return [
        replace(each, points=space.take(each.points, each.space), space=space)
        if each.space != space
        and each.space.frame == space.frame
        and set(each.space.names) == set(space.names)
        else each
        for each in demonstrations
    ]

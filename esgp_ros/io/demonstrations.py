"""From files, folders and bags to demonstrations."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.plausibility import check_plausible
from esgp_ros.io.cutting import make_demonstrations, moving
from esgp_ros.io.folders import ARRAY_SUFFIXES, PathLike, find_recordings
from esgp_ros.io.formats import naming, open_recording
from esgp_ros.io.objects import select_with_objects
from esgp_ros.io.recording import Track, listed, warn
from esgp_ros.io.selection import select_for
from esgp_ros.io.settings import LISTS, ReadSettings
from esgp_ros.io.splitting import split_track, timed
from esgp_ros.live.agreement import strays
from esgp_ros.live.rest import moves
from esgp_ros.live.segmentation import CutSettings


def read_demonstrations(
    paths: PathLike | Iterable[PathLike],
    rate: float | None = 20.0,
    *,
    cut: bool = False,
    **options: Any,
) -> list[Demonstration]:
    """Read files, folders or bags. Each demonstration is in SI units, and starts at time 0.

    Beside takes that move, one in which nothing does is left out, with a warning.

    Args:
        paths: one path or several.
        rate: samples a second in the result; None keeps the recording's own samples.
        cut: whether to cut each recording into takes, as the live learner would.
        options: the fields of `ReadSettings`, such as `select`, and of `CutSettings`.
    """
    reading, cutting = _settings(options)
    demonstrations = read_all(find_recordings(paths), reading, cutting if cut else None, rate)
    if any(moves(one, cutting) for one in demonstrations):
        demonstrations = moving(demonstrations, cutting)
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
            track = timed(track, array_rate)
        return split_track(path, track, settings)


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

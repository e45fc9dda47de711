"""`esgp inspect FILE`: say what a model, a library, a table or a bag holds."""

import argparse
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from esgp_ros.cli.flags import read_flags
from esgp_ros.cli.inputs import add_read_flags
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SUFFIX, SkillLibrary
from esgp_ros.io.demonstrations import split_track
from esgp_ros.io.folders import find_recordings
from esgp_ros.io.formats import open_recording
from esgp_ros.io.recording import Track, describe, listed
from esgp_ros.io.selection import select_track
from esgp_ros.io.settings import ReadSettings

_ZIP_MAGIC = b"PK\x03\x04"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="a model, table or bag, or a folder"
    )
    add_read_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = read_flags(arguments, ReadSettings)
    for path in arguments.files:
        for line in _library(path) if _is_model(path) else _recordings(path, settings):
            # Names come from the file, and must not reach the terminal as control codes.
            print("".join(letter if letter.isprintable() else "?" for letter in line))


def _is_model(path: Path) -> bool:
    if path.is_dir():
        return any(path.glob("*" + SUFFIX))
    if path.suffix == SUFFIX or not path.is_file():
        return path.suffix == SUFFIX
    with path.open("rb") as file:
        return path.suffix.lower() not in (".xlsx", ".ods", ".npz") and file.read(4) == _ZIP_MAGIC


def _library(path: Path) -> Iterator[str]:
    for name, skill in SkillLibrary.load(path).items():
        count = len(skill.demonstrations)
        yield f"{name}: a skill at {skill.rate:g} Hz, from {count} demonstration{'s' * (count > 1)}"
        yield f"  {_channels(skill.space)}"
        chosen = (f"{field} = {value}" for field, value in asdict(skill.settings).items())
        yield f"  settings: {', '.join(chosen)}"
        yield "  demonstrations, by name:"
        yield from _aligned(
            {
                motion.name: f"{len(motion.times)} samples, {np.ptp(motion.times):.2f} s"
                for motion in skill.demonstrations
            }
        )
        yield from (f"  {line}" for line in str(skill.report).splitlines())


def _recordings(folder: Path, settings: ReadSettings) -> Iterator[str]:
    for path in find_recordings(folder):
        with open_recording(path, settings) as recording:
            yield f"{path}: {recording.format}"
            if len(recording.tracks) != 1 or recording.others:
                yield "  tracks, for --select:" if recording.tracks else "  no trajectory"
                yield from _aligned(recording.tracks)
            if recording.others:
                yield "  other contents:"
                yield from _aligned(recording.others)
            if settings.select or recording.default:
                yield from _track(path, select_track(path, recording, settings.select), settings)


def _track(path: Path, track: Track, settings: ReadSettings) -> Iterator[str]:
    yield f"  {_channels(track.space)}"
    if not (track.timed or settings.input_rate):
        yield f"  {len(track.stamps)} samples with no clock; --input-rate gives one"
        return
    parts = split_track(path, track, settings)
    yield f"  {len(parts)} demonstration{'s' * (len(parts) != 1)}:"
    yield from _aligned({name: _samples(part) for name, part in parts.items()})
    complete = track.points[np.isfinite(track.points).all(axis=1)]
    if len(complete):
        spans = zip(track.space.names, complete.min(axis=0), complete.max(axis=0), strict=True)
        yield "  ranges, in SI units:"
        yield from _aligned({name: f"{low:.4g} to {high:.4g}" for name, low, high in spans})


def _channels(space: Space) -> str:
    frame = f" in frame {space.frame}" if space.frame else ""
    return f"channels: {listed(space.names)} ({describe(space)}{frame})"


def _samples(track: Track) -> str:
    text = f"{len(track.stamps)} samples"
    if len(track.stamps) > 1 and (step := np.median(np.diff(track.seconds))) > 0:
        text += f", {np.ptp(track.seconds):.2f} s, {1 / step:.4g} Hz"
    if missing := int(np.sum(~np.isfinite(track.points).all(axis=1))):
        text += f", {missing} with missing values"
    return text


def _aligned(descriptions: Mapping[str, str]) -> Iterator[str]:
    width = min(max(map(len, descriptions), default=0), 48)
    return (f"    {name:<{width}}  {text}" for name, text in descriptions.items())

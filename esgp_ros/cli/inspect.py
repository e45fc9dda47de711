"""`esgp inspect FILE`: say what a model, a library, a table or a bag holds, and how it is cut."""

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from esgp_ros.cli.flags import read_flags
from esgp_ros.cli.inputs import add_cut_flags, add_read_flags, resolve_observed
from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically
from esgp_ros.geometry.objects import Objects
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.library import SUFFIX, SkillLibrary
from esgp_ros.imitation.preparation import prepared
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.io.cutting import Cut, Mark, as_recorded, cut_track, make_demonstrations, moving
from esgp_ros.io.demonstrations import resample_all, shared_folder, short_name
from esgp_ros.io.folders import find_recordings
from esgp_ros.io.formats import naming, open_recording
from esgp_ros.io.objects import places_at, select_with_objects
from esgp_ros.io.recording import Recording, Track, describe, listed
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.splitting import by_name, split_track
from esgp_ros.live.agreement import strays
from esgp_ros.live.journal import saved_from
from esgp_ros.live.rest import moves
from esgp_ros.live.segmentation import CutSettings

_ZIP_MAGIC = b"PK\x03\x04"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="a model, table or bag, or a folder"
    )
    add_read_flags(parser)
    parser.add_argument("--observed", nargs="+", help="a partner's markers, topics or channels")
    add_cut_flags(parser)
    parser.add_argument(
        "--plot", type=Path, metavar="PNG", help="draw each recording, with its takes marked"
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.plot and arguments.plot.suffix.lower() != ".png":
        raise EsgpError(f"--plot takes the name of a .png file, not {arguments.plot}")
    models = [path for path in arguments.files if _is_model(path)]
    others = [path for path in arguments.files if path not in models]
    recordings = find_recordings(others) if others else []
    resolve_observed(arguments, recordings)
    reading, cutting = read_flags(arguments, ReadSettings), read_flags(arguments, CutSettings)
    cuts: list[Cut] = []
    for path in models:
        _show(_library(path))
        skills = SkillLibrary.load(path).values() if arguments.plot else ()
        cuts += [Cut.whole(take) for skill in skills for take in skill.demonstrations]
    takes, refusals, kept = [], [], 0
    recorded: list[tuple[Demonstration, list[Mark]]] = []
    for path in recordings:
        short = partial(short_name, path=path, folder=shared_folder(recordings))
        parts = _recording(path, reading, arguments.observed, short)
        # A learner knew of its starts and stops, and of earlier takes, so only its record is true.
        saved = saved_from(path) if arguments.cut and cutting == CutSettings() else None
        if saved is not None:
            with naming(str(path)):
                recorded += [one for entry in parts.items() for one in as_recorded(*entry, saved)]
            kept += sum(take.is_kept for take in saved)
            _show(_ranges(list(parts.values())))
            continue
        try:
            own = [cut for entry in parts.items() for cut in _cuts(*entry, cutting, arguments.cut)]
        except EsgpError as error:
            if arguments.cut or arguments.plot:
                raise
            own = []
            refusals.append(error)
        _show(_ranges([cut.stream for cut in own] or list(parts.values())))
        cuts += own
        takes += [take for cut in own for take in cut.takes]
    _show(_record(recorded, kept))
    left_out: dict[str, str] = {}
    if refusals:
        _show(f"esgp learn would refuse: {error}" for error in refusals)
    elif takes or (arguments.cut and cuts):
        left_out, verdict = _verdict(takes, cutting, arguments.cut)
        _show(line for cut in cuts for line in _segments(cut, left_out) if arguments.cut)
        _show([verdict])
    if arguments.plot:
        # Matplotlib takes a second to load.
        from esgp_ros.evaluation.take_plot import draw_takes

        marked = [(cut.stream, list(_marks(cut, left_out))) for cut in cuts]
        write_atomically(arguments.plot, draw_takes(recorded + marked))


def _show(lines: Iterable[str]) -> None:
    for line in lines:
        # Names come from the file, and must not reach the terminal as control codes.
        print("".join(letter if letter.isprintable() else "?" for letter in line))


def _cuts(name: str, track: Track, cutting: CutSettings, is_cut: bool) -> list[Cut]:
    if not track.timed:
        raise EsgpError(f"{name}: it has no clock; give the samples per second with --input-rate")
    if not is_cut:
        return list(map(Cut.whole, make_demonstrations(name, track, None)))
    with naming(name):
        return cut_track(name, track, cutting)


def _verdict(
    takes: list[Demonstration], cutting: CutSettings, is_cut: bool
) -> tuple[dict[str, str], str]:
    """Why `esgp learn` would leave takes out, and what it would do. Its warnings are given."""
    if not takes:
        return {}, "esgp learn would refuse: nothing moves by --min-travel"
    left_out = {take.name: "nothing moves" for take in takes if not moves(take, cutting)}
    unshared = "too few takes share its motion"
    try:
        resampled = resample_all(moving(takes, cutting), SkillSettings.rate, cutting.max_gap)
        left_out |= dict.fromkeys(strays(resampled, [t.name for t in takes if is_cut]), unshared)
        kept = prepared([one for one in resampled if one.name not in left_out], SkillSettings.rate)
    except EsgpError as error:
        refused = {take.name: unshared for take in takes if is_cut}
        return refused | left_out, f"esgp learn would refuse: {error}"
    return left_out, f"esgp learn would use {len(kept)} demonstration{'s' * (len(kept) != 1)}"


def _segments(cut: Cut, left_out: Mapping[str, str]) -> Iterator[str]:
    yield f"{cut.stream.name}, cut:"
    for segment in cut.segments:
        what = segment.motion.name or f"left out: {segment.role}"
        if what in left_out:
            what += f", left out: {left_out[what]}"
        elif segment.motion.objects:
            what += f", {_places(segment.motion.objects)}"
        yield _span(segment.began, segment.began + segment.duration, what)


def _marks(cut: Cut, left_out: Mapping[str, str]) -> Iterator[Mark]:
    for segment in cut.segments:
        name = segment.motion.name
        label = name.removeprefix(cut.stream.name) if name else segment.role.name.lower()
        label += "\nleft out" * (name in left_out)
        is_kept = bool(name) and name not in left_out
        yield Mark(segment.began, segment.began + segment.duration, label, is_kept)


def _record(recorded: Sequence[tuple[Demonstration, list[Mark]]], kept: int) -> Iterator[str]:
    for stream, marks in recorded:
        yield f"{stream.name}, as the learner cut it:"
        yield from (_span(mark.first, mark.last, mark.text) for mark in marks)
    if recorded:
        yield f"the learner kept {kept} take{'s' * (kept != 1)}; esgp learn --cut would cut anew"


def _span(first: float, last: float, text: str) -> str:
    return f"  {first:7.2f} to {last:7.2f} s  {text}"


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


def _recording(
    path: Path, settings: ReadSettings, observed: Sequence[str], short: Callable[[str], str]
) -> dict[str, Track]:
    """Shows what it holds, and gives the selected track of each demonstration."""
    with open_recording(path, settings) as recording:
        _show(_contents(path, recording))
        if not (settings.select or settings.objects or recording.default):
            if recording.tracks:
                _show(["esgp learn would refuse, until --select chooses among the tracks"])
            return {}
        track = select_with_objects(path, recording, settings.select, settings.objects)
        is_timed = track.timed or settings.input_rate
        parts = split_track(path, track, settings) if is_timed else by_name(path, track)
        parts = {short(name): part for name, part in parts.items()}
        _show(_demonstrations(track.space, parts))
        if observed:
            _show([f"  observed: {listed(track.space.channels(observed))}"])
        return parts


def _contents(path: Path, recording: Recording) -> Iterator[str]:
    yield f"{path}: {recording.format}"
    if recording.columns:
        yield "  columns:"
        yield from _aligned(recording.columns)
        return
    yield "  tracks, for --select:" if recording.tracks else "  no trajectory"
    yield from _aligned(recording.tracks)
    if recording.others:
        yield "  other contents:"
        yield from _aligned(recording.others)


def _demonstrations(space: Space, parts: Mapping[str, Track]) -> Iterator[str]:
    yield f"  {_channels(space)}"
    yield f"  {len(parts)} demonstration{'s' * (len(parts) != 1)}:"
    yield from _aligned({name: _samples(part) for name, part in parts.items()})
    if any(part.objects and part.timed for part in parts.values()):
        yield "  objects, at the start:"
        starts = {name: places_at(part, part.stamps[0], name) for name, part in parts.items()}
        yield from _aligned({name: _places(own) for name, own in starts.items()})


def _ranges(motions: Sequence[Demonstration | Track]) -> Iterator[str]:
    points = np.vstack([motion.points for motion in motions] or [np.empty((0, 0))])
    complete = points[np.isfinite(points).all(axis=1)]
    if len(complete):
        spans = zip(motions[0].space.names, complete.min(axis=0), complete.max(axis=0), strict=True)
        yield "  ranges, in SI units:"
        yield from _aligned({name: f"{low:.4g} to {high:.4g}" for name, low, high in spans})


def _places(objects: Objects) -> str:
    return "; ".join(
        f"{name} at {' '.join(f'{value:.4g}' for value in place)}"
        for name, place in objects.items()
    )


def _channels(space: Space) -> str:
    frame = f" in frame {space.frame}" if space.frame else ""
    return f"channels: {listed(space.names)} ({describe(space)}{frame})"


def _samples(track: Track) -> str:
    text = f"{len(track.stamps)} samples"
    if not track.timed:
        text += " with no clock; --input-rate gives one"
    elif len(track.stamps) > 1 and (step := np.median(np.diff(track.seconds))) > 0:
        text += f", {np.ptp(track.seconds):.2f} s, {1 / step:.4g} Hz"
    if missing := int(np.sum(~np.isfinite(track.points).all(axis=1))):
        text += f", {missing} with missing values"
    return text


def _aligned(descriptions: Mapping[str, str]) -> Iterator[str]:
    width = min(max(map(len, descriptions), default=0), 48)
    return (f"    {name:<{width}}  {text}" for name, text in descriptions.items())

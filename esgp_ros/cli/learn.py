"""`esgp learn`: learn a skill from demonstrations."""

import argparse
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path

import numpy as np

from esgp_ros.cli.flags import add_flags, read_flags
from esgp_ros.cli.inputs import add_input_arguments, read_inputs, resolve_observed
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.files import write_atomically
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.library import SUFFIX
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.skill import Skill
from esgp_ros.live.agreement import strays
from esgp_ros.live.locking import locked


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    add_flags(parser, SkillSettings)


def run(arguments: argparse.Namespace) -> None:
    resolve_observed(arguments, arguments.inputs)
    settings = read_flags(arguments, SkillSettings)
    check_output(arguments.output)
    takes = read_inputs(arguments, settings.rate, to_learn=True)
    if arguments.cut and not settings.rhythmic:
        takes = without_strays(takes)
    skill = Skill.learn(takes, **asdict(settings))
    with locked(arguments.output.resolve().parent):
        save(skill, arguments.output)


def without_strays(
    pieces: list[Demonstration], taught: Sequence[Demonstration] = ()
) -> list[Demonstration]:
    """The pieces of a cut recording whose motion another piece, or a taught take, repeats."""
    try:
        left_out = strays([*taught, *pieces], {piece.name for piece in pieces})
    except EsgpError as error:
        raise EsgpError(f"{error}. To see them: esgp inspect --cut --plot cut.png INPUT") from error
    if len(left_out) == len(pieces):
        raise EsgpError(f"{', '.join(left_out)} shares no motion with the skill; nothing is added")
    for name in left_out:
        notice = f"{name} shares no motion with any other take, and is left out"
        warnings.warn(notice, EsgpWarning, stacklevel=2)
    return [piece for piece in pieces if piece.name not in left_out]


def save(skill: Skill, path: Path) -> None:
    """Under the folder's lock. A model that may hold the only copy of a take is kept beside it."""
    if path.is_file() and path.stat().st_size and not _holds_all_of(skill, path):
        copies = (path.with_name(f"{path.name}.{number}") for number in count(1))
        copy = next(copy for copy in copies if not copy.exists())
        write_atomically(copy, path.read_bytes())
        print(f"the old {path} held other takes, and is kept as {copy}")
    skill.save(path)
    print(describe(skill, path))


def _holds_all_of(skill: Skill, path: Path) -> bool:
    try:
        old = Skill.load(path).demonstrations
    except EsgpError:
        return False
    new = [one.points for one in skill.demonstrations]
    return all(
        any(one.points.shape == points.shape and np.allclose(one.points, points) for points in new)
        for one in old
    )


def check_output(path: Path) -> None:
    """A slip such as `esgp learn -o *.csv` must not cost a recording."""
    if path.suffix != SUFFIX and path.is_file() and path.stat().st_size:
        try:
            Skill.load(path)
        except EsgpError as error:
            raise EsgpError(f"{path} is not a model, so it is not replaced; change -o") from error


def describe(skill: Skill, path: Path) -> str:
    takes, channels = len(skill.demonstrations), ", ".join(skill.space.names)
    noun = "demonstration" if takes == 1 else "demonstrations"
    return f"{path}: {takes} {noun} of {channels} at {skill.rate:g} Hz\n{skill.report}"

"""`esgp learn`: learn a skill from demonstrations."""

import argparse
from dataclasses import asdict
from pathlib import Path

from esgp_ros.cli.flags import add_flags, read_flags
from esgp_ros.cli.inputs import add_input_arguments, read_inputs
from esgp_ros.errors import EsgpError
from esgp_ros.imitation.library import SUFFIX
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.skill import Skill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    add_flags(parser, SkillSettings)


def run(arguments: argparse.Namespace) -> None:
    settings = read_flags(arguments, SkillSettings)
    check_output(arguments.output)
    skill = Skill.learn(read_inputs(arguments, settings.rate), **asdict(settings))
    skill.save(arguments.output)
    print(describe(skill, arguments.output))


def check_output(path: Path) -> None:
    """A slip such as `esgp learn -o *.csv` must not cost a recording."""
    if path.suffix != SUFFIX and path.is_file() and path.stat().st_size:
        try:
            Skill.load(path)
        except EsgpError as error:
            raise EsgpError(f"{path} is not a model, so it is not replaced; change -o") from error


def describe(skill: Skill, path: Path) -> str:
    count, channels = len(skill.demonstrations), ", ".join(skill.space.names)
    noun = "demonstration" if count == 1 else "demonstrations"
    return f"{path}: {count} {noun} of {channels} at {skill.rate:g} Hz\n{skill.report}"

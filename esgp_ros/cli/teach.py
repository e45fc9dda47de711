"""`esgp teach`: add demonstrations to a saved skill, or take some out."""

import argparse
from dataclasses import replace
from pathlib import Path

from esgp_ros.cli.inputs import add_input_arguments, read_inputs
from esgp_ros.cli.learn import check_output, save, without_strays
from esgp_ros.files import version
from esgp_ros.imitation.skill import Skill
from esgp_ros.io.demonstrations import shared_folder
from esgp_ros.io.folders import find_recordings
from esgp_ros.live.locking import locked


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    add = actions.add_parser("add", help="learn again with more demonstrations")
    remove = actions.add_parser("remove", help="learn again without some")
    for action in (add, remove):
        action.add_argument("model", type=Path, metavar="MODEL")
        action.add_argument("-o", "--output", type=Path, help="write here, not over MODEL")
    add_input_arguments(add)
    remove.add_argument("names", nargs="+", metavar="NAME", help="as `esgp inspect` lists them")


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output or arguments.model
    if arguments.output:
        check_output(output)
    # If a learner saves the model during the fit, the change is made again to what it saved.
    while True:
        loaded = version(arguments.model)
        change = _add if arguments.action == "add" else _remove
        skill = change(Skill.load(arguments.model), arguments)
        with locked(output.resolve().parent):
            if version(arguments.model) == loaded:
                return save(skill, output)


def _add(skill: Skill, arguments: argparse.Namespace) -> Skill:
    arguments.objects = arguments.objects or ",".join(skill.demonstrations[0].objects)
    takes = read_inputs(arguments, skill.rate, channels=skill.space.names, to_learn=True)
    if {one.name for one in takes} & {one.name for one in skill.demonstrations}:
        # Files of one name from two folders are told apart by the folder.
        folder = shared_folder(find_recordings(arguments.inputs)).name
        takes = [replace(one, name=f"{folder}/{one.name}") for one in takes]
    if arguments.cut and not skill.settings.rhythmic:
        takes = without_strays(takes, skill.demonstrations)
    return skill.with_demonstrations(takes)


def _remove(skill: Skill, arguments: argparse.Namespace) -> Skill:
    """A take from a file may be named with more of its path than the model keeps."""
    known = [one.name for one in skill.demonstrations]
    names = [
        max((own for own in known if f"/{name}".endswith(f"/{own}")), key=len, default=name)
        for name in arguments.names
    ]
    return skill.without_demonstration(*names)

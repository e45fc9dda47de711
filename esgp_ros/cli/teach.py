"""`esgp teach`: add demonstrations to a saved skill, or take some out."""

import argparse
from pathlib import Path

from esgp_ros.cli.inputs import add_input_arguments, read_inputs
from esgp_ros.cli.learn import check_output, describe
from esgp_ros.imitation.skill import Skill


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
    skill = Skill.load(arguments.model)
    if arguments.output:
        check_output(arguments.output)
    if arguments.action == "add":
        skill = skill.with_demonstrations(read_inputs(arguments, skill.rate))
    else:
        skill = skill.without_demonstration(*arguments.names)
    output = arguments.output or arguments.model
    skill.save(output)
    print(describe(skill, output))

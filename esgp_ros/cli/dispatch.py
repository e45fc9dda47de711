"""Runs one of several subcommands, and imports that one alone.

A subcommand is a module with `add_arguments(parser)` and `run(arguments) -> int | None`.
"""

import argparse
from collections.abc import Mapping, Sequence
from importlib import import_module


def dispatch(program: str, commands: Mapping[str, tuple[str, str]], argv: Sequence[str]) -> int:
    """Run the command that `argv` names. `commands` gives each name's module and summary."""
    parser = argparse.ArgumentParser(prog=program)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, summary) in commands.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:
            import_module(module).add_arguments(subparser)
    arguments = parser.parse_args(argv)
    return import_module(commands[arguments.command][0]).run(arguments) or 0

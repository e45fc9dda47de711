"""The arguments that name and interpret recordings, shared by every command that reads them."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from esgp_ros.cli.flags import add_flags, read_flags
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.io.cutting import moving
from esgp_ros.io.demonstrations import read_all, resample_all
from esgp_ros.io.folders import find_recordings
from esgp_ros.io.partners import with_partner
from esgp_ros.io.settings import LISTS, ReadSettings
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.settings import words


class _AddToList(argparse.Action):
    """`--select a --select b` means `--select a,b`."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: str | Sequence[Any] | None,
        option_string: str | None = None,
    ) -> None:
        setattr(namespace, self.dest, f"{getattr(namespace, self.dest)},{values}".lstrip(","))


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", type=Path, nargs="+", metavar="INPUT", help="tables, bags, or folders of them"
    )
    add_read_flags(parser)
    add_cut_flags(parser)


def add_cut_flags(parser: argparse.ArgumentParser) -> None:
    cutting = parser.add_argument_group("cutting a long recording into demonstrations")
    cutting.add_argument("--cut", action="store_true", help="cut into takes, as the learner would")
    add_flags(cast(argparse.ArgumentParser, cutting), CutSettings)


def add_read_flags(parser: argparse.ArgumentParser) -> None:
    reading = parser.add_argument_group("reading", conflict_handler="resolve")
    add_flags(cast(argparse.ArgumentParser, reading), ReadSettings)
    for own in ReadSettings.declared():
        if own.name in LISTS:
            reading.add_argument(f"--{own.name}", action=_AddToList, default="", help=own.help)


def resolve_observed(arguments: argparse.Namespace, inputs: Sequence[Path]) -> None:
    """`--observed` names tracks as `--select` does. This turns them into the skill's own names."""
    if arguments.observed and inputs:
        reading, names = read_flags(arguments, ReadSettings), words(",".join(arguments.observed))
        first = find_recordings(inputs)[0]
        arguments.select, arguments.observed = with_partner(first, reading, names)


def read_inputs(
    arguments: argparse.Namespace,
    rate: float,
    objects: Sequence[str] = (),
    channels: Sequence[str] = (),
    to_learn: bool = False,
) -> list[Demonstration]:
    """A model's `objects` and `channels` are looked for, unless the flags name others."""
    reading, cutting = read_flags(arguments, ReadSettings), read_flags(arguments, CutSettings)
    reading = replace(reading, objects=reading.objects or ",".join(objects))
    # Read at their own rate first: a command's default rate must not stand in for a missing clock.
    motions = read_all(
        find_recordings(arguments.inputs),
        reading,
        cutting if arguments.cut else None,
        channels=channels,
    )
    return resample_all(moving(motions, cutting) if to_learn else motions, rate, cutting.max_gap)

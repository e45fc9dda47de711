"""Checks of a user's parameters. ROS only warns of a missing file, and ignores an unknown key."""

import difflib
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

from esgp_ros.errors import EsgpError
from esgp_ros.nodes import NODES
from esgp_ros.parameter_file import read_sections
from esgp_ros.settings import Settings

_OF_ROS = ("qos_overrides.", "use_sim_time", "start_type_description_service")


def checked_file(config: str) -> str:
    """The absolute path of a launch file's `config`, or "" for none. Raises if it is wrong."""
    if not config:
        return ""
    path = Path(config).expanduser().absolute()
    for node, parameters in read_sections(path):
        if node in NODES:
            _check_keys(parameters, (), path)
        elif meant := difflib.get_close_matches(node, NODES, 1, cutoff=0.85):
            raise EsgpError(f"{path}: there is no node {node!r}; did you mean {meant[0]!r}?")
    return str(path)


def check_given(node: Any, arguments: Sequence[str]) -> None:
    """Raises for a key on the command line, or in a file there, that cannot be meant as it is."""
    own, name = list(node.get_parameters_by_prefix("")), node.get_name()
    for flag, value in pairwise(arguments):
        if flag in ("-p", "--param"):
            _check_keys([value.partition(":=")[0].rpartition(":")[2]], own, flag)
        elif flag == "--params-file":
            for section, parameters in read_sections(Path(value)):
                if section in (name, "*", "**"):
                    _check_keys(parameters, own, value, name if section == name else "")


def _check_keys(keys: Collection[str], own: Collection[str], where: object, node: str = "") -> None:
    """Keys for one `node` must be its `own`. Those that every node is given may be another's."""
    unknown = [key for key in keys if key not in own and not key.startswith(_OF_ROS)]
    known = set(own)
    for module in () if node else NODES:
        if not known.issuperset(unknown):
            # A node whose libraries are missing cannot be running.
            with suppress(ImportError):
                import_module(f"esgp_ros.nodes.{module}")
            known |= _declared(Settings)
    for key in unknown:
        if key not in known:
            meant = difflib.get_close_matches(key, sorted(known), 1)
            owner = f"the {node} has no" if node else "no node has the"
            advice = f"; did you mean {meant[0]!r}?" if meant else ""
            raise EsgpError(f"{where}: {owner} parameter {key!r}{advice}")


def _declared(kind: type[Settings]) -> set[str]:
    return {one.name for one in kind.declared()}.union(*map(_declared, kind.__subclasses__()))

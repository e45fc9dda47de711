"""One node of a launch, and the parameter files that put its settings in order."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from esgp_ros.harness.launch.arguments import Argument, LaunchRequest, parameters_in

# ROS merges the sections that share a key, and then applies them in order of first appearance, so
# a later file can lose to an earlier one. These keys match every node, and no user writes them.
_DEFAULTS_KEY, _CHOSEN_KEY = "/**/**", "/**/**/**"


@dataclass(frozen=True)
class Program:
    """Each beats the one before: the `shipped` files, `defaults`, the user's file, `chosen`."""

    node: str
    chosen: Mapping[str, Any] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    shipped: Sequence[str] = ()
    remappings: Mapping[str, str] = field(default_factory=dict)
    ends_the_launch: bool = False

    def parameter_files(self, request: LaunchRequest, scratch: Path) -> list[str]:
        """In their order. Those that are not the user's are written into `scratch`."""
        defaults: dict[str, Any] = {}
        for name in self.shipped:
            defaults |= parameters_in(request.shipped / f"{name}.yaml", self.node)
        defaults |= self.defaults
        first = _written(scratch / f"{self.node}-defaults.yaml", _DEFAULTS_KEY, defaults)
        last = _written(scratch / f"{self.node}-arguments.yaml", _CHOSEN_KEY, self.chosen)
        return [file for file in (first, request.config, last) if file]


@dataclass(frozen=True)
class Graph:
    """What one launch file starts.

    A node that refuses its parameters fails any launch. One that crashes fails it only if it is
    `unattended`: otherwise the others go on, and the executor stops the arm.
    """

    arguments: Sequence[Argument]
    programs: Callable[[LaunchRequest], list[Program]]
    unattended: bool = False
    namespace: str = ""


def _written(file: Path, key: str, parameters: Mapping[str, Any]) -> str:
    """JSON is YAML in which every text is quoted, so that ROS takes none for a number."""
    if not parameters:
        return ""
    file.write_text(json.dumps({key: {"ros__parameters": parameters}}, ensure_ascii=False), "utf-8")
    return str(file)

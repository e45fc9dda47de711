"""Launch arguments. An empty one leaves its parameter to the user's file, or to the default."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from esgp_ros.errors import EsgpError
from esgp_ros.nodes.common.configuration import checked_file
from esgp_ros.parameter_file import read_sections


class Argument(NamedTuple):
    """One with no `default` is required. `read` turns its text into a parameter's value."""

    name: str
    help: str
    default: str | None = ""
    read: Callable[[str], Any] = str


def switch(text: str) -> bool:
    return bool(["false", "true"].index(text))


CONFIG = Argument("config", "your parameter file, for any of the nodes")
_WANTED: dict[object, str] = {switch: "true or false", int: "a whole number", float: "a number"}


class LaunchRequest:
    """What a user asks for: the launch arguments that are not empty, and the parameter file."""

    def __init__(self, declared: Iterable[Argument], texts: Mapping[str, str], share: Path) -> None:
        self.shipped = share / "config"
        self.given = {
            own.name: _value(own, text)
            for own in declared
            if (text := texts.get(own.name, own.default))
        }
        self.config = checked_file(self.given.get("config", ""))

    def chosen(self, *names: str) -> dict[str, Any]:
        return {name: self.given[name] for name in names if name in self.given}

    def configured(self, node: str, name: str) -> Any:
        """The value that the parameter file gives to `node`, or None."""
        return parameters_in(Path(self.config), node).get(name) if self.config else None

    def value(self, node: str, name: str) -> Any:
        """The argument of that name, or else the parameter file's value, or None."""
        return self.given.get(name, self.configured(node, name))


def parameters_in(file: Path, node: str) -> dict[str, Any]:
    sections = (own for name, own in read_sections(file) if name in (node, "*", "**"))
    return {name: value for section in sections for name, value in section.items()}


def _value(argument: Argument, text: str) -> Any:
    try:
        return argument.read(text)
    except ValueError as error:
        raise EsgpError(f"{argument.name}:={text} must be {_WANTED[argument.read]}") from error

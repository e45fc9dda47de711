"""Reading a ROS parameter file, and changing some of its keys."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically

_PARAMETERS = "ros__parameters"


def read_sections(path: Path) -> list[tuple[str, dict[str, Any]]]:
    """Each node's name in a parameter file, without its namespace, and its parameters."""
    try:
        content = yaml.safe_load(_read(path))
    except yaml.YAMLError as error:
        raise EsgpError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    return list(_sections({} if content is None else content, "", path))


def update_parameter_file(path: Path, node: str, values: Mapping[str, object]) -> None:
    """Set these parameters of `node`. The rest of the text stays, comments and all."""
    text = ""
    if path.exists():
        read_sections(path)
        text = _read(path)
    for key, value in values.items():
        text = _with(text, node, key, _inline(value))
    try:
        sections = _sections(yaml.safe_load(text), "", path)
        is_sound = any(name == node and values.items() <= own.items() for name, own in sections)
    except yaml.YAMLError:
        is_sound = False
    if not is_sound:
        raise EsgpError(f"cannot change {path} safely; copy {', '.join(values)} into it by hand")
    write_atomically(path, text.encode())


def _inline(value: object) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=math.inf).strip()[1:-1]


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise EsgpError(f"cannot read the parameter file {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise EsgpError(f"{path} is no ROS parameter file: it is not UTF-8 text") from error


def _with(text: str, node: str, key: str, value: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    section = _section_of(yaml.compose(text), node, "")
    if section is None:
        lines = [text.rstrip(), ""] * bool(text.strip())
        return newline.join(
            [*lines, f"/**/{node}:", f"  {_PARAMETERS}:", f"    {key}: {value}", ""]
        )
    for name, old in section.value:
        if name.value == key:
            # A block sequence's own mark reaches to the next key.
            is_block = isinstance(old, yaml.SequenceNode) and not old.flow_style
            end = (old.value[-1] if is_block else old).end_mark.index
            return f"{text[: name.end_mark.index]}: {value}{text[end:]}"
    first = section.value[0][0].start_mark
    gap = ", " if section.flow_style else newline + " " * first.column
    return f"{text[: first.index]}{key}: {value}{gap}{text[first.index :]}"


def _section_of(tree: Any, node: str, name: str) -> Any:
    """The last mapping of `node`'s parameters in a composed document, since the last one wins."""
    for key, branch in reversed(tree.value if isinstance(tree, yaml.MappingNode) else []):
        if key.value == _PARAMETERS:
            if (
                name.rpartition("/")[2] == node
                and isinstance(branch, yaml.MappingNode)
                and branch.value
            ):
                return branch
        elif found := _section_of(branch, node, key.value):
            return found
    return None


def _sections(tree: Any, name: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(tree, Mapping):
        what = repr(name) if name else "each value"
        raise EsgpError(
            f"{path} is no ROS parameter file: {what} must lie under NODE: {_PARAMETERS}"
        )
    for key, branch in tree.items():
        if key == _PARAMETERS:
            yield name.rpartition("/")[2], dict(_flattened(branch or {}, ""))
        else:
            yield from _sections(branch, str(key), path)


def _flattened(tree: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(tree, Mapping):
        for key, branch in tree.items():
            yield from _flattened(branch, f"{name}.{key}" if name else str(key))
    else:
        yield name, tree

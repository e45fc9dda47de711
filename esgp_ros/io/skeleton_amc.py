"""Reads Acclaim files: a skeleton (ASF) and its motions (AMC)."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import TypeAlias

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.io.skeleton import Skeleton, SkeletonJoint, SkeletonMotion, read_lines, read_numbers

# A block of an ASF file: the words that follow each keyword.
_Block: TypeAlias = dict[str, list[str]]


def read_amc(
    path: str | os.PathLike[str], asf: str | os.PathLike[str] | None = None, rate: float = 120.0
) -> SkeletonMotion:
    """AMC states no rate; 120 Hz is CMU's. For 07_01.amc, `asf` defaults to 07.asf beside it."""
    lines = read_lines(path)
    skeleton, in_radians = _read_asf(Path(asf) if asf else _skeleton_beside(Path(path)))
    flags = {words[0].upper() for _, words in lines if words[0][0] == ":"}
    frames = _frames(str(path), [line for line in lines if line[1][0][0] != ":"], skeleton)
    values = np.array(frames)
    if ":RADIANS" in flags or (in_radians and ":DEGREES" not in flags):
        angles = [name[-2] == "r" for name in skeleton.channels]
        values[:, angles] = np.degrees(values[:, angles])
    return SkeletonMotion(skeleton, values, rate)


def _skeleton_beside(path: Path) -> Path:
    found = sorted(file for file in path.parent.iterdir() if file.suffix.lower() == ".asf")
    same_subject = [file for file in found if _subject(file) == _subject(path)]
    same_name = [file for file in found if file.stem == path.stem]
    for candidates in (same_name, same_subject):
        if len(candidates) == 1:
            return candidates[0]
    raise EsgpError(f"{path} needs its skeleton: put one file {_subject(path)}.asf beside it")


def _subject(path: Path) -> str:
    return re.split("[-_]", path.stem)[0]


def _frames(path: str, lines: list[tuple[int, list[str]]], skeleton: Skeleton) -> list[Array]:
    sizes = {joint.name: len(joint.channels) for joint in skeleton.joints if joint.channels}
    frames: dict[int, dict[str, Array]] = {}
    current = None
    for number, (name, *words) in lines:
        where = f"{path}, line {number}"
        if name.isdecimal() and not words:
            if current is not None and int(name) != current + 1:
                raise EsgpError(f"{where}: frame {name} follows frame {current}")
            current = int(name)
            frames[current] = {}
        elif current is None:
            raise EsgpError(f"{where}: {name[:20]!r} is not a frame number; is this AMC in UTF-8?")
        elif name not in sizes:
            raise EsgpError(f"{where}: the skeleton has no moving bone {name!r}")
        else:
            frames[current][name] = read_numbers(words, sizes[name], where)
    if not frames:
        raise EsgpError(f"{path} holds no frames")
    for index, frame in frames.items():
        if missing := sizes.keys() - frame.keys():
            raise EsgpError(f"{path}: frame {index} lacks {min(missing)}")
    return [np.concatenate([frame[name] for name in sizes]) for frame in frames.values()]


def _read_asf(path: Path) -> tuple[Skeleton, bool]:
    """The skeleton, and whether its angles are in radians."""
    sections: dict[str, list[list[str]]] = defaultdict(list)
    section = ""
    for _, words in read_lines(path):
        if words[0][0] == ":":
            section = words[0].lower()
        else:
            sections[section].append(words)
    if not sections[":root"]:
        raise EsgpError(f"{path} is not ASF in UTF-8: it has no :root section")
    in_radians = "".join(_block(sections[":units"]).get("angle", [])).lower().startswith("rad")
    children: dict[str, list[str]] = defaultdict(list)
    for parent, *names in sections[":hierarchy"]:
        children[parent] += names
    root = _root(_block(sections[":root"]), str(path))
    return _tree(root, _bones(sections[":bonedata"]), children, in_radians, str(path)), in_radians


def _block(lines: list[list[str]]) -> _Block:
    return {keyword.lower(): words for keyword, *words in lines}


def _bones(lines: list[list[str]]) -> dict[str, _Block]:
    starts = [index for index, words in enumerate(lines) if words[0].lower() == "begin"]
    blocks = [
        _block(lines[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=False)
    ]
    return {" ".join(block.get("name", [])): block for block in blocks}


def _root(block: _Block, path: str) -> SkeletonJoint:
    where = f"{path}, :root"
    start = [
        read_numbers(block.get(key, ["0"] * 3), 3, where) for key in ("position", "orientation")
    ]
    if np.any(start):
        raise EsgpError(f"{where}: only a position and an orientation of 0 0 0 are supported")
    return SkeletonJoint(
        "root", -1, np.zeros(3), _channels(block.get("order", []), "tr", where), False
    )


def _tree(
    root: SkeletonJoint,
    bones: dict[str, _Block],
    children: dict[str, list[str]],
    in_radians: bool,
    path: str,
) -> Skeleton:
    """A bone turns about its parent's tip, so that is where its joint goes."""
    joints = [root]
    waiting = [(name, 0, np.zeros(3)) for name in reversed(children["root"])]
    while waiting:
        name, parent, offset = waiting.pop()
        if name not in bones:
            raise EsgpError(f"{path}: the hierarchy names {name!r} twice, or it has no bone data")
        bone, where = bones.pop(name), f"{path}, bone {name}"
        channels = _channels(bone.get("dof", []), "r", where)
        joints.append(
            SkeletonJoint(name, parent, offset, channels, False, _axes(bone, in_radians, where))
        )
        tip = read_numbers(bone.get("direction", []), 3, f"{where}, direction")
        tip *= read_numbers(bone.get("length", []), 1, f"{where}, length")
        waiting += [(child, len(joints) - 1, tip) for child in reversed(children[name])]
        if not children[name]:
            joints.append(SkeletonJoint(f"{name}_end", len(joints) - 1, tip))
    if bones:
        raise EsgpError(f"{path}: the hierarchy leaves out the bone {min(bones)!r}")
    return Skeleton(tuple(joints))


def _channels(words: list[str], kinds: str, where: str) -> tuple[str, ...]:
    allowed = [kind + axis for kind in kinds for axis in "xyz"]
    for word in words:
        if word.lower() not in allowed:
            raise EsgpError(f"{where}: the channel {word!r} is not one of {', '.join(allowed)}")
    return tuple(word.lower() for word in words)


def _axes(bone: _Block, in_radians: bool, where: str) -> Array:
    *words, order = bone.get("axis") or ["0", "0", "0", "xyz"]
    if sorted(order.lower()) != ["x", "y", "z"]:
        raise EsgpError(f"{where}: the axis line must end with an order such as XYZ")
    # The angles are always listed as x, y, z, whatever the order in which they apply.
    angles = read_numbers(words, 3, f"{where}, axis")[["xyz".index(axis) for axis in order.lower()]]
    axes: Array = Rotation.from_euler(order.lower(), angles, degrees=not in_radians).as_matrix()
    return axes

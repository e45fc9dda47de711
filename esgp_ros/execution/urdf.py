"""Reads one kinematic chain from a URDF. Meshes are not opened, so they need not be present."""

import math
import os
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.chain import Chain, Joint

MAX_URDF_BYTES = 16 * 2**20
_MOVABLE = ("revolute", "continuous", "prismatic")


def read_chain(path: str | os.PathLike[str], base: str, tip: str) -> Chain:
    """The chain from link `base` to link `tip` of the URDF file at `path`."""
    try:
        with Path(path).expanduser().open("rb") as file:
            return parse_chain(file.read(MAX_URDF_BYTES + 1), base, tip)
    except OSError as error:
        raise EsgpError(f"cannot read {path}: {error.strerror}") from error
    except EsgpError as error:
        raise EsgpError(f"{path}: {error}") from error


def parse_chain(urdf: str | bytes, base: str, tip: str) -> Chain:
    """The chain from link `base` ("" for the root) to link `tip` of a URDF's text."""
    robot = _parse(urdf)
    links = [link.get("name", "") for link in robot.findall("link")]
    for link in (base or tip, tip):
        if link not in links:
            raise EsgpError(f"the URDF has no link {link!r}; its links are {', '.join(links)}")
    above = {_link(joint, "child"): joint for joint in robot.findall("joint")}
    down = _from_root(tip, above)
    base = base or (_link(down[0], "parent") if down else tip)
    up = _from_root(base, above)
    if _root(base, up) != _root(tip, down):
        raise EsgpError(f"no joints connect {base!r} to {tip!r}")
    backward = [_reversed(joint, base) for joint in reversed(up) if joint not in down]
    chain = Chain.of(base, [*backward, *(_part(joint) for joint in down if joint not in up)])
    if not chain.joints:
        raise EsgpError(f"no joint moves between {base!r} and {tip!r}")
    return chain


def _parse(urdf: str | bytes) -> Element:
    if len(urdf) > MAX_URDF_BYTES:
        raise EsgpError(f"the URDF is over the limit of {MAX_URDF_BYTES // 2**20} MiB")
    # Like ROS, ignore namespaces: real files use prefixes such as `drake:` without declaring them.
    parser, tree = expat.ParserCreate(), TreeBuilder()
    parser.StartElementHandler, parser.EndElementHandler = tree.start, tree.end
    try:
        parser.Parse(urdf.lstrip(), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise EsgpError(f"the URDF is not valid XML: {error}") from error
    robot = tree.close()
    if robot.tag != "robot":
        raise EsgpError(f"a URDF starts with <robot>, not <{robot.tag}>")
    if any(element.tag.startswith("xacro:") for element in robot.iter()):
        raise EsgpError("this is a xacro file; expand it first: xacro FILE > robot.urdf")
    return robot


def _from_root(link: str, above: dict[str, Element]) -> list[Element]:
    joints: list[Element] = []
    while link in above:
        if len(joints) == len(above):
            raise EsgpError(f"the URDF's joints form a loop at link {link!r}")
        joints.append(above[link])
        link = _link(above[link], "parent")
    return joints[::-1]


def _root(link: str, joints: list[Element]) -> str:
    return _link(joints[0], "parent") if joints else link


def _link(joint: Element, role: str) -> str:
    name = _attribute(joint, role, "link")
    if not name:
        raise EsgpError(f"joint {joint.get('name')!r} names no {role} link")
    return name


def _reversed(joint: Element, base: str) -> Array:
    if joint.get("type") != "fixed":
        raise EsgpError(
            f"the base {base!r} moves with joint {joint.get('name')!r}, which does not lead to "
            "the tip; are base and tip swapped?"
        )
    return np.linalg.inv(_origin(joint))


def _part(joint: Element) -> Joint | Array:
    name, kind = joint.get("name", ""), joint.get("type")
    if kind == "fixed":
        return _origin(joint)
    if kind not in _MOVABLE or joint.find("mimic") is not None:
        raise EsgpError(
            f"joint {name!r} is a {'mimic' if kind in _MOVABLE else kind} joint; choose a base "
            f"and a tip with only fixed, {', '.join(_MOVABLE)} joints between them"
        )
    axis = _numbers(joint, "axis", "xyz", (1, 0, 0))
    if not axis.any():
        raise EsgpError(f"the axis of joint {name!r} is zero")
    unit_axis = axis / np.linalg.norm(axis)
    # Exporters write a velocity of 0 where the designer gave none.
    max_speed = abs(float(_numbers(joint, "limit", "velocity", (0,))[0])) or math.inf
    return Joint(name, _origin(joint), unit_axis, kind == "prismatic", *_range(joint), max_speed)


def _range(joint: Element) -> tuple[float, float]:
    if joint.get("type") == "continuous":
        return -math.inf, math.inf
    lower, upper = (float(_numbers(joint, "limit", end, (0,))[0]) for end in ("lower", "upper"))
    soft_lower, soft_upper = (
        float(_numbers(joint, "safety_controller", f"soft_{end}_limit", (hard,))[0])
        for end, hard in (("lower", lower), ("upper", upper))
    )
    # Exporters write zeros for soft limits that the designer did not give.
    if soft_lower < soft_upper:
        lower, upper = max(lower, soft_lower), min(upper, soft_upper)
    if lower >= upper:
        raise EsgpError(
            f"joint {joint.get('name')!r} has no room between its limits, {lower:g} and "
            f"{upper:g}; give it a <limit>, or make it fixed"
        )
    return lower, upper


def _origin(joint: Element) -> Array:
    origin = np.eye(4)
    roll_pitch_yaw = _numbers(joint, "origin", "rpy", (0, 0, 0))
    origin[:3, :3] = Rotation.from_euler("xyz", roll_pitch_yaw).as_matrix()
    origin[:3, 3] = _numbers(joint, "origin", "xyz", (0, 0, 0))
    return origin


def _numbers(joint: Element, tag: str, attribute: str, default: tuple[float, ...]) -> Array:
    text = _attribute(joint, tag, attribute)
    what = f"<{tag} {attribute}={text!r}> of joint {joint.get('name')!r}"
    return finite_array(text.split() or default, what, (len(default),))


def _attribute(joint: Element, tag: str, attribute: str) -> str:
    element = joint.find(tag)
    return "" if element is None else element.get(attribute, "")

"""Units as headers spell them, and their size in SI."""

import math
import re

from esgp_ros.errors import EsgpError


def _spellings(sizes: dict[str, float]) -> dict[str, float]:
    return {word: size for words, size in sizes.items() for word in words.split()}


METRES = _spellings(
    {
        "m meter meters metre metres": 1.0,
        "dm decimeters decimetres": 0.1,
        "cm centimeter centimeters centimetre centimetres": 0.01,
        "mm millimeter millimeters millimetre millimetres": 0.001,
        "um µm μm": 1e-6,
        "in inch inches": 0.0254,
        "ft foot feet": 0.3048,
    }
)
RADIANS = _spellings({"rad radian radians": 1.0, "deg degree degrees °": math.pi / 180})
SECONDS = _spellings(
    {
        "s sec secs second seconds": 1.0,
        "ms msec millis milliseconds": 1e-3,
        "us µs μs usec micros microseconds": 1e-6,
        "ns nsec nanos nanoseconds": 1e-9,
        "min minutes": 60.0,
        "days": 86400.0,
    }
)
KNOWN = METRES | RADIANS | SECONDS
EFFORTS = ("n", "nm", "n m", "n.m", "n*m", "n·m", "nmm", "kn")

_BRACKETED = re.compile(r"(.*?)[ _]*[(\[]\s*([^()\[\]]*[^()\[\]\d\s][^()\[\]]*)[)\]]")
_SUFFIXED = re.compile(r"(.+?)(?: in |[ _/,-]+)([^\W_]+)")
_IN_TITLE = re.compile(r"\b(?:units?\W+(?:(?:are|in) )*|in )(\w+)\b(?![/^])", re.IGNORECASE)


def split_unit(heading: str) -> tuple[str, str]:
    """The name and unit in `x [mm]`, `x (mm)`, `x_mm` or `x/mm`. The unit may be ""."""
    heading = " ".join(heading.split()).removesuffix(" []")
    if match := _BRACKETED.fullmatch(heading):
        return match[1], match[2].strip(" .").lower()
    match = _SUFFIXED.fullmatch(heading)
    # As the end of a name, these are more often words than units.
    if not match or match[2].lower() not in KNOWN.keys() - {"in", "min", "foot", "feet", "ft"}:
        return heading, ""
    name, unit = match[1].rstrip(" _/"), match[2].lower()
    if unit in SECONDS and (rate := split_unit(name))[1] in METRES | RADIANS:
        return rate[0], f"{rate[1]}/{unit}"
    # Yaskawa's first joint is called s.
    return (heading, "") if len(unit) == 1 and "joint" in name.lower() else (name, unit)


def length_in_title(title: str) -> str:
    """The unit in `Units: mm` or `positions in mm`, or "" if there is not exactly one."""
    found = {word.lower() for word in _IN_TITLE.findall(title)} & METRES.keys() - {"in", "foot"}
    return found.pop() if len(found) == 1 else ""


def metres(unit: str) -> float:
    """The size of a unit of length. No unit means metres."""
    if unit and unit.lower() not in METRES:
        raise EsgpError(f"positions are in {unit!r}, which is not one of m, cm, mm, in or ft")
    return METRES.get(unit.lower(), 1.0)

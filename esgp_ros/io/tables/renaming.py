"""`--columns`: the names and units that a user gives to columns."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import POSITION_AXES
from esgp_ros.io import units
from esgp_ros.io.recording import listed
from esgp_ros.io.tables.headings import Heading
from esgp_ros.settings import words

_RULE = re.compile(r"(.+?)\s*=\s*([^=]*?)\s*(?:[(\[]\s*([^\d()\[\]]+?)\s*[)\]])?")


class Rule(NamedTuple):
    pattern: str
    name: str
    unit: str

    def new_name(self, heading: Heading, owner: str) -> str | None:
        """None if the rule is not about this column, which is of the track `owner`."""
        pattern = re.compile(re.escape(self.pattern).replace(r"\*", "(.*)"), re.IGNORECASE)
        name, number = heading.name, "" if "*" in self.pattern else f"c{heading.column}"
        known_as = [name, number, f"{name} [{heading.unit}]", f"{owner}.{name}", f"{owner}/{name}"]
        if match := next(filter(None, map(pattern.fullmatch, known_as)), None):
            return self.name.replace("*", match[1] if match.groups() else "*") or name
        if heading.array and pattern.fullmatch(heading.array):
            return f"{self.name}_{name.rpartition('_')[2]}" if self.name else name
        return None


class Renaming:
    """The rules of one reading. It remembers which were used, since a misspelt one must be told."""

    def __init__(self, text: str) -> None:
        self.rules = [_rule(part) for part in words(text)]
        self._unused = dict.fromkeys(self.rules)
        self._seen: dict[str, None] = {}

    @property
    def length(self) -> str:
        """`x=[mm]` holds for every position that states no unit, whatever its columns' names."""
        return next((rule.unit for rule in self.rules if _is_of_positions(rule)), "")

    def applied(self, headings: Iterable[Heading], owner: str = "") -> list[Heading]:
        result = []
        for old in headings:
            self._seen[old.name], new = None, old
            for rule in self.rules:
                # A rule may give the unit of a column that an earlier one has named.
                for candidate in (old, new) if not rule.name else (old,):
                    if (name := rule.new_name(candidate, owner)) is not None:
                        name = name if rule.name else new.name
                        new = replace(new, name=name, unit=rule.unit or new.unit)
                        self._unused.pop(rule, None)
            result.append(new)
        return result

    def check_used(self) -> None:
        unused = [rule.pattern for rule in self._unused if not _is_of_positions(rule)]
        if unused and self._seen:
            raise EsgpError(
                f"--columns names {unused[0]!r}, but its columns are {listed(self._seen, 30)}"
            )


def _is_of_positions(rule: Rule) -> bool:
    return rule.pattern.lower() in POSITION_AXES and not rule.name and rule.unit in units.METRES


def _rule(text: str) -> Rule:
    match = _RULE.fullmatch(text)
    if not match or not (match[2] or match[3]):
        raise EsgpError(f"--columns takes COLUMN=NAME [UNIT], as in 'c0=x [mm]', not {text!r}")
    name, unit = (match[2], match[3].lower()) if match[3] else units.split_unit(match[2])
    if name.lower() in units.METRES | units.RADIANS and not unit:
        name, unit = "", name.lower()
    if unit and unit not in {*units.KNOWN, *units.EFFORTS} and "/" not in unit:
        raise EsgpError(
            f"--columns has the unit {unit!r}; use m, cm, mm, in, rad, deg, s, ms or ns"
        )
    return Rule(match[1], name, unit)

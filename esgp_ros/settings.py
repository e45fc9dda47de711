"""Settings are frozen dataclasses, declared once. Flags, parameters and docs derive from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from esgp_ros.errors import EsgpError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Setting:
    """The declaration of one field. Its type is that of its default."""

    name: str
    default: Any
    help: str
    choices: tuple[str, ...]
    above: float | None
    minimum: float | None
    maximum: float | None

    def check(self, value: Any) -> None:
        if self.choices and value not in self.choices:
            raise EsgpError(f"{self.name} is {value!r}; choose one of {', '.join(self.choices)}")
        if isinstance(value, float) and not math.isfinite(value):
            raise EsgpError(f"{self.name} is {value}; it must be finite")
        if self.above is not None and value <= self.above:
            raise EsgpError(f"{self.name} is {value}; it must be above {self.above}")
        if self.minimum is not None and value < self.minimum:
            raise EsgpError(f"{self.name} is {value}; it must be at least {self.minimum}")
        if self.maximum is not None and value > self.maximum:
            raise EsgpError(f"{self.name} is {value}; it must be at most {self.maximum}")


def setting(
    default: Value,
    help: str,
    *,
    choices: Sequence[str] = (),
    above: float | None = None,
    minimum: float | None = None,
    maximum: float | None = None,
) -> Value:
    """Declare a field of a `Settings` class: a bool, int, float or str, or a tuple of one kind."""
    limits = {"choices": tuple(choices), "above": above, "minimum": minimum, "maximum": maximum}
    return field(default=default, metadata={"help": help, **limits})


@dataclass(frozen=True)
class Settings:
    """The base of every settings class. An instance is always within its declared limits."""

    def __post_init__(self) -> None:
        for declared in self.declared():
            declared.check(getattr(self, declared.name))

    @classmethod
    def declared(cls) -> list[Setting]:
        return [Setting(entry.name, entry.default, **entry.metadata) for entry in fields(cls)]


def words(text: str) -> list[str]:
    """The items of a list that a user writes with commas."""
    return [word.strip() for word in text.split(",") if word.strip()]

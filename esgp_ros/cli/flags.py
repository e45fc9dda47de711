"""Command-line flags made from a settings class."""

import argparse
from typing import Any, TypeVar

from esgp_ros.settings import Setting, Settings

Chosen = TypeVar("Chosen", bound=Settings)


def add_flags(parser: argparse.ArgumentParser, settings: type[Settings]) -> None:
    for declared in settings.declared():
        parser.add_argument(
            "--" + declared.name.replace("_", "-"), default=declared.default, **_options(declared)
        )


def read_flags(arguments: argparse.Namespace, settings: type[Chosen]) -> Chosen:
    values = {declared.name: getattr(arguments, declared.name) for declared in settings.declared()}
    return settings(
        **{name: tuple(value) if type(value) is list else value for name, value in values.items()}
    )


def _options(declared: Setting) -> dict[str, Any]:
    default, text = declared.default, declared.help.replace("%", "%%")
    if isinstance(default, bool):
        return {"action": argparse.BooleanOptionalAction if default else "store_true", "help": text}
    if default not in ("", ()):
        text += " (default: %(default)s)"
    if isinstance(default, tuple):
        return {"nargs": "+", "type": type(default[0]) if default else str, "help": text}
    return {"type": type(default), "choices": declared.choices or None, "help": text}

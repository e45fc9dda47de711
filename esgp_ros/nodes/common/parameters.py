"""Node parameters made from a settings class."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar, get_args, get_type_hints

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from esgp_ros.errors import EsgpError
from esgp_ros.settings import Settings

Chosen = TypeVar("Chosen", bound=Settings)
_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def declare_settings(node: Node, kind: type[Chosen], changeable: Collection[str] = ()) -> Chosen:
    """Declare a parameter for each field, read-only unless `changeable`, and read them all."""
    hints = get_type_hints(kind)
    values = {}
    for declared in kind.declared():
        name, default = declared.name, declared.default
        if not node.has_parameter(name):
            descriptor = ParameterDescriptor(
                description=declared.help,
                additional_constraints=", ".join(declared.choices),
                read_only=name not in changeable,
                # ROS would refuse `rate: 20` for a float, so types are checked here instead.
                dynamic_typing=True,
            )
            listed = list(default) if isinstance(default, tuple) else default
            node.declare_parameter(name, listed, descriptor)
        values[name] = _converted(name, node.get_parameter(name).value, hints[name])
    return kind(**values)


class Changes(Generic[Chosen]):
    """Hands changed settings to `apply`, which may refuse them by raising `EsgpError`."""

    def __init__(self, settings: Chosen, apply: Callable[[Chosen], None]) -> None:
        self._settings = settings
        self._apply = apply
        self._hints = get_type_hints(type(settings))

    def __call__(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        try:
            changed = {
                parameter.name: _converted(parameter.name, parameter.value, hint)
                for parameter in parameters
                if (hint := self._hints.get(parameter.name))
            }
            settings = replace(self._settings, **changed)
            if settings != self._settings:
                self._apply(settings)
        except EsgpError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._settings = settings
        return SetParametersResult(successful=True)


def _converted(name: str, value: Any, hint: Any) -> Any:
    if get_args(hint):
        # An empty list has no type in ROS: it arrives as no value, or is given as "".
        if value is None or value == "":
            return ()
        items = value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
        return tuple(_converted(name, item, get_args(hint)[0]) for item in items)
    if type(value) is hint or (type(value) is int and hint in (float, str)):
        return hint(value)
    raise EsgpError(f"the parameter {name} is {value!r}; it must be {_KIND_NAMES[hint]}")

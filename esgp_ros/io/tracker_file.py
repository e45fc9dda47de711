"""The tracker node's parameter file, so that a bag is tracked offline as it would be live."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml

from esgp_ros.errors import EsgpError
from esgp_ros.io.settings import ReadSettings
from esgp_ros.vision.settings import TrackerSettings


@dataclass(frozen=True)
class TrackerSetup:
    """The node's parameters that bear on the points that it gives."""

    tracker: TrackerSettings = field(default_factory=TrackerSettings)
    left_calibration: str = ""
    right_calibration: str = ""
    rectified: bool = False
    camera_frame: str = ""
    frame: str = ""
    transform: tuple[float, ...] = ()


def read_tracker_setup(settings: ReadSettings) -> TrackerSetup:
    values = _parameters(Path(settings.tracker)) if settings.tracker else {}
    if settings.markers:
        values["markers"] = tuple(name.strip() for name in settings.markers.split(","))
    tracker = TrackerSettings(**_fields_of(TrackerSettings(), values))
    return TrackerSetup(**{**_fields_of(TrackerSetup(), values), "tracker": tracker})


def _fields_of(defaults: Any, values: dict[str, Any]) -> dict[str, Any]:
    """Those of `values` that `defaults` has, each checked against the type of its default."""
    chosen = {}
    for name in values.keys() & {each.name for each in fields(defaults)}:
        value, kind = values[name], type(getattr(defaults, name))
        if kind is tuple:
            value = tuple(value) if isinstance(value, list | tuple) else (value,)
        if type(value) is not kind and (type(value), kind) != (int, float):
            raise EsgpError(f"the tracker's parameter {name} is {value!r}, not a {kind.__name__}")
        chosen[name] = value
    return chosen


def _parameters(path: Path) -> dict[str, Any]:
    try:
        nodes = yaml.safe_load(path.read_bytes())
        sections = [nodes[name] for name in nodes if name.endswith(("tracker", "*"))]
        values = {key: value for each in sections for key, value in each["ros__parameters"].items()}
    except OSError as error:
        raise EsgpError(f"cannot read {path}: {error.strerror}") from error
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, IndexError) as error:
        raise EsgpError(f"{path} is not a ROS parameter file like config/tracker.yaml") from error
    if not sections:
        raise EsgpError(f"{path} has no parameters for a node named tracker")
    return values

"""The model file: a zip of `skill.json` and plain `.npy` arrays. Reading it runs no code.

Every format holds the settings, the space and the demonstrations in the same way. Format 2 adds the
learned model, whole. Any other is learned again from its demonstrations.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from tokenize import TokenError
from typing import Any

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import Objects
from esgp_ros.geometry.obstacles import Obstacles
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.file import archive, records
from esgp_ros.imitation.forecaster import Forecaster
from esgp_ros.imitation.objects import TaughtObjects
from esgp_ros.imitation.preparation import check_size
from esgp_ros.imitation.report import Report
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.steering import Steering
from esgp_ros.imitation.training import Trained, train
from esgp_ros.model.calibration import Calibration
from esgp_ros.model.esgp import PointToPoint
from esgp_ros.model.normalization import Normalization
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.periodic.limit_cycle import Periodic

FORMAT_VERSION = 2
_HEADER = "skill.json"
_NORMALIZATION = ("centre", "scale", "references", "starts")
_DAMAGE = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
)


def encode(trained: Trained) -> bytes:
    members: dict[str, bytes] = {}
    forecaster = trained.forecaster
    for index, one in enumerate(trained.demonstrations):
        records.dump(one.times, f"demonstrations/{index}/times", members)
        records.dump(one.points, f"demonstrations/{index}/points", members)
    for name in _NORMALIZATION:
        records.dump(getattr(forecaster.normalization, name), f"normalization/{name}", members)
    header = {
        "format_version": FORMAT_VERSION,
        "settings": asdict(trained.settings),
        "space": asdict(forecaster.normalization.space),
        "demonstrations": [one.name for one in trained.demonstrations],
        "objects": [_places(one.objects) for one in trained.demonstrations],
        "report": asdict(replace(trained.report, objects=())),
        "calibration": records.dump(forecaster.calibration, "calibration", members),
        "model": records.dump(forecaster.model, "model", members),
        "frames": records.dump(forecaster.objects, "frames", members),
    }
    return archive.pack({_HEADER: json.dumps(header, indent=1).encode(), **members})


def decode(data: bytes) -> Trained:
    members = archive.unpack(data)
    if _HEADER not in members:
        raise EsgpError(f"it is a zip, but not a model: it has no {_HEADER}")
    try:
        header = json.loads(members[_HEADER])
        if header["format_version"] > FORMAT_VERSION:
            raise EsgpError(
                f"it is in format version {header['format_version']}, and this release reads up "
                f"to {FORMAT_VERSION}; install a newer esgp_ros"
            )
        stored = header["settings"]
        settings = SkillSettings(**{**stored, "observed": tuple(stored.get("observed", ()))})
        taught = _demonstrations(header, members, settings.rate)
        if header["format_version"] < FORMAT_VERSION:
            return train(taught, settings, Parameters())
        with np.errstate(divide="raise", over="raise", invalid="raise"):
            forecaster = _forecaster(header, members, settings, taught[0].space)
            _prove(forecaster, taught[0])
        return Trained(settings, taught, _report(header["report"], forecaster), forecaster)
    except _DAMAGE as error:
        raise EsgpError(f"it is damaged ({type(error).__name__}: {error})") from error


def _demonstrations(
    header: Any, members: Mapping[str, bytes], rate: float
) -> tuple[Demonstration, ...]:
    fields, taught = header["space"], []
    names, frame = tuple(map(str, fields["names"])), str(fields["frame"])
    space = Space(names, tuple(map(Kind, fields["kinds"])), frame)
    for index, name in enumerate(header["demonstrations"]):
        times = records.load_array(f"demonstrations/{index}/times.npy", members)
        points = records.load_array(f"demonstrations/{index}/points.npy", members)
        objects = header["objects"][index] if header["format_version"] > 1 else None
        taught.append(Demonstration(times, points, space, str(name), objects))
    check_size([len(one.times) - 1 for one in taught], space, rate)
    return tuple(taught)


def _forecaster(
    header: Any, members: Mapping[str, bytes], settings: SkillSettings, space: Space
) -> Forecaster:
    arrays = [records.load_array(f"normalization/{name}.npy", members) for name in _NORMALIZATION]
    model = records.load(Periodic if settings.rhythmic else PointToPoint, header["model"], members)
    calibration = records.load(Calibration, header["calibration"], members)
    if min(calibration.dims, *calibration.scales, calibration.factor, calibration.power) <= 0:
        raise ValueError("the calibration must be positive")
    objects = records.load(TaughtObjects | None, header["frames"], members)
    centre, scale, references, starts = arrays
    observed = space.channels(settings.observed)
    units = Normalization(space, centre, scale, references, starts, observed)
    return Forecaster(units, model, calibration, settings.rate, objects)


def _places(objects: Objects) -> dict[str, list[float]]:
    return {name: place.tolist() for name, place in objects.items()}


def _report(fields: Any, forecaster: Forecaster) -> Report:
    error, coverage = (
        None if fields["coverage"] is None else float(fields[name])
        for name in ("expected_error", "coverage")
    )
    misfits, plan_errors = map(str, fields["misfits"]), map(float, fields["plan_errors"])
    uses = forecaster.objects.uses if forecaster.objects else ()
    return Report(error, coverage, tuple(misfits), str(fields["unit"]), tuple(plan_errors), uses)


def _prove(forecaster: Forecaster, demonstration: Demonstration) -> None:
    """Arrays that do not fit each other fail here, and not later in a live node."""
    forecaster = forecaster.placed(demonstration.objects)
    points = forecaster.normalization.seen.space.take(demonstration.points, demonstration.space)
    motion = forecaster.after(forecaster.after(None, points[0], None), points[1], None)
    steering = Steering(forecaster.rate, horizon=1)
    forecaster.plan(motion, steering, Obstacles())
    if not np.isfinite(forecaster.forecast(motion, steering).covariance).all():
        raise ValueError("its forecast is not finite")

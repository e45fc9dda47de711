"""The model file: a zip of `skill.json` and plain `.npy` arrays. Reading it runs no code."""

import io
import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from tokenize import TokenError
from typing import Any

import numpy as np

from esgp_ros.arrays import Array, finite_array
from esgp_ros.core.latent.latent_map import LatentMap
from esgp_ros.core.reservoir import Reservoir
from esgp_ros.core.sparse import SparsePosterior
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation import preparation
from esgp_ros.imitation.chart import Chart
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.dynamics.exemplars import Exemplars
from esgp_ros.imitation.dynamics.field import KERNEL, Field, Senses
from esgp_ros.imitation.dynamics.parts import Parts
from esgp_ros.imitation.dynamics.rhythm import Rhythm
from esgp_ros.imitation.dynamics.selection import MOST_EXEMPLARS
from esgp_ros.imitation.dynamics.stroke import Stroke
from esgp_ros.imitation.file import archive
from esgp_ros.imitation.forecaster import Forecaster
from esgp_ros.imitation.report import Report
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.steering import Steering
from esgp_ros.imitation.training import Trained

FORMAT_VERSION = 1
_HEADER = "skill.json"
_CHART = ("centre", "scale", "references", "starts")
_RESERVOIR = ("weights", "input_weights", "bias")
_POSTERIOR = ("points", "weights", "explained")
_LATENT = ("pseudo_targets", "pseudo_inputs", "projection")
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
    chart, model = trained.forecaster.chart, trained.forecaster.model
    header = {
        "format_version": FORMAT_VERSION,
        "settings": asdict(trained.settings),
        "space": asdict(chart.space),
        "demonstrations": [one.name for one in trained.demonstrations],
        "exemplars": trained.exemplars,
        "report": asdict(trained.report),
        "covariance_scale": model.scale,
    }
    arrays = _named("chart", chart, _CHART)
    for index, one in enumerate(trained.demonstrations):
        arrays |= _named(f"demonstrations/{index}", one, ("times", "points"))
    if isinstance(model, Stroke):
        senses = model.field.senses
        header["tolerance"] = model.tolerance
        arrays |= _named("reservoir", senses, ("memory",))
        arrays |= _named("reservoir", senses.reservoir, _RESERVOIR)
        arrays |= _named("gp", model.field.posterior, _POSTERIOR)
        if senses.latent_map:
            arrays |= _named("latent", senses.latent_map, _LATENT)
    return archive.pack({_HEADER: json.dumps(header, indent=1).encode(), **arrays})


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
        with np.errstate(divide="raise", over="raise", invalid="raise"):
            return _proven(_trained(header, members))
    except _DAMAGE as error:
        raise EsgpError(f"it is damaged ({type(error).__name__}: {error})") from error


def _trained(header: Any, members: Mapping[str, bytes]) -> Trained:
    settings, fields = SkillSettings(**header["settings"]), header["space"]
    names, frame = tuple(map(str, fields["names"])), str(fields["frame"])
    space = Space(names, tuple(map(Kind, fields["kinds"])), frame)
    chart = Chart(space, *_arrays("chart", members, _CHART))
    taught = []
    for index, name in enumerate(header["demonstrations"]):
        times, points = _arrays(f"demonstrations/{index}", members, ("times", "points"))
        taught.append(Demonstration(times, points, space, str(name)))
    exemplars = [taught[index].points for index in header["exemplars"]]
    preparation.check_size([len(points) - 1 for points in exemplars], space, settings.rate)
    motions = [chart.flatten_motion(points) for points in exemplars]

    scale = _positive(header["covariance_scale"])
    model: Stroke | Rhythm
    if settings.rhythmic:
        model = Rhythm.of(motions, settings.seed, scale)
    elif len(motions) > MOST_EXEMPLARS:
        raise ValueError("too many exemplars")
    else:
        field, tolerance = _field(header, members), _positive(header["tolerance"])
        model = Stroke(Exemplars.of(motions), field, settings.seed, Parts(), scale, tolerance)
    forecaster = Forecaster(chart, model, settings.rate)
    return Trained(settings, tuple(taught), _report(header), forecaster, header["exemplars"])


def _field(header: Any, members: Mapping[str, bytes]) -> Field:
    weights, input_weights, bias = _arrays("reservoir", members, _RESERVOIR)
    reservoir = Reservoir(weights, input_weights, np.zeros((len(bias), 0)), bias, 0.0)
    has_map = any(name.startswith("latent/") for name in members)
    latent_map = LatentMap(*_arrays("latent", members, _LATENT)) if has_map else None
    senses = Senses(reservoir, _array("reservoir/memory.npy", members), latent_map)
    return Field(senses, SparsePosterior(KERNEL, *_arrays("gp", members, _POSTERIOR)))


def _report(header: Any) -> Report:
    fields = header["report"]
    if fields["coverage"] is None:
        return Report()
    misfits = tuple(map(str, fields["misfits"]))
    return Report(float(fields["expected_error"]), float(fields["coverage"]), misfits)


def _proven(trained: Trained) -> Trained:
    """Arrays that do not fit each other fail here, and not later in a live node."""
    forecaster = trained.forecaster
    steering = Steering(forecaster.rate, horizon=1)
    motion = forecaster.watched(None, trained.demonstrations[0].points[:3], None, steering)
    forecaster.forecast(motion, steering)
    return trained


def _positive(value: Any) -> float:
    if not 0 < value < math.inf:
        raise ValueError(f"{value} is not a positive number")
    return float(value)


def _named(folder: str, owner: object, names: tuple[str, ...]) -> dict[str, bytes]:
    members = {}
    for name in names:
        buffer = io.BytesIO()
        np.save(buffer, np.ascontiguousarray(getattr(owner, name), "<f8"), allow_pickle=False)
        members[f"{folder}/{name}.npy"] = buffer.getvalue()
    return members


def _arrays(folder: str, members: Mapping[str, bytes], names: tuple[str, ...]) -> list[Array]:
    return [_array(f"{folder}/{name}.npy", members) for name in names]


def _array(name: str, members: Mapping[str, bytes]) -> Array:
    # `np.load` would first allocate whatever size the header claims.
    stream = io.BytesIO(members[name])
    np.lib.format.read_magic(stream)
    shape, by_columns, dtype = np.lib.format.read_array_header_1_0(stream)
    if by_columns or dtype != "<f8":
        raise ValueError(f"{name} does not hold rows of doubles")
    return finite_array(np.frombuffer(stream.read(), dtype).reshape(shape), name, shape)

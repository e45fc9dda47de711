"""The generator's and the executor's reports, to and from the values of their `~/status`."""

import json
from typing import Any

from esgp_ros.arrays import finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.live.reports import (
    ExecutorReport,
    ExecutorState,
    GeneratorReport,
    GeneratorState,
    Result,
)
from esgp_ros.nodes.conversions.obstacle_messages import obstacles_from_json, obstacles_to_json


def generator_values(report: GeneratorReport) -> dict[str, object]:
    return {
        "run": report.run,
        "stamp": report.stamp,
        "forecast": "ok" if report.is_familiar else "unfamiliar",
        "parts": report.parts,
        "orientation": json.dumps(report.has_orientation),
        "position_spread": report.position_spread,
        "angle_spread": report.angle_spread,
        "head_start": report.head_start,
        "from_start": report.from_start,
        "region": json.dumps(report.region),
        "refusals": report.refusals,
        "obstacles": obstacles_to_json(report.obstacles),
        "reason": report.reason,
    }


def to_generator_report(status: Any) -> GeneratorReport:
    """With no `run`, each stamp is a run of its own."""
    values = _values(status)
    try:
        region = json.loads(values.get("region", "{}"))
        return GeneratorReport(
            state=GeneratorState(status.message),
            run=int(values.get("run", values.get("stamp", 0))),
            stamp=int(values.get("stamp", 0)),
            parts=max(int(values.get("parts", 1)), 1),
            is_familiar=values.get("forecast") == "ok",
            has_orientation=values.get("orientation", "").lower() == "true",
            position_spread=float(values.get("position_spread", "nan")),
            angle_spread=float(values.get("angle_spread", "nan")),
            head_start=float(finite_array(values.get("head_start", 0), "head_start", ())),
            from_start=float(finite_array(values.get("from_start", 0), "from_start", ())),
            region={name: tuple(finite_array(region[name], name, (2,))) for name in region},
            refusals=int(values.get("refusals", 0)),
            obstacles=obstacles_from_json(values.get("obstacles", "")),
            reason=values.get("reason", ""),
        )
    except (ValueError, TypeError, LookupError, EsgpError) as error:
        raise EsgpError(f"the generator's status is malformed: {error}") from error


def executor_values(report: ExecutorReport) -> dict[str, object]:
    return {
        "reason": report.reason,
        "run": report.run,
        "result": report.result,
        "progress": round(report.progress, 4),
        "elapsed": report.elapsed,
        "stamp": report.stamp,
        "awaits_approach": json.dumps(report.awaits_approach),
        "in_motion": json.dumps(report.is_moving),
        "joints": " ".join(report.joints),
    }


def to_executor_report(status: Any) -> ExecutorReport:
    values = _values(status)
    try:
        return ExecutorReport(
            state=ExecutorState(status.message),
            reason=values["reason"],
            run=int(values["run"]),
            result=Result(values["result"]),
            stamp=int(values["stamp"]),
            elapsed=float(finite_array(values["elapsed"], "elapsed", ())),
            progress=float(values["progress"]),
            awaits_approach=values["awaits_approach"] == "true",
            is_moving=values["in_motion"] == "true",
            joints=tuple(values.get("joints", "").split()),
        )
    except (ValueError, KeyError, EsgpError) as error:
        raise EsgpError(f"the executor's status is malformed: {error}") from error


def tick_of(status: Any) -> int:
    """The ROS time, in nanoseconds, of a node's last tick before this status."""
    return int(_values(status).get("tick", 0))


def _values(status: Any) -> dict[str, str]:
    return {entry.key: entry.value for entry in status.values}

"""`esgp bench reading`: the memory that a bag of images takes, and how time grows with the rows.

The files are simulated, and written to the temporary folder; the largest has 2 GB. Each is read
in a fresh process, whose peak of memory includes its imports. Times are processor time.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import yaml

from esgp_ros.arrays import Array
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.io.bags.bag import typestore
from esgp_ros.io.bags.writer import BagWriter
from esgp_ros.io.demonstrations import read_demonstrations
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.sim.stereo_rig import Ball, SyntheticRig, synthetic_cameras

_CAMERA_RATE, _FAST_RATE = 20, 500
_CENTRE = np.array([0.0, 0.0, 0.6])

Entry = tuple[str, Any]


def run(settings: BenchSettings) -> list[Row]:
    pairs, rows = (3, 100) if settings.quick else (1100, 30_000)
    with TemporaryDirectory(prefix="esgp-") as name:
        figures = _images(Path(name), pairs)
        for kind, write in (("table", _write_table), ("bag", _write_points)):
            short, long = (_measure(write(Path(name), count)) for count in (rows, 10 * rows))
            ratio = long["reading_s"] / short["reading_s"]
            figures |= {f"short {kind}": short, f"long {kind}": long | {"time_ratio": ratio}}
    return [
        Row("reading", method, metric, value)
        for method, measured in figures.items()
        for metric, value in measured.items()
    ]


def _images(folder: Path, pairs: int) -> dict[str, dict[str, float]]:
    rig = SyntheticRig(synthetic_cameras(scale=2))
    left, right = map(str, rig.cameras.save(folder))
    parameters = {"left_calibration": left, "right_calibration": right}
    tracker = folder / "tracker.yaml"
    tracker.write_text(yaml.safe_dump({"tracker": {"ros__parameters": parameters}}))
    bag = _write_bag(folder / "images", _stereo(rig, pairs))
    return {
        "topic among images": _measure(bag, select="/marker"),
        "stereo images": _measure(bag, select="/left/image_raw", tracker=str(tracker)),
    }


def _stereo(rig: SyntheticRig, pairs: int) -> Iterator[Entry]:
    views = rig.render([Ball(_CENTRE)], np.random.default_rng(0))
    for step in range(pairs):
        header = _header(step, _CAMERA_RATE)
        for side, view in zip(("left", "right"), views, strict=True):
            layout = *view.shape[:2], "bgr8", 0, view[0].size
            yield f"/{side}/image_raw", _make("sensor_msgs", "Image", header, *layout, view.ravel())
        yield _point(header, _CENTRE)


def _sway(count: int) -> Array:
    points: Array = _CENTRE + 0.1 * np.sin(np.outer(np.arange(count) / _FAST_RATE, [1, 2, 3]))
    return points


def _write_table(folder: Path, count: int) -> Path:
    path, rows = folder / f"{count}.csv", np.c_[np.arange(count) / _FAST_RATE, _sway(count)]
    np.savetxt(path, rows, "%.6f", ",", header="time,x,y,z", comments="")
    return path


def _write_points(folder: Path, count: int) -> Path:
    entries = (_point(_header(step, _FAST_RATE), row) for step, row in enumerate(_sway(count)))
    return _write_bag(folder / str(count), entries)


def _write_bag(path: Path, entries: Iterable[Entry]) -> Path:
    with closing(BagWriter(path)) as writer:
        for number, (topic, message) in enumerate(entries):
            data = typestore().serialize_cdr(message, message.__msgtype__)
            writer.write(topic, message.__msgtype__, number, bytes(data))
    return path


def _make(package: str, name: str, *values: Any) -> Any:
    return typestore().types[f"{package}/msg/{name}"](*values)


def _header(step: int, rate: int) -> Any:
    stamp = divmod((rate + step) * NANOSECONDS // rate, NANOSECONDS)
    return _make("std_msgs", "Header", _make("builtin_interfaces", "Time", *stamp), "camera")


def _point(header: Any, place: Array) -> Entry:
    point = _make("geometry_msgs", "Point", *place)
    return "/marker", _make("geometry_msgs", "PointStamped", header, point)


def _measure(path: Path, **options: str) -> dict[str, float]:
    size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    # A spawned process would start with this one's peak of memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return {"file_mb": size / 1e6, **pool.submit(_read, path, options).result()}


def _read(path: Path, options: dict[str, Any]) -> dict[str, float]:
    typestore()
    start = time.process_time()
    (motion,) = read_demonstrations(path, _CAMERA_RATE, **options)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "motion_s": float(motion.times[-1]),
        "reading_s": seconds,
        "peak_memory_mb": peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
    }

"""Calibration files: ROS YAML (read and written), OpenCV YAML and the iCub's icubEyes.ini."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically
from esgp_ros.geometry.transform import Transform
from esgp_ros.vision.calibration.camera_info import (
    CameraInfo,
    as_matrix,
    as_rotation,
    describe_cameras,
    make_camera,
    place_cameras,
)
from esgp_ros.vision.camera import FISHEYE, PLUMB_BOB, Camera

MAX_BYTES = 1_000_000
Fields = Mapping[str, Any]


def read_cameras(paths: Sequence[str | os.PathLike[str]], rectified: bool) -> tuple[Camera, Camera]:
    """The left and right cameras that one or two files describe."""
    files = []
    for path in paths:
        with naming(path):
            files.append(_read_fields(Path(path)))
    if any("camera_matrix" in fields for fields in files):
        return _ros_cameras(paths, files, rectified)
    merged = {key: value for fields in files for key, value in fields.items()}
    with naming(*paths):
        if "CAMERA_CALIBRATION_LEFT" in merged:
            return _icub_cameras(merged, rectified)
        return _opencv_cameras(merged, rectified)


def write_cameras(left: Camera, right: Camera, folder: str | os.PathLike[str]) -> tuple[Path, Path]:
    """Write left.yaml and right.yaml, as ROS's camera drivers read them."""
    paths = Path(folder) / "left.yaml", Path(folder) / "right.yaml"
    for path, info in zip(paths, describe_cameras(left, right), strict=True):
        fields = {
            "image_width": info.camera.size[0],
            "image_height": info.camera.size[1],
            "camera_name": path.stem,
            "camera_matrix": _matrix_fields(info.camera.matrix),
            "distortion_model": info.camera.model,
            "distortion_coefficients": _matrix_fields(info.camera.distortion[None]),
            "rectification_matrix": _matrix_fields(info.rectification),
            "projection_matrix": _matrix_fields(info.projection),
        }
        text = yaml.safe_dump(fields, sort_keys=False, default_flow_style=None)
        write_atomically(path, text.encode())
    return paths


@contextmanager
def naming(*paths: str | os.PathLike[str]) -> Iterator[None]:
    """Put the files' names before an error's message."""
    try:
        yield
    except EsgpError as error:
        raise EsgpError(f"{' and '.join(map(str, paths))}: {error}") from error


def _matrix_fields(matrix: Array) -> Fields:
    return {"rows": matrix.shape[0], "cols": matrix.shape[1], "data": matrix.ravel().tolist()}


def _read_fields(path: Path) -> Fields:
    try:
        with path.expanduser().open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise EsgpError(f"cannot read the calibration: {error.strerror}") from error
    if len(text) > MAX_BYTES:
        raise EsgpError(f"a calibration file has at most {MAX_BYTES:,} bytes")
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    return _parse_ini(text) if "[CAMERA_CALIBRATION_" in text else _parse_yaml(text)


def _parse_yaml(text: str) -> Fields:
    try:
        # OpenCV's first line is not valid YAML. The base loader passes over its matrix tags.
        fields = yaml.load(re.sub(r"(?m)^%YAML.*", "", text), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise EsgpError(f"not a YAML calibration: {' '.join(str(error).split())}") from error
    if not isinstance(fields, dict):
        raise EsgpError("not a calibration: expected ROS YAML, OpenCV YAML or an icubEyes.ini")
    return fields


def _parse_ini(text: str) -> Fields:
    """YARP's format: [GROUP] lines, then `key value` or `key (value value ...)` lines."""
    groups: dict[str, dict[str, list[str]]] = {}
    group: dict[str, list[str]] = {}
    for line in text.splitlines():
        words = re.findall(r"[^\s(),\"]+", re.split("//|#", line)[0])
        if words and words[0].startswith("["):
            group = groups.setdefault(words[0].strip("[]"), {})
        elif words:
            group[words[0]] = words[1:]
    return groups


def _numbers(fields: Any, *names: str, default: Sequence[float] | None = None) -> Array:
    """The flat numbers under the first of `names` that is present."""
    name = next((name for name in names if isinstance(fields, dict) and name in fields), None)
    if name is None:
        if default is None:
            raise EsgpError(f"the calibration has no {' or '.join(names)}")
        return np.array(default, dtype=float)
    value = fields[name].get("data") if isinstance(fields[name], dict) else fields[name]
    words = value if isinstance(value, list) else [value]
    if not all(isinstance(word, str) for word in words):
        raise EsgpError(f"{name} must be a flat list of numbers")
    return finite_array(words, name, (None,))


def _scalars(fields: Any, names: str, default: Sequence[float] | None = None) -> list[float]:
    """One number for each of the space-separated `names`."""
    return [
        as_matrix(_numbers(fields, name, default=default), name, 1, 1).item()
        for name in names.split()
    ]


def _counts(fields: Any, names: str) -> list[int]:
    return [int(value) for value in _scalars(fields, names, default=[0])]


def _matrix(fields: Any, name: str, rows: int, columns: int) -> Array:
    return as_matrix(_numbers(fields, name), name, rows, columns)


def _camera(fields: Fields, matrix: Array, distortion: Array) -> Camera:
    model = fields.get("distortion_model", "")
    if not isinstance(model, str):
        raise EsgpError("distortion_model must be a name, such as plumb_bob")
    if not model and len(distortion) == 4 and distortion.any():
        raise EsgpError(
            "four distortion coefficients may be a fisheye's; "
            f"add the line distortion_model: {FISHEYE}, or distortion_model: {PLUMB_BOB}"
        )
    return make_camera(_counts(fields, "image_width image_height"), matrix, distortion, model)


def _ros_cameras(
    paths: Sequence[str | os.PathLike[str]], files: Sequence[Fields], rectified: bool
) -> tuple[Camera, Camera]:
    if len(files) != 2:
        raise EsgpError(f"{paths[0]} describes one camera; give the left file and the right file")
    infos = []
    for path, fields in zip(paths, files, strict=True):
        with naming(path):
            infos.append(_ros_info(fields))
    with naming(*paths):
        return place_cameras(infos[0], infos[1], rectified)


def _ros_info(fields: Fields) -> CameraInfo:
    lens = _numbers(fields, "camera_matrix"), _numbers(fields, "distortion_coefficients")
    if "projection_matrix" not in fields:
        raise EsgpError("there is no projection_matrix, so no baseline; calibrate as a stereo pair")
    whole = CameraInfo(
        _camera(fields, *lens),
        _matrix(fields, "rectification_matrix", 3, 3),
        _matrix(fields, "projection_matrix", 3, 4),
    )
    window = _counts(fields.get("roi"), "x_offset y_offset width height")
    return whole.cropped(window, _counts(fields, "binning_x binning_y"))


def _opencv_cameras(fields: Fields, rectified: bool) -> tuple[Camera, Camera]:
    """The names are those of OpenCV's stereo_calib sample, or of `stereoCalibrate` itself."""
    left, right = (
        _camera(
            fields,
            _numbers(fields, f"M{eye}", f"K{eye}", f"cameraMatrix{eye}"),
            _numbers(fields, f"D{eye}", f"distCoeffs{eye}"),
        )
        for eye in "12"
    )
    if rectified:
        infos = [
            CameraInfo(camera, _matrix(fields, f"R{eye}", 3, 3), _matrix(fields, f"P{eye}", 3, 4))
            for camera, eye in ((left, 1), (right, 2))
        ]
        return place_cameras(infos[0], infos[1], rectified)
    if "T" not in fields:
        raise EsgpError("there is no T, so no baseline; give the extrinsics file too")
    turn = _numbers(fields, "R")
    rotation = cv2.Rodrigues(turn)[0] if len(turn) == 3 else as_matrix(turn, "R", 3, 3)
    between = Transform(as_rotation(rotation, "R"), _matrix(fields, "T", 1, 3)[0])
    return left, replace(right, from_rig=between)


def _icub_cameras(groups: Fields, rectified: bool) -> tuple[Camera, Camera]:
    if rectified:
        raise EsgpError("an icubEyes.ini describes raw images only")
    if "HN" not in groups.get("STEREO_DISPARITY", {}):
        raise EsgpError(
            "there is no HN in [STEREO_DISPARITY], so no baseline; "
            "run the iCub's stereoCalib, or esgp calibrate"
        )
    pose = _matrix(groups["STEREO_DISPARITY"], "HN", 4, 4)
    left, right = (_icub_eye(groups, f"CAMERA_CALIBRATION_{side}") for side in ("LEFT", "RIGHT"))
    return left, replace(right, from_rig=Transform(as_rotation(pose[:3, :3], "HN"), pose[:3, 3]))


def _icub_eye(groups: Fields, name: str) -> Camera:
    with naming(f"[{name}]"):
        fx, fy, cx, cy, *distortion = _scalars(groups.get(name), "fx fy cx cy k1 k2 p1 p2")
        matrix = [fx, 0, cx, 0, fy, cy, 0, 0, 1]
        return make_camera(_counts(groups[name], "w h"), matrix, [*distortion, 0], "")

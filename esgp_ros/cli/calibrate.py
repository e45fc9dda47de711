"""`esgp calibrate`: the cameras from chessboard pairs, or their place on the robot."""

import argparse
import re
import sys
import warnings
from pathlib import Path

import numpy as np
from tqdm import tqdm

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.urdf import read_chain
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.io.formats import open_recording
from esgp_ros.io.recording import Track
from esgp_ros.io.repair import in_order, measured
from esgp_ros.io.selection import select_track
from esgp_ros.io.settings import ReadSettings
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.parameter_file import read_sections, update_parameter_file
from esgp_ros.vision.calibration.chessboard import Board, find_boards, pair_image_files
from esgp_ros.vision.calibration.hand_eye import HandEye, locate_camera
from esgp_ros.vision.calibration.stereo import calibrate_stereo, measure_squares
from esgp_ros.vision.camera import COEFFICIENT_COUNTS, PLUMB_BOB

POOR_RESIDUAL = 0.02  # metres


def add_arguments(parser: argparse.ArgumentParser) -> None:
    jobs = parser.add_subparsers(required=True, dest="job")
    summary = "turn chessboard pairs into the ROS calibration files left.yaml and right.yaml"
    _add_camera_arguments(jobs.add_parser("cameras", help=summary, description=summary))
    summary = "find the camera's pose on the robot, from a recording of its own marked hand"
    _add_robot_arguments(jobs.add_parser("robot", help=summary, description=summary))


def run(arguments: argparse.Namespace) -> None:
    (_calibrate_cameras if arguments.job == "cameras" else _calibrate_robot)(arguments)


def _add_camera_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("images", nargs="+", metavar="IMAGES", help="files or folders, such as left01.png")
    add("--board", required=True, metavar="9x6", help="the inner corners along each side")
    add("--square", required=True, type=float, metavar="METRES", help="the side of a square")
    add("--model", choices=COEFFICIENT_COUNTS, default=PLUMB_BOB, help="default: %(default)s")
    add("-o", "--output", required=True, type=Path, metavar="FOLDER")


def _add_robot_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recording", type=Path, metavar="RECORDING", help="a bag or a table")
    add("--urdf", required=True, type=Path, metavar="FILE")
    add("--base", default="", metavar="LINK", help="the camera is fixed in it (default: the root)")
    add("--tip", required=True, metavar="LINK", help="the marker is fixed on it")
    add("--marker", default="", metavar="NAME", help="its topic (default: marker, or x,y,z)")
    add("--joints", default="", metavar="NAME", help="their topic (default: joint_states)")
    add("-o", "--output", type=Path, metavar="FILE", help="set the tracker's parameters here")


def _calibrate_cameras(arguments: argparse.Namespace) -> None:
    corners = re.fullmatch(r"(\d+)[xX×](\d+)", arguments.board)
    if not corners:
        raise EsgpError(f"--board is {arguments.board!r}; give the inner corners, such as 9x6")
    board = Board(int(corners[1]), int(corners[2]), arguments.square)
    pairs = pair_image_files(arguments.images)
    progress = tqdm(pairs, "finding the board", leave=False, disable=not sys.stderr.isatty())
    result = calibrate_stereo(find_boards(progress, board), board, arguments.model)
    squares = 1000 * measure_squares(result.rig, result.views, board)
    left, right = result.rig.save(arguments.output)
    print(
        f"{len(result.views)} of {len(pairs)} pairs, spanning {result.coverage:.0%} of the image\n"
        f"reprojection error: {result.pixel_error:.2f} px RMS\n"
        f"baseline: {1000 * result.rig.baseline:.1f} mm\n"
        f"triangulated square: {squares.mean():.2f} ± {squares.std():.2f} mm\n"
        f"wrote {left} and {right}"
    )


def _calibrate_robot(arguments: argparse.Namespace) -> None:
    chain = read_chain(arguments.urdf, arguments.base, arguments.tip)
    if arguments.output:
        _check_output(arguments)
    marker, joints = _read_recording(arguments, chain)
    if marker.space.frame == chain.base:
        raise EsgpError(
            f"the marker is already in the frame {chain.base!r}; "
            "record it with the tracker's parameter frame empty"
        )
    # A joint that turns for ever may be reported within ±π.
    positions = np.unwrap(joints.points, axis=0)

    def hand_at(times: Array) -> Array:
        return chain.forward(np.array([np.interp(times, joints.seconds, q) for q in positions.T]).T)

    times = (marker.stamps - joints.stamps[0]) / NANOSECONDS
    result = locate_camera(times, marker.points, hand_at, (0.0, joints.seconds[-1]))
    transform = [round(value, 6) for value in result.camera.values]
    _report(result, chain.base, transform)
    if arguments.output:
        parameters = {"frame": chain.base, "transform": transform}
        update_parameter_file(arguments.output, "tracker", parameters)


def _check_output(arguments: argparse.Namespace) -> None:
    output = arguments.output.resolve()
    for given in (arguments.recording, arguments.urdf):
        if output.is_relative_to(given.resolve()):
            raise EsgpError(f"{arguments.output} would overwrite the input {given}; choose another")
    if output.exists():
        read_sections(arguments.output)


def _read_recording(arguments: argparse.Namespace, chain: Chain) -> tuple[Track, Track]:
    """The marker's position and the chain's joints, each at its own stamps."""
    path = arguments.recording
    with open_recording(path, ReadSettings()) as recording:
        topics = {name.rpartition("/")[2] for name in recording.tracks}
        marker_name = arguments.marker or ("marker" if "marker" in topics else "x,y,z")
        joints_name = arguments.joints or ("joint_states" if "joint_states" in topics else "")
        marker = select_track(path, recording, marker_name)
        joints = select_track(path, recording, ",".join([joints_name, *chain.names]))
        position = marker.space.columns(Kind.POSITION)
        if len(position) != 3:
            raise EsgpError(f"{marker_name} is not one position; choose it with --marker")
        if not marker.timed:
            raise EsgpError("it has no clock; add a column named time")
        columns = Space.joints(chain.names).take(np.arange(len(joints.space.names)), joints.space)
        marker, joints = (
            in_order(measured(track, str(path)), str(path))
            for track in (marker.channels(position), joints.channels(columns.tolist()))
        )
    return marker, joints


def _report(result: HandEye, base: str, transform: list[float]) -> None:
    residual = float(np.sqrt(np.mean(result.residuals**2)))
    median = float(np.median(result.residuals))
    print(
        f"frame: {base}\n"
        f"transform: {transform}\n"
        f"residual: {1000 * residual:.1f} mm RMS, {1000 * median:.1f} mm median, "
        f"over {len(result.residuals)} points\n"
        f"standard error: {1000 * result.position_spread:.1f} mm, "
        f"{np.degrees(result.angle_spread):.2f}°\n"
        f"marker on the hand: {result.marker_offset.round(3).tolist()} m\n"
        f"camera delay: {round(1000 * result.delay)} ms"
    )
    if median > POOR_RESIDUAL:
        warnings.warn(
            "the fit is poor: check --tip, that the camera is fixed in --base, "
            "and the stereo calibration",
            EsgpWarning,
            stacklevel=2,
        )

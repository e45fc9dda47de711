"""Where the camera is on the robot, from watching a marker on the robot's own hand.

With the hand's pose (H, h) from its joints, and the marker seen at p, a robust least-squares fit of

    R p(t) + c = H(t - delay) m + h(t - delay)

gives the camera's pose (R, c), the marker's place m on the hand, and the camera's delay.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.transform import Transform

FEWEST_POINTS, MOST_POINTS = 10, 1500
LONGEST_DELAY = 0.3  # seconds
USUAL_ERROR = 0.005  # metres; larger residuals count less than their square
LEAST_TILT = 3.0  # degrees, as a standard deviation


@dataclass(frozen=True, eq=False)
class HandEye:
    camera: Transform  # from the camera's frame to the robot's base
    marker_offset: Array  # (3,) in the hand's frame
    delay: float  # seconds by which the camera's stamps are late
    residuals: Array  # (n,) metres between each point seen and the robot's own account of it
    position_spread: float  # standard errors of the camera's pose: metres,
    angle_spread: float  # and radians


def locate_camera(
    times: Array, points: Array, hand_at: Callable[[Array], Array], span: tuple[float, float]
) -> HandEye:
    """Fit to `points` (n, 3) at `times`. Within `span`, `hand_at(times)` gives (n, 4, 4) poses."""
    shared = np.flatnonzero((times >= span[0]) & (times <= span[1]))
    if len(shared) < FEWEST_POINTS:
        raise EsgpError(
            f"only {len(shared)} marker points fall within the time of the joint states; "
            f"{FEWEST_POINTS} are needed, stamped by one clock"
        )
    rows = shared[:: -(-len(shared) // MOST_POINTS)]
    times, points = times[rows], points[rows]
    hands = hand_at(times)
    _check_variety(hands, points)
    rotation, position = _rough_pose(points, hands[:, :3, 3])

    def camera(guess: Array) -> Transform:
        return Transform((Rotation.from_rotvec(guess[:3]) * rotation).as_matrix(), guess[3:6])

    def misses(guess: Array) -> Array:
        hand = hand_at(times - guess[9])
        own: Array = hand[:, :3, :3] @ guess[6:9] + hand[:, :3, 3]
        return np.ravel(camera(guess).apply(points) - own)

    limit = np.append(np.full(9, np.inf), LONGEST_DELAY)
    start = np.concatenate([np.zeros(3), position, np.zeros(4)])
    fit = least_squares(misses, start, bounds=(-limit, limit), loss="soft_l1", f_scale=USUAL_ERROR)
    covariance = 2 * fit.cost / (len(fit.fun) - len(start)) * np.linalg.pinv(fit.jac.T @ fit.jac)
    angle_spread, position_spread = np.sqrt(np.diag(covariance)[:6].reshape(2, 3).sum(axis=1))
    residuals = np.linalg.norm(fit.fun.reshape(-1, 3), axis=1)
    return HandEye(camera(fit.x), fit.x[6:9], fit.x[9], residuals, position_spread, angle_spread)


def _check_variety(hands: Array, points: Array) -> None:
    """A motion that leaves part of the answer open would still fit, with a small residual."""
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) / np.sqrt(len(points))
    if spreads[1] < 0.01:
        raise EsgpError(
            "the marker stays within 1 cm of a line, which leaves the camera's turn unknown; "
            "move the hand through the whole workspace"
        )
    # A shift along an axis that the hand never tilts is the same as a shift of the camera.
    turns = hands[:, :3, :3] - hands[:, :3, :3].mean(axis=0)
    tilt = np.linalg.svd(turns.reshape(-1, 3), compute_uv=False)[-1] / np.sqrt(len(hands))
    if tilt < np.radians(LEAST_TILT):
        raise EsgpError(
            f"the hand tilts by only {np.degrees(tilt):.1f}°, which hides where the marker is; "
            "turn it about two axes, by 30° or more"
        )


def _rough_pose(points: Array, targets: Array) -> tuple[Rotation, Array]:
    """As if the marker were at the hand's origin."""
    centre, target_centre = points.mean(axis=0), targets.mean(axis=0)
    rotation = Rotation.align_vectors(targets - target_centre, points - centre)[0]
    return rotation, target_centre - rotation.apply(centre)

"""The geometry of a square marker: its edges in an image, and its pose from its corners in space.

Corners run clockwise from the top left, and edge k leads from corner k to the next.
"""

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry.transform import Transform
from esgp_ros.vision.camera import Camera, Rays

# OpenCV's marker frame: x to the right, y up, z out of the paper.
SQUARE = np.array([[-1.0, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]])
_NEXT = [1, 2, 3, 0]
_ALONG, _ACROSS = np.linspace(0.1, 0.9, 24), np.linspace(-1, 1, 13)
# The lens bends an edge into a parabola, which meets its least-squares line at these two places.
_PLACES = _ALONG.mean() + _ALONG.std() * np.array([-1.0, 1.0])
_LINE_FIT = np.linalg.pinv([1 - _ALONG, _ALONG]) @ [1 - _PLACES, _PLACES]
# The columns e × arm of a turn's Jacobian, for the unit vectors e: (3, 3, 3), the arm's axis first.
_TURNS = np.cross(np.eye(3), np.eye(3)[:, None]).transpose(0, 2, 1)


def find_edges(grey: Array, corners: Array, reach: float) -> Array:
    """Two pixels on each edge (4, 2, 2) of a dark square, sought within `reach` of its outline.

    `cv2.cornerSubPix` is made for a chessboard's saddles, and wanders by a pixel on a small marker.
    """
    sides = (corners[_NEXT] - corners)[:, None]
    outward = reach * sides[..., ::-1] * [1, -1] / np.linalg.norm(sides, axis=2, keepdims=True)
    bases = corners[:, None] + _ALONG[:, None] * sides
    probes = bases[:, :, None] + _ACROSS[:, None] * outward[:, None]
    places = probes.reshape(-1, len(_ACROSS), 2).astype(np.float32)
    profiles = cv2.remap(grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    rises = np.maximum(np.diff(profiles.astype(float)), 0) ** 2 + 1e-9
    offsets = rises @ (_ACROSS[1:] + _ACROSS[:-1]) / 2 / rises.sum(axis=1)
    shifts = (offsets.reshape(4, -1) @ _LINE_FIT)[..., None] * outward
    edges: Array = corners[:, None] + _PLACES[:, None] * sides + shifts
    return edges


def crossings(lines: Array) -> Array:
    """Where each line, given by two points (n, 2, 2), meets the line before it."""
    starts, steps = lines[:, 0], lines[:, 1] - lines[:, 0]
    before = np.arange(len(lines)) - 1
    normals = steps[before, ::-1] * [1, -1]
    shares = np.sum((starts[before] - starts) * normals, axis=1) / np.sum(steps * normals, axis=1)
    points: Array = starts + shares[:, None] * steps
    return points


def corner_rays(camera: Camera, edges: Array) -> Rays:
    """The edges are straight once they are freed of the lens, so that is where they are crossed."""
    rays = camera.rays(edges.reshape(8, 2))
    return Rays(crossings(rays.slopes.reshape(4, 2, 2)), rays.scale[::2])


def square_pose(corners: Array, covariances: Array) -> tuple[Array, Array, Array]:
    """The centre, quaternion and (6, 6) covariance of the square that fits these corners (4, 3).

    Depth is far less certain than the outline, so the corners are weighed by their covariances.
    """
    centre = corners.mean(axis=0)
    u, stretch, vt = np.linalg.svd(corners.T @ SQUARE)
    rotation = (u * [1, 1, np.linalg.det(u @ vt)]) @ vt
    half_side = stretch.sum() / 8
    weights, by_shift = np.linalg.inv(covariances), np.broadcast_to(np.eye(3), (4, 3, 3))
    for _ in range(3):
        arms = SQUARE @ rotation.T
        by_turn = (half_side * arms @ _TURNS.reshape(3, 9)).reshape(4, 3, 3)
        jacobian = np.concatenate([by_shift, by_turn, arms[..., None]], axis=2)
        weighted = (weights @ jacobian).reshape(12, 7).T
        covariance = np.linalg.inv(weighted @ jacobian.reshape(12, 7))
        step = covariance @ weighted @ (corners - centre - half_side * arms).ravel()
        rotation = cv2.Rodrigues(step[3:6])[0] @ rotation
        centre, half_side = centre + step[:3], half_side + step[6]
    return centre, Transform(rotation).quaternion, (covariance + covariance.T)[:6, :6] / 2

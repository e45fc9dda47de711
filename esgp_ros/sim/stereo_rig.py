"""A synthetic stereo camera, drawn with OpenCV: ground truth with no GPU and no display."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array, finite_array
from esgp_ros.geometry.transform import Transform
from esgp_ros.vision.camera import Camera
from esgp_ros.vision.detection.square import SQUARE
from esgp_ros.vision.stereo import StereoRig

RATE = 20.0
GREEN = (60, 190, 40)  # blue, green, red, as in every image here
INK, PAPER = 25.0, 225.0
SUPERSAMPLING = 8
# The share of its distance that a ball of points may span, and still be in both images.
HALF_VIEW = 0.42
_BASELINE = 0.068  # metres
_FORWARD = np.array([-1.0, 0.0, -0.4])


def synthetic_cameras(scale: int = 1) -> StereoRig:
    """Two unequal wide cameras, like a humanoid's eyes, of `scale` times 320x240 pixels."""
    size, zoom = (320 * scale, 240 * scale), np.diag([scale, scale, 1.0])
    left_matrix = zoom @ [[226.0, 0, 161.5], [0, 225.0, 118.0], [0, 0, 1]]
    right_matrix = zoom @ [[223.0, 0, 157.0], [0, 222.5, 122.5], [0, 0, 1]]
    turn = Rotation.from_rotvec([0.006, 0.03, -0.004]).as_matrix()
    return StereoRig(
        Camera(size, left_matrix, np.array([-0.3, 0.11, 0.001, -0.0005, 0.0])),
        Camera(
            size,
            right_matrix,
            np.array([-0.28, 0.1, -0.0008, 0.001, 0.0]),
            from_rig=Transform(turn, turn @ [-_BASELINE, 0.0, 0.0]),
        ),
    )


@dataclass(frozen=True, eq=False)
class Ball:
    centre: Array  # (3,) in the world
    colour: tuple[int, int, int] = GREEN
    radius: float = 0.02


@dataclass(frozen=True, eq=False)
class Tag:
    """An ArUco marker of DICT_4X4_50. Its z axis points out of the paper."""

    centre: Array  # (3,) in the world
    orientation: Array  # (4,) x, y, z, w
    identifier: int = 0
    side: float = 0.08

    @property
    def corners(self) -> Array:
        arms = Rotation.from_quat(self.orientation).apply(SQUARE)
        corners: Array = self.centre + self.side / 2 * arms
        return corners


@dataclass(frozen=True, eq=False)
class SyntheticRig:
    """Cameras placed in a world. By default the world is the left camera's optical frame."""

    cameras: StereoRig = field(default_factory=synthetic_cameras)
    to_world: Transform = field(default_factory=Transform)
    image_noise: float = 3.0  # grey levels, standard deviation

    @classmethod
    def watching(cls, points: ArrayLike) -> "SyntheticRig":
        """A rig that looks along -x and a little down, with z up, and sees all `points` (n, 3)."""
        seen = finite_array(points, "the points to watch", (None, 3))
        centre = (seen.min(axis=0) + seen.max(axis=0)) / 2
        reach = np.linalg.norm(seen - centre, axis=1).max() + _BASELINE / 2
        right = np.cross(_FORWARD, [0.0, 0.0, 1.0])
        axes = np.column_stack([right, np.cross(_FORWARD, right), _FORWARD])
        axes = axes / np.linalg.norm(axes, axis=0)
        origin = centre - axes @ [_BASELINE / 2, 0.0, max(0.5, reach / HALF_VIEW)]
        return cls(synthetic_cameras(), Transform(axes, origin))

    def project(self, points: Array) -> tuple[Array, Array]:
        """The exact left and right pixels (n, 2) of world points (n, 3)."""
        return self.cameras.project(self.to_world.inverse().apply(points))

    def render(self, things: Sequence[Ball | Tag], rng: np.random.Generator) -> tuple[Array, Array]:
        """The left and right bgr8 images of `things` before a cluttered wall."""
        left, right = (self._view(camera, things, rng) for camera in self.cameras.cameras)
        return left, right

    def _view(
        self, camera: Camera, things: Sequence[Ball | Tag], rng: np.random.Generator
    ) -> Array:
        image, to_rig = _wall(camera.size).copy(), self.to_world.inverse()
        eye = self.to_world.apply(camera.from_rig.inverse().translation)
        for thing in sorted(things, key=lambda thing: -float(np.linalg.norm(thing.centre - eye))):
            if isinstance(thing, Tag):
                _paint_tag(image, camera, to_rig.apply(thing.corners), thing.identifier)
            else:
                _paint_ball(image, camera.project(to_rig.apply(_rim(thing, eye))), thing.colour)
        image = cv2.GaussianBlur(image, (3, 3), 0.6)
        image += self.image_noise * rng.standard_normal(image.shape, dtype=np.float32)
        pixels: Array = np.clip(image + 0.5, 0, 255).astype(np.uint8)
        return pixels


@cache
def _wall(size: tuple[int, int]) -> Array:
    """Patches of dull colour. They are far off, so both cameras see the same."""
    rng = np.random.default_rng(0)
    patches = rng.uniform(70, 190, (6, 8, 1)) * rng.uniform(0.92, 1.08, (6, 8, 3))
    wall: Array = cv2.resize(patches.astype(np.float32), size, interpolation=cv2.INTER_NEAREST)
    return wall


def _rim(ball: Ball, eye: Array) -> Array:
    """Points (n, 3) on the circle where the lines of sight from `eye` touch the ball."""
    sight = ball.centre - eye
    shrink = max(1 - ball.radius**2 / max(sight @ sight, 1e-12), 0.0)
    across = np.linalg.svd(sight[None])[2][1:]
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) @ across
    rim: Array = eye + shrink * sight + ball.radius * np.sqrt(shrink) * circle
    return rim


def _paint_ball(image: Array, outline: Array, colour: tuple[int, int, int]) -> None:
    """Give each pixel the share of it that lies inside a convex outline."""
    window, pixels = _window(image, outline)
    if not window.size:
        return
    normals = (np.roll(outline, -1, axis=0) - outline) @ [[0, 1], [-1, 0]]
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    normals *= np.sign((outline.mean(axis=0) - outline[0]) @ normals[0])
    depth = (pixels @ normals.T - np.sum(outline * normals, axis=1)).min(axis=2, keepdims=True)
    window += np.clip(depth + 0.5, 0, 1) * (colour - window)


def _paint_tag(image: Array, camera: Camera, corners: Array, identifier: int) -> None:
    """Follow each pixel's ray to the sheet whose black square has `corners` (4, 3) in the rig."""
    window, pixels = _window(image, camera.project(corners + (corners - corners.mean(axis=0)) / 2))
    if not window.size:
        return
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    bits = np.unpackbits(dictionary.bytesList[identifier].ravel()[:2]).reshape(4, 4)
    sheet = np.pad(np.pad(bits, 1), 1, constant_values=1)
    cells = np.dstack([INK + (PAPER - INK) * sheet] * 3 + [np.ones_like(sheet)]).astype(np.float32)
    own, black = camera.from_rig.apply(corners), 3.5 + 3 * SQUARE[:, :2] * [1, -1]
    to_sheet = cv2.findHomography(own[:, :2] / own[:, 2:], black)[0]
    slopes = np.nan_to_num(camera.rays(pixels.reshape(-1, 2)).slopes, nan=1e3)
    places = cv2.perspectiveTransform(slopes.reshape(pixels.shape), to_sheet).astype(np.float32)
    fine = cv2.resize(places, None, fx=SUPERSAMPLING, fy=SUPERSAMPLING)
    drawn = cv2.remap(cells, fine, None, cv2.INTER_NEAREST)
    layer = cv2.resize(drawn, window.shape[1::-1], interpolation=cv2.INTER_AREA)
    window += layer[..., :3] - layer[..., 3:] * window


def _window(image: Array, outline: Array) -> tuple[Array, Array]:
    """The part of `image` round `outline`, and its pixels' (u, v). Empty if the lens cannot see."""
    low = high = np.zeros(2, int)
    if np.isfinite(outline).all():
        size = image.shape[1::-1]
        low = np.clip(np.floor(outline.min(axis=0)) - 1, 0, size).astype(int)
        high = np.clip(np.ceil(outline.max(axis=0)) + 2, 0, size).astype(int)
    pixels = np.dstack(np.meshgrid(*map(np.arange, low, high))).astype(float)
    return image[low[1] : high[1], low[0] : high[0]], pixels

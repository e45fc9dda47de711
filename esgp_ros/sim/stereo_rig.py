"""A synthetic stereo camera, drawn with OpenCV: ground truth with no GPU and no display."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array, finite_array
from esgp_ros.vision.camera import Camera
from esgp_ros.vision.stereo import StereoRig
from esgp_ros.vision.transform import Transform

RATE = 20.0
GREEN = (60, 190, 40)  # blue, green, red, as in every image here
SUPERSAMPLING = 8
# The share of its distance that a ball of points may span, and still be in both images.
HALF_VIEW = 0.42


def synthetic_cameras(scale: int = 1, baseline: float = 0.068) -> StereoRig:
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
            from_rig=Transform(turn, turn @ [-baseline, 0.0, 0.0]),
        ),
    )


@dataclass(frozen=True, eq=False)
class Ball:
    centre: Array  # (3,) in the world
    colour: tuple[int, int, int] = GREEN
    radius: float = 0.02


@dataclass(frozen=True, eq=False)
class SyntheticRig:
    """Cameras placed in a world. By default the world is the left camera's optical frame."""

    cameras: StereoRig = field(default_factory=synthetic_cameras)
    to_world: Transform = field(default_factory=Transform)
    image_noise: float = 3.0  # grey levels, standard deviation

    @classmethod
    def watching(
        cls, points: ArrayLike, direction: ArrayLike = (-1.0, 0.0, -0.4), baseline: float = 0.068
    ) -> "SyntheticRig":
        """A rig that looks along `direction` and sees all `points` (n, 3), in a world with z up."""
        seen = finite_array(points, "the points to watch", (None, 3))
        centre = (seen.min(axis=0) + seen.max(axis=0)) / 2
        reach = np.linalg.norm(seen - centre, axis=1).max() + baseline / 2
        forward = finite_array(direction, "the direction", (3,))
        right = np.cross(forward, [0.0, 0.0, 1.0])
        axes = np.column_stack([right, np.cross(forward, right), forward])
        axes = axes / np.linalg.norm(axes, axis=0)
        origin = centre - axes @ [baseline / 2, 0.0, max(0.5, reach / HALF_VIEW)]
        return cls(synthetic_cameras(baseline=baseline), Transform(axes, origin))

    def project(self, points: Array) -> tuple[Array, Array]:
        """The exact left and right pixels (n, 2) of world points (n, 3)."""
        return self.cameras.project(self.to_world.inverse().apply(points))

    def render(self, balls: Sequence[Ball], rng: np.random.Generator) -> tuple[Array, Array]:
        """The left and right bgr8 images of `balls` before a cluttered wall."""
        left, right = (self._view(camera, balls, rng) for camera in self.cameras.cameras)
        return left, right

    def _view(self, camera: Camera, balls: Sequence[Ball], rng: np.random.Generator) -> Array:
        image = _wall(camera.size).copy()
        eye = self.to_world.apply(camera.from_rig.inverse().translation)
        for ball in sorted(balls, key=lambda ball: -float(np.linalg.norm(ball.centre - eye))):
            rim = self.to_world.inverse().apply(_rim(ball, eye))
            _fill(image, camera.project(rim), ball.colour)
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


def _fill(image: Array, outline: Array, colour: tuple[int, int, int]) -> None:
    """Paint a convex outline, giving each pixel the share of it that is covered."""
    if not np.isfinite(outline).all():
        return
    size = image.shape[1::-1]
    low = np.clip(np.floor(outline.min(axis=0)) - 1, 0, size).astype(int)
    high = np.clip(np.ceil(outline.max(axis=0)) + 2, 0, size).astype(int)
    width, height = (high - low).tolist()
    if not width or not height:
        return
    fine = np.zeros((height * SUPERSAMPLING, width * SUPERSAMPLING), np.float32)
    corners = (outline - low + 0.5) * SUPERSAMPLING - 0.5
    cv2.fillConvexPoly(fine, np.rint(16 * corners).astype(np.int32), 1.0, shift=4)
    share = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)[..., None]
    window = image[low[1] : high[1], low[0] : high[0]]
    window += share * (np.array(colour, np.float32) - window)

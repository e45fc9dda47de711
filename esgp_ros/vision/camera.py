"""One camera: from points to pixels through its lens, and from pixels back to rays."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.transform import Transform

PLUMB_BOB, RATIONAL, FISHEYE = "plumb_bob", "rational_polynomial", "equidistant"
COEFFICIENT_COUNTS = {PLUMB_BOB: (4, 5), RATIONAL: (8, 12, 14), FISHEYE: (4,)}
NEWTON_STEPS = 30
ROUND_TRIP_PIXELS = 1e-6
WIDEST_ANGLE = np.radians(88.0)
_STILL = np.zeros(3)


@dataclass(frozen=True, eq=False)
class Rays:
    """Pixels freed of the lens. A pixel that the lens model cannot explain has NaN."""

    slopes: Array  # (n, 2): x/z and y/z in the camera's frame
    scale: Array  # (n, 2, 2): d pixel / d slope

    def __getitem__(self, rows: Array) -> "Rays":
        return Rays(self.slopes[rows], self.scale[rows])


@dataclass(frozen=True, eq=False)
class Camera:
    size: tuple[int, int]  # width and height; (0, 0) if the calibration does not say
    matrix: Array  # (3, 3)
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    model: str = PLUMB_BOB
    from_rig: Transform = field(default_factory=Transform)

    def __post_init__(self) -> None:
        if self.model not in COEFFICIENT_COUNTS:
            known = ", ".join(COEFFICIENT_COUNTS)
            raise EsgpError(f"the distortion model is {self.model!r}; the known ones are {known}")
        if len(self.distortion) not in COEFFICIENT_COUNTS[self.model]:
            counts = " or ".join(map(str, COEFFICIENT_COUNTS[self.model]))
            raise EsgpError(
                f"{self.model} has {counts} distortion coefficients, not {len(self.distortion)}"
            )
        if min(self.matrix[0, 0], self.matrix[1, 1]) <= 0:
            raise EsgpError("the camera is not calibrated: its focal length is not positive")
        if not np.allclose(self.matrix[2], (0, 0, 1)):
            raise EsgpError("the last row of a camera matrix must be 0, 0, 1; is it transposed?")

    def project(self, points: Array) -> Array:
        """Pixels (n, 2) of points (n, 3) in the rig's frame; NaN where the lens cannot see."""
        own = self.from_rig.apply(points)
        seen = np.hypot(own[:, 0], own[:, 1]) < self._widest_slope * own[:, 2]
        pixels = np.full((len(points), 2), np.nan)
        if seen.any():
            pixels[seen] = self._through_lens(own[seen, :2] / own[seen, 2:])[0]
        return pixels

    def rays(self, pixels: Array) -> Rays:
        """Invert the lens for pixels (n, 2), by Newton's method.

        `cv2.undistortPoints` stops after five fixed-point steps, pixels short in the corners
        of a wide lens, and does not say so.
        """
        with np.errstate(all="ignore"):
            slopes = self._first_guess(pixels)
            for _ in range(NEWTON_STEPS):
                reached, scale = self._through_lens(slopes)
                miss = pixels - reached
                done = np.abs(miss).max(axis=1) < ROUND_TRIP_PIXELS
                if done.all():
                    break
                slopes = self._inside(slopes + np.where(done[:, None], 0, _solve(scale, miss)))
        return Rays(np.where(done[:, None], slopes, np.nan), scale)

    def _first_guess(self, pixels: Array) -> Array:
        """Exact but for the tangential distortion, which saves a step or two."""
        bent = (pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        length = np.hypot(bent[:, :1], bent[:, 1:])
        guess: Array = bent * np.interp(length, *self._radial_table) / np.maximum(length, 1e-12)
        return guess

    def _through_lens(self, slopes: Array) -> tuple[Array, Array]:
        """Pixels (n, 2), and their derivatives (n, 2, 2) by the slopes."""
        points = np.ones((len(slopes), 1, 3))
        points[:, 0, :2] = slopes
        lens = (_STILL, _STILL, self.matrix, self.distortion)
        # A shift of the camera moves a point as much, so these are the columns for tx and ty.
        if self.model == FISHEYE:
            pixels, jacobian = cv2.fisheye.projectPoints(points, *lens)
            return pixels.reshape(-1, 2), jacobian[:, 11:13].reshape(-1, 2, 2)
        pixels, jacobian = cv2.projectPoints(points, *lens)
        return pixels.reshape(-1, 2), jacobian[:, 3:5].reshape(-1, 2, 2)

    def _inside(self, slopes: Array) -> Array:
        length = np.hypot(slopes[:, :1], slopes[:, 1:])
        shortened: Array = slopes * np.minimum(1.0, self._widest_slope / length)
        return shortened

    @property
    def _widest_slope(self) -> float:
        return float(self._radial_table[1][-1])

    @cached_property
    def _radial_table(self) -> tuple[Array, Array]:
        """Distorted slopes and true ones, up to where the distortion polynomial folds back.

        Wider rays would land among nearer ones.
        """
        slopes = np.tan(np.linspace(0, WIDEST_ANGLE, 400))
        # Opposite rays share the tangential distortion, so their distance is the radial part.
        rays = np.column_stack([slopes, np.zeros_like(slopes)])
        width = self._through_lens(rays)[0][:, 0] - self._through_lens(-rays)[0][:, 0]
        folds = np.flatnonzero(~(np.diff(width) > 0))
        count = max(folds[0], 1) if len(folds) else len(slopes)
        return width[:count] / (2 * self.matrix[0, 0]), slopes[:count]


def _solve(matrices: Array, vectors: Array) -> Array:
    """Cramer's rule on (n, 2, 2): one singular matrix spoils its own row only."""
    (a, b), (c, d) = matrices.transpose(1, 2, 0)
    x, y = vectors.T
    solution: Array = np.column_stack([d * x - b * y, a * y - c * x]) / (a * d - b * c)[:, None]
    return solution

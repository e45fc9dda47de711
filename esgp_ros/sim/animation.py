"""A GIF of the table, with the forecast's band and the left camera's view drawn in."""

import io
import os
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image
from scipy.special import chdtri

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically
from esgp_ros.sim.world import World

MAX_FRAMES = 400
FRAMES_A_SECOND = 10
_RADIUS = float(np.sqrt(chdtri(3, 0.05)))
_BLUE, _GREEN, _RED, _GREY, _INK = (
    (20, 90, 220),
    (10, 130, 30),
    (200, 30, 30),
    (120,) * 3,
    (30,) * 3,
)
_BAND_OPACITY = 0.3
_INSET_SCALE = 0.4
# OpenCV draws at fractions of a pixel when coordinates are shifted left by this many bits.
_SHIFT = 4


class Animation:
    """`legend` names the person's trail, the band and the robot's trail.

    Attributes:
        inset: the left camera's latest image.
    """

    def __init__(self, world: World, legend: tuple[str, str, str]) -> None:
        self.inset = world.look()[0]
        self._world, self._legend = world, legend
        self._renderer = world.renderer("overview")
        self._to_camera = world.camera_pose("overview").inverse()
        self._matrix = world.camera("overview").matrix
        self._frames: list[Array] = []
        self._taught: list[Array] = []
        self._person: list[Array] = []
        self._robot: list[Array] = []

    def close(self) -> None:
        self._renderer.close()

    def trace(self) -> None:
        """Extend the trails of both hands to where they are now."""
        if self._world.marker is not None:
            self._person.append(self._world.marker)
        self._robot.append(self._world.tip.translation)

    def end_trails(self, keep: bool) -> None:
        """With `keep`, the trail of the person, or else of the guided arm, stays in view."""
        self._taught = [*self._taught, np.array(self._person or self._robot)] if keep else []
        self._person, self._robot = [], []

    def capture(self, caption: str, band: tuple[Array, Array] | None) -> None:
        """Add a frame. `band` is a forecast's mean (n, 3) and covariance (n, 3, 3)."""
        if len(self._frames) == MAX_FRAMES:
            return
        self._renderer.update_scene(self._world.data, "overview")
        frame = np.ascontiguousarray(self._renderer.render())
        for trail in self._taught:
            self._draw_line(frame, trail, _GREY, 1)
        if band is not None:
            self._draw_band(frame, *band)
        self._draw_line(frame, np.array(self._robot), _RED, 2)
        self._draw_line(frame, np.array(self._person), _GREEN, 2)
        self._label(frame, caption)
        self._frames.append(frame)

    def save(self, path: str | os.PathLike[str]) -> None:
        if not self._frames:
            raise EsgpError("there is nothing to animate: no teacher or visitor has come")
        # With one palette and no dithering, still pixels repeat exactly and cost nothing.
        sample = np.vstack(self._frames[:: max(len(self._frames) // 12, 1)])
        palette = Image.fromarray(sample).quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2)
        first, *rest = (
            Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
            for frame in self._frames
        )
        gif = io.BytesIO()
        milliseconds = 1000 // FRAMES_A_SECOND
        first.save(gif, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
        write_atomically(path, gif.getvalue())

    def _pixels(self, points: Array) -> Array:
        projected = self._to_camera.apply(points) @ self._matrix.T
        pixels: Array = np.round(projected[..., :2] / projected[..., 2:] * 2**_SHIFT)
        return pixels.astype(np.int32)

    def _draw_line(self, frame: Array, points: Array, colour: tuple[int, ...], width: int) -> None:
        if len(points) > 1:
            cv2.polylines(frame, [self._pixels(points)], False, colour, width, cv2.LINE_AA, _SHIFT)

    def _draw_band(self, frame: Array, mean: Array, covariance: Array) -> None:
        """The outlines of the 95% ellipsoids, each joined to the next."""
        angles = np.linspace(0, 2 * np.pi, 24)[:, None]
        right, down, _ = self._to_camera.rotation
        directions = np.cos(angles) * right + np.sin(angles) * down
        stretched = directions @ covariance
        spreads = np.sqrt(np.sum(stretched * directions, axis=-1, keepdims=True))
        outlines = self._pixels(mean[:, None] + _RADIUS * stretched / np.maximum(spreads, 1e-9))
        painted = frame.copy()
        for pair in pairwise([outlines[0], *outlines]):
            cv2.fillConvexPoly(painted, cv2.convexHull(np.vstack(pair)), _BLUE, cv2.LINE_AA, _SHIFT)
        cv2.addWeighted(painted, _BAND_OPACITY, frame, 1 - _BAND_OPACITY, 0, frame)
        self._draw_line(frame, mean, _BLUE, 2)

    def _label(self, frame: Array, caption: str) -> None:
        inset = cv2.resize(self.inset, None, None, _INSET_SCALE, _INSET_SCALE, cv2.INTER_AREA)
        height, width, _ = inset.shape
        # The iCub and its visitor fill the corners.
        left = 256 if self._legend[0] else frame.shape[1] - width - 8
        # Sensor noise would be most of the file.
        frame[8 : 8 + height, left : left + width] = cv2.medianBlur(inset, 3)[..., ::-1]
        bottom = len(frame) - 9
        frame[bottom - 17 :] = 255
        font, right = (cv2.FONT_HERSHEY_SIMPLEX, 0.45), frame.shape[1]
        cv2.putText(frame, "left camera", (left, height + 22), *font, _INK, 1, cv2.LINE_AA)
        cv2.putText(frame, caption, (8, bottom), *font, _INK, 1, cv2.LINE_AA)
        for text, colour in zip(self._legend[::-1], (_RED, _BLUE, _GREEN), strict=True):
            right -= cv2.getTextSize(text, *font, 1)[0][0] + 14
            cv2.putText(frame, text, (right, bottom), *font, colour, 1, cv2.LINE_AA)

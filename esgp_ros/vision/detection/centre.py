"""The centre of a ball in an image, to a small fraction of a pixel."""

import math

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.vision.detection.blobs import shrunk

MARGIN = 2  # pixels round an outline that a blurred edge may reach
DULL = 0.2  # the share of the ball's colour that noise and a mottled background may have
WHOLE = 0.85  # a ball that fills this share of its circle is in full view
LEAST_ARC = 0.4  # the share of a rim that fixes its circle
RIM_WIDTH = 0.06  # radii, and half a pixel more, by which an outline may stray from its circle
_SQUARE = np.ones((3, 3), np.uint8)


def measure_disc(
    image: Array, outline: Array, step: int, is_ball: bool
) -> tuple[Array, float, float]:
    """The centre, the area in view and the centre's doubt, from an outline good to `step` pixels.

    A whole ball's centre is its centroid. Fingers, or the image's edge, would pull that aside, so
    then it is the centre of what shows of the rim.
    """
    x, y, width, height = cv2.boundingRect(outline)
    # A large ball has pixels to spare.
    scale = math.ceil(step / 2)
    fine_step = math.ceil(step / scale)
    margin = scale * (MARGIN + 2 * fine_step + 1)
    left, top = max(x - margin, 0), max(y - margin, 0)
    window = image[top : y + height + margin, left : x + width + margin]
    fine_outline = (outline - np.array([left, top], np.int32)) // scale
    weights = _coverage(shrunk(window, scale), fine_outline, fine_step)
    moments = cv2.moments(weights)
    area = max(moments["m00"], 1e-9)
    centre = np.array([moments["m10"] / area, moments["m01"] / area])
    cut_off = min(x, y, image.shape[1] - x - width, image.shape[0] - y - height) < step
    doubt = abs(width - height) / 2 if cut_off else 0.0
    if is_ball and (rim := _rim(weights, area)):
        middle, radius = rim
        # The change from one to the other is gradual, or the cameras would often differ in it.
        share = min(max((WHOLE - area / (math.pi * radius**2)) / 0.1 + 0.5, 0.0), 1.0)
        doubt = max(doubt / 2, share * scale * math.dist(middle, centre) / 4)
        centre += share * (middle - centre)
    return scale * (centre + 0.5) - 0.5 + (left, top), scale**2 * area, doubt


def _coverage(window: Array, outline: Array, step: int) -> Array:
    """The share of each pixel that the ball covers, by how much of the ball's colour it holds."""
    inside = np.zeros(window.shape[:2], np.uint8)
    cv2.drawContours(inside, [outline], 0, 1, cv2.FILLED)
    blue, green, red, _ = cv2.mean(window, inside)
    chroma = [own - (blue + green + red) / 3 for own in (blue, green, red)]
    scale = max(sum(own**2 for own in chroma), 1.0)
    # 1 for the blob's own colour, 0 for any grey.
    strength = cv2.transform(window.astype(np.float32), np.array([chroma]) / scale)
    near = cv2.dilate(inside, _SQUARE, iterations=step + 1)
    # An edge pixel mixes the ball with what lies behind it there, which may be skin or wood.
    outside, size = (1 - near).astype(np.float32), (4 * step + 5,) * 2
    behind = cv2.blur(strength * outside, size) / (cv2.blur(outside, size) + 1e-3)
    behind = np.minimum(np.maximum(behind + DULL, DULL), 1 - DULL)
    edge = np.minimum((strength - behind) / (1 - behind), near)
    # The core counts in full, whatever its shading, even where a highlight makes it white.
    weights: Array = np.maximum(edge, cv2.erode(inside, _SQUARE, iterations=MARGIN + step - 1))
    return weights


def _rim(weights: Array, area: float) -> tuple[Array, float] | None:
    """The circle of a ball that is partly hidden; None if it is whole, or too little shows."""
    outlines = cv2.findContours(
        (weights > 0.5).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )[0]
    if not outlines:
        return None
    outline = max(outlines, key=len)
    middle, radius = cv2.minEnclosingCircle(outline)
    if area >= (WHOLE + 0.05) * math.pi * radius**2:
        return None
    points, centre = outline[:, 0] - np.array(middle), np.zeros(2)
    # |p|² = 2 p·c + r² - |c|² is linear in c and in the rest.
    terms = np.column_stack([2 * points, np.ones(len(points)), np.sum(points**2, axis=1)])
    for _ in range(3):
        arc = terms[np.abs(np.hypot(*(points - centre).T) - radius) <= RIM_WIDTH * radius + 0.5]
        # A circle's outline has 4√2 pixels for each pixel of radius.
        if len(arc) < max(LEAST_ARC * 4 * math.sqrt(2) * radius, 6):
            return None
        gram = arc.T @ arc
        x, y, rest = cv2.solve(gram[:3, :3], gram[:3, 3:])[1].ravel().tolist()
        centre, radius = np.array([x, y]), math.sqrt(max(rest + x * x + y * y, 1.0))
    return centre + middle, radius + 0.5

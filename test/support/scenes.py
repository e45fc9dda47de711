"""Simulated stereo films with the faults of real ones: a shaded red ball among skin and wood."""

import cv2
import numpy as np

from esgp_ros.geometry.transform import Transform
from esgp_ros.vision.camera import Camera
from esgp_ros.vision.stereo import StereoRig
from esgp_ros.vision.tracker import StereoTracker, TrackerSettings

MATRIX = np.array([[380.0, 0, 160], [0, 380, 120], [0, 0, 1]])
RIG = StereoRig(
    Camera((320, 240), MATRIX),
    Camera((320, 240), MATRIX, from_rig=Transform(np.eye(3), np.array([-0.13, 0, 0]))),
)
STEP = 10**9 // 15
RED, SKIN, WOOD = (28, 25, 130), (78, 98, 140), (48, 66, 92)
# The right camera is brighter and warmer, and two pixels out of calibration.
GAINS, DROPS = ((1, 1, 1), (1.05, 1.2, 1.35)), (0, 2)
FINE = 3


def ball(point, radius=0.035, colour=RED):
    return [("ball", np.asarray(point, float), radius, colour)]


def block(point, half_side=0.03):
    return [("block", np.asarray(point, float), half_side, WOOD)]


def hand(point, fingers=True):
    """An arm and a palm behind a ball at `point`, and fingertips over its lower right."""
    offsets = [((0.03 + 0.02 * k, 0.03 + 0.025 * k, 0.05), 0.035) for k in range(9)]
    offsets += [((0.028 - 0.016 * k, 0.006 + 0.011 * k, -0.04), 0.012) for k in range(3 * fingers)]
    return [("ball", np.add(point, offset), radius, SKIN) for offset, radius in offsets]


def render(things, rng):
    images = []
    for camera, gains, drop in zip(RIG.cameras, GAINS, DROPS, strict=True):
        image = np.full((240 * FINE, 320 * FINE, 3), 120, np.uint8)
        for shape, point, size, colour in sorted(things, key=lambda thing: -thing[1][2]):
            centre = FINE * (camera.project(point[None])[0] + [0.5, 0.5 + drop]) - 0.5
            _draw(image, shape, centre, FINE * MATRIX[0, 0] * size / point[2], np.array(colour))
        image = cv2.GaussianBlur(
            cv2.resize(image, (320, 240), None, 0, 0, cv2.INTER_AREA), None, 0.7
        )
        noisy = image * np.float32(gains) + 2.5 * rng.standard_normal(image.shape, np.float32)
        data = cv2.imencode(".jpg", np.clip(noisy, 0, 255).astype(np.uint8))[1]
        images.append(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return images


def _draw(image, shape, centre, size, colour):
    def fixed(values):
        return np.rint(16 * values).astype(int).tolist()

    if shape == "block":
        cv2.rectangle(image, fixed(centre - size), fixed(centre + size), colour.tolist(), -1, 8, 4)
        return
    for share in np.linspace(0, 0.8, 5):
        lit = (colour * (0.6 + 0.7 * share)).tolist()
        middle, radius = fixed(centre - 0.4 * share * size), round(16 * size * (1 - share))
        cv2.circle(image, middle, radius, lit, -1, 8, 4)


def film(scenes, step=STEP):
    """The tracker, and the points that it gives, by frame."""
    tracker = StereoTracker(RIG, TrackerSettings(markers=("red",)))
    rng, points = np.random.default_rng(0), {}
    for frame, things in enumerate(scenes):
        for observation in tracker.track(frame * step, *render(things, rng)):
            assert observation.stamp // step > max(points, default=-1)
            points[observation.stamp // step] = observation.markers[0].point
    return tracker, points

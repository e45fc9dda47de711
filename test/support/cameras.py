"""A rig for each lens model, and OpenCV's own account of what it sees."""

from dataclasses import replace

import cv2
import numpy as np

from esgp_ros.sim.stereo_rig import synthetic_cameras
from esgp_ros.vision.stereo import StereoRig

LENSES = {
    "plumb_bob": [-0.3, 0.11, 0.001, -0.0005, -0.01],
    "rational_polynomial": [0.5, -0.05, 0.001, -0.0005, 0.002, 0.85, 0.03, 0.001],
    "equidistant": [-0.03, 0.02, -0.01, 0.002],
}


def rig_with(model):
    lens = {"model": model, "distortion": np.array(LENSES[model])}
    return StereoRig(*(replace(camera, **lens) for camera in synthetic_cameras().cameras))


def scattered_points(count):
    return np.random.default_rng(0).uniform([-0.15, -0.15, 0.4], [0.2, 0.15, 0.7], (count, 3))


def opencv_pixels(rig, points):
    pixels = []
    for camera in rig.cameras:
        project = cv2.fisheye.projectPoints if camera.model == "equidistant" else cv2.projectPoints
        pose = cv2.Rodrigues(camera.from_rig.rotation)[0], camera.from_rig.translation
        pixels.append(project(points[:, None], *pose, camera.matrix, camera.distortion)[0][:, 0])
    return pixels

"""A picture of what the tracker sees."""

from collections.abc import Sequence

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.vision.detection.features import Feature
from esgp_ros.vision.tracker import StereoObservation, StereoTracker

WHITE, BLACK, RED = (255, 255, 255), (0, 0, 0), (40, 40, 255)
LINE_HEIGHT = 16


def draw_debug_image(
    tracker: StereoTracker, images: Sequence[Array], observation: StereoObservation | None
) -> Array:
    """Both images side by side: a ring round all that looks like a marker, and a cross on each
    tracked marker. Below them, a line for each marker gives its position, or why it has none."""
    names, objects = tracker.settings.sought, tracker.settings.object_markers
    seen = dict(zip(names, observation.markers, strict=False)) if observation else {}
    seen |= {objects[name]: own for name, own in observation.objects.items()} if observation else {}
    sightings = [seen.get(name) for name in names]
    views = (tracker.view.left, tracker.view.right) if tracker.view else ((), ())
    points = np.array([own.point for own in sightings if own]).reshape(-1, 3)
    height, width = max(len(image) for image in images), sum(image.shape[1] for image in images)
    canvas = np.zeros((height + LINE_HEIGHT * len(names) + 4, width, 3), np.uint8)
    start = 0
    for image, view, camera in zip(images, views, tracker.rig.cameras, strict=True):
        panel = image.copy()
        _annotate(panel, [one for own in view for one in own], camera.project(points))
        canvas[: len(panel), start : start + panel.shape[1]] = panel
        start += panel.shape[1]
    outcomes = tracker.outcomes or ["no pair of frames yet"] * len(names)
    for line, (name, sighting, outcome) in enumerate(zip(names, sightings, outcomes, strict=True)):
        if sighting:
            spread = 1000 * np.sqrt(np.trace(sighting.covariance))
            outcome = "{:.3f} {:.3f} {:.3f} m".format(*sighting.point) + f" +/- {spread:.1f} mm"
        place, ink = (4, height + LINE_HEIGHT * (line + 1) - 2), WHITE if sighting else RED
        cv2.putText(
            canvas, f"{name}: {outcome}", place, cv2.FONT_HERSHEY_SIMPLEX, 0.45, ink, 1, cv2.LINE_AA
        )
    return canvas


def _annotate(panel: Array, features: Sequence[Feature], crosses: Array) -> None:
    for feature in features:
        radius = round(np.sqrt(feature.area / np.pi)) + 4
        for ink, thickness in ((BLACK, 3), (WHITE, 1)):
            cv2.circle(panel, _whole(feature.pixel), radius, ink, thickness, cv2.LINE_AA)
    for cross in crosses[np.isfinite(crosses).all(axis=1)]:
        cv2.drawMarker(panel, _whole(cross), RED, cv2.MARKER_CROSS, 17, 1)


def _whole(pixel: Array) -> tuple[int, int]:
    across, down = np.clip(np.rint(pixel), -1e5, 1e5)
    return int(across), int(down)

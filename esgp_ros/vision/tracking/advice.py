"""The likely cause, when frames come in and no marker comes out."""

from collections import Counter

from esgp_ros.vision.tracker import GREY, TRACKED
from esgp_ros.vision.tracking.matching import NO_CROSSING, OFF_LINE, TOO_FAR, WRONG_SIZE
from esgp_ros.vision.tracking.pairing import SIDES

ENOUGH_FRAMES = 10
CAUSES = {
    NO_CROSSING: "are the left and right topics swapped?",
    OFF_LINE: "is the calibration that of these cameras, and `rectified` right for these images?",
    TOO_FAR: "is the calibration's baseline in metres?",
    WRONG_SIZE: "is marker_diameter right, and in metres?",
}


def advice(counts: Counter[str]) -> str:
    """For a tracker's `counts` over some time. Empty if all is well, or no marker is in view."""
    frames = [counts[f"{side} frames"] for side in SIDES]
    if counts[TRACKED] or min(frames) < ENOUGH_FRAMES:
        return ""
    if not counts["pairs"]:
        return (
            f"{frames[0]} left and {frames[1]} right frames made no pair: their stamps differ by "
            "more than max_skew; do the cameras share a clock?"
        )
    if counts[GREY] >= sum(frames):
        return "the images have no colour: use the cameras' colour topics, or an aruco marker"
    worst = max(CAUSES, key=lambda reason: counts[reason])
    if counts[worst] < ENOUGH_FRAMES:
        return ""
    return f"the marker was rejected {counts[worst]} times ({worst}): {CAUSES[worst]}"

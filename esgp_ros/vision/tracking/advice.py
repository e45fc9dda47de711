"""The likely cause, when frames come in and no marker comes out."""

from collections import Counter

from esgp_ros.vision.tracker import GREY, TRACKED, StereoTracker
from esgp_ros.vision.tracking.matching import NO_CROSSING, NOT_SEEN, OFF_LINE, TOO_FAR, WRONG_SIZE
from esgp_ros.vision.tracking.pairing import SIDES
from esgp_ros.vision.tracking.tracks import AMBIGUOUS, UNCLEAR

ENOUGH_FRAMES = 10
CAUSES = {
    NO_CROSSING: "are the left and right topics swapped?",
    OFF_LINE: "is the calibration that of these cameras, and `rectified` right for these images?",
    TOO_FAR: "is the calibration's baseline in metres?",
    WRONG_SIZE: "is marker_diameter right, and in metres?",
    UNCLEAR: "move the marker, bring it nearer, or light it better",
    AMBIGUOUS: "move the marker, or set marker_diameter",
}


def advice(tracker: StereoTracker, since: Counter[str] | None = None) -> str:
    """For the time `since` the tracker had these counts, or else for a whole recording.

    Empty if all is well, or no marker is in view.
    """
    counts = tracker.counts - (since or Counter())
    enough = 1 if since is None else ENOUGH_FRAMES
    frames = [counts[f"{side} frames"] for side in SIDES]
    if counts[TRACKED] or min(frames) < enough:
        return ""
    if not counts["pairs"]:
        return (
            f"{frames[0]} left and {frames[1]} right frames made no pair: their stamps differ by "
            "more than max_skew; do the cameras share a clock?"
        )
    if counts[GREY] >= sum(frames):
        return "the images have no colour: use the cameras' colour topics, or an aruco marker"
    # Once a marker has been read, its dictionary is the right one.
    if counts[NOT_SEEN] and not tracker.counts[TRACKED] and (name := tracker.fitting_dictionary()):
        chosen = tracker.settings.aruco_dictionary
        return f"the marker in view is of {name}, not {chosen}: set the tracker's aruco_dictionary"
    worst = max(CAUSES, key=lambda reason: counts[reason])
    if counts[worst] < max(enough, min(ENOUGH_FRAMES, counts["pairs"])):
        return ""
    return f"no point was given {counts[worst]} times ({worst}): {CAUSES[worst]}"

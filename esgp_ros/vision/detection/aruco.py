"""Finding ArUco markers in an image."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.vision.detection.features import MAX_FEATURES, Feature
from esgp_ros.vision.detection.square import crossings, find_edges

PREFIX = "aruco:"
# The smallest and largest windows of OpenCV's threshold, in pixels. One window nearly always finds
# the marker. Its usual three take three times as long, and see more in a blurred image.
# OpenCV 4.5 can miss even a sharp marker with one.
QUICK, THOROUGH = (13, 13), (3, 23)


class ArucoDetector:
    """Reads markers that are black on white, or white on black."""

    def __init__(self, markers: Sequence[str], dictionary_name: str) -> None:
        if not hasattr(cv2, "aruco"):
            raise EsgpError("this OpenCV has no ArUco; install 4.7 or later, or a contrib build")
        names = [name for name in dir(cv2.aruco) if name.startswith("DICT_")]
        if dictionary_name not in names:
            raise EsgpError(f"aruco_dictionary is {dictionary_name!r}; choose {', '.join(names)}")
        dictionary = _dictionary(dictionary_name)
        self._ids = {marker: _identifier(marker, len(dictionary.bytesList)) for marker in markers}
        self._cells = dictionary.markerSize + 2
        self._names = [dictionary_name, *_one_of_each_family(names, max(self._ids.values()))]
        self._finders = [_finder(dictionary, windows) for windows in (QUICK, THOROUGH)]

    def detect(self, image: Array) -> dict[str, list[Feature]]:
        """The features of each marker in a bgr8 image."""
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        found: dict[str, list[Feature]] = {marker: [] for marker in self._ids}
        for find, inverted in product(self._finders, (False, True)):
            if all(found.values()):
                break
            shown = cv2.bitwise_not(grey) if inverted else grey
            seen = _read(find, shown)
            for marker, wanted in self._ids.items():
                outlines = [outline for own, outline in seen if own == wanted][:MAX_FEATURES]
                found[marker] = found[marker] or [self._measure(shown, own) for own in outlines]
        return found

    def fitting_dictionary(self, images: Sequence[Array]) -> str:
        """The dictionary by which every image holds a wanted marker, unless the chosen one does."""
        greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in images]
        for name in self._names if greys else []:
            find, ids = _finder(_dictionary(name), THOROUGH), set(self._ids.values())
            for grey in greys:
                if ids:
                    ids &= {own for shown in (grey, ~grey) for own, _ in _read(find, shown)}
            if ids:
                return "" if name == self._names[0] else name
        return ""

    def _measure(self, grey: Array, outline: Array) -> Feature:
        corners = outline.reshape(4, 2).astype(float)
        # The search must stay inside the black border, which is one cell wide.
        shortest = np.linalg.norm(corners - corners[[1, 2, 3, 0]], axis=1).min()
        reach = float(np.clip(0.6 * shortest / self._cells, 2.0, 6.0))
        for _ in range(2):
            edges = find_edges(grey, corners, reach)
            corners = crossings(edges)
        # Perspective moves the corners' mean, but not the crossing of the diagonals.
        return Feature(crossings(corners[[[0, 2], [1, 3]], :])[0], cv2.contourArea(outline), edges)


def _dictionary(name: str) -> Any:
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, name))


def _one_of_each_family(names: Sequence[str], highest_id: int) -> list[str]:
    """The smallest that has this id, such as DICT_5X5_50, since that corrects the most bits."""
    families: dict[str, str] = {}
    for size, name in sorted((len(_dictionary(name).bytesList), name) for name in names):
        if size > highest_id:
            families.setdefault(re.sub(r"_\d+$", "", name.upper()), name)
    return list(families.values())


def _read(find: Callable[[Array], Any], grey: Array) -> list[tuple[int, Array]]:
    outlines, ids, _ = find(grey)
    return list(zip([] if ids is None else ids.ravel().tolist(), outlines, strict=True))


def _finder(dictionary: Any, windows: tuple[int, int]) -> Callable[[Array], Any]:
    """OpenCV 4.7 changed this interface. Before it, `DetectorParameters()` crashes."""
    is_recent = hasattr(cv2.aruco, "ArucoDetector")
    search = cv2.aruco.DetectorParameters() if is_recent else cv2.aruco.DetectorParameters_create()
    search.adaptiveThreshWinSizeMin, search.adaptiveThreshWinSizeMax = windows
    # The recent default lets the outline of a narrow white margin hide the marker within it.
    search.minMarkerDistanceRate = 0.05
    if is_recent:
        return partial(cv2.aruco.ArucoDetector(dictionary, search).detectMarkers)
    return partial(cv2.aruco.detectMarkers, dictionary=dictionary, parameters=search)


def _identifier(marker: str, count: int) -> int:
    digits = marker.removeprefix(PREFIX)
    if not digits.isdecimal() or int(digits) >= count:
        raise EsgpError(
            f"the marker is {marker!r}, but aruco_dictionary has the ids 0 to {count - 1}"
        )
    return int(digits)

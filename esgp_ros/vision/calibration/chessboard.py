"""A printed chessboard: its files, and its corners in a pair of images."""

import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError, EsgpWarning

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff")
_SEARCH = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE
_REFINE_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.001)
_SIDE = re.compile("left|right", re.IGNORECASE)


@dataclass(frozen=True)
class Board:
    """`columns` by `rows` inner corners, `square` metres apart."""

    columns: int
    rows: int
    square: float

    def __post_init__(self) -> None:
        if not 3 <= min(self.columns, self.rows) <= max(self.columns, self.rows) <= 100:
            raise EsgpError(f"a board has 3 to 100 corners a side, not {self.columns}x{self.rows}")
        if not 0 < self.square < 0.5:
            raise EsgpError(f"the square is {self.square:g} m; give it in metres, such as 0.025")

    @property
    def points(self) -> Array:
        """(n, 3) the corners in the board's own frame, row by row."""
        across, down = np.meshgrid(np.arange(self.columns), np.arange(self.rows))
        return self.square * np.column_stack([across.ravel(), down.ravel(), np.zeros(down.size)])

    def sides(self, corners: Array) -> Array:
        """The distances between neighbours among `corners` (n, 2 or 3)."""
        grid = corners.reshape(self.rows, self.columns, -1)
        steps = [np.linalg.norm(np.diff(grid, axis=axis), axis=2).ravel() for axis in (0, 1)]
        return np.concatenate(steps)


@dataclass(frozen=True, eq=False)
class BoardView:
    """The board's corners (n, 2) in both images, in one order."""

    name: str
    size: tuple[int, int]
    left: Array
    right: Array


def pair_image_files(paths: Iterable[str | os.PathLike[str]]) -> list[tuple[Path, Path]]:
    """Pair the images, in these files and folders, whose paths differ by `left` and `right`."""
    sides: dict[str, dict[str, Path]] = {"left": {}, "right": {}}
    for file in _image_files(paths):
        if words := _SIDE.findall(str(file)):
            sides[words[-1].lower()][_SIDE.sub("", str(file))] = file
    left, right = sides.values()
    pairs = [(left[key], right[key]) for key in sorted(left.keys() & right.keys())]
    if not pairs:
        raise EsgpError(
            f"there are {len(left)} left and {len(right)} right images, and no pair; "
            "name them like left01.png and right01.png, or left/01.png and right/01.png"
        )
    for key in sorted(left.keys() ^ right.keys()):
        _skip(left.get(key) or right[key], "it has no partner from the other camera")
    return pairs


def find_boards(pairs: Iterable[tuple[Path, Path]], board: Board) -> list[BoardView]:
    """The pairs in which both cameras see the whole board. A warning names each other one."""
    views, misses = [], []
    for pair in pairs:
        try:
            views.append(_view(pair, board))
        except EsgpError as error:
            misses.append((pair[0], str(error)))
    if not views and misses:
        raise EsgpError(
            f"no pair shows the board: {misses[0][1]}; count the inner corners, "
            "one fewer than the squares along each side"
        )
    for miss in misses:
        _skip(*miss)
    return views


def _image_files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise EsgpError(f"there is no file or folder {path}")
        files += path.rglob("[!.]*") if path.is_dir() else [path]
    return [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]


def _skip(path: Path, reason: str) -> None:
    warnings.warn(f"{path} is left out: {reason}", EsgpWarning, stacklevel=3)


def _view(pair: tuple[Path, Path], board: Board) -> BoardView:
    images = [_read_grey(path) for path in pair]
    if images[0].shape != images[1].shape:
        raise EsgpError(f"{pair[1].name} has another size")
    left, right = (_corners(*own, board) for own in zip(images, pair, strict=True))
    height, width = images[0].shape
    return BoardView(str(pair[0]), (width, height), left, _ordered_like(left, right, board))


def _read_grey(path: Path) -> Array:
    data = np.fromfile(path, np.uint8)
    # A photograph's orientation tag would turn the sensor's axes from one image to the next.
    how = cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION
    image: Array | None = cv2.imdecode(data, how) if len(data) else None
    if image is None or min(image.shape) < 32:
        raise EsgpError(f"{path.name} is not a readable image")
    return image


def _corners(image: Array, path: Path, board: Board) -> Array:
    found, rough = cv2.findChessboardCorners(image, (board.columns, board.rows), flags=_SEARCH)
    if not found:
        raise EsgpError(f"{path.name} has no whole board of {board.columns}x{board.rows} corners")
    # A window that reached the next corner would be pulled towards it.
    reach = max(2, int(board.sides(rough).min() / 3))
    refined = cv2.cornerSubPix(image, rough, (reach, reach), (-1, -1), _REFINE_UNTIL)
    return np.array(refined, dtype=float).reshape(-1, 2)


def _ordered_like(reference: Array, corners: Array, board: Board) -> Array:
    """OpenCV may begin at another corner of the board in each image."""
    grid = corners.reshape(board.rows, board.columns, 2)
    grids = [grid, grid.transpose(1, 0, 2)] if board.rows == board.columns else [grid]
    orders = [own[::a, ::b].reshape(-1, 2) for own in grids for a in (1, -1) for b in (1, -1)]
    return min(orders, key=lambda order: float(np.var(order - reference, axis=0).sum()))

"""Reads Biovision Hierarchy (BVH) files."""

import os
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.io.skeleton import Skeleton, SkeletonJoint, SkeletonMotion, read_lines, read_numbers

_CHANNELS = {
    f"{axis}{kind}": f"{letter}{axis}"
    for axis in "xyz"
    for kind, letter in [("position", "t"), ("rotation", "r")]
}


def read_bvh(path: str | os.PathLike[str]) -> SkeletonMotion:
    lines = read_lines(path)
    keywords = [words[0].upper() for _, words in lines]
    if keywords[:1] != ["HIERARCHY"] or "MOTION" not in keywords:
        raise EsgpError(f"{path} is not BVH in UTF-8: it needs a HIERARCHY and then a MOTION line")
    split = keywords.index("MOTION")
    skeleton = _Hierarchy(str(path), lines[1:split]).skeleton()

    header = [" ".join(words).partition(":") for _, words in lines[split + 1 : split + 3]]
    if [key.strip().lower() for key, _, _ in header] != ["frames", "frame time"]:
        raise EsgpError(f"{path}: MOTION must be followed by 'Frames:' and 'Frame Time:'")
    count, period = read_numbers([value for _, _, value in header], 2, f"{path}, after MOTION")
    rows = lines[split + 3 :]
    if not rows or len(rows) != count:
        raise EsgpError(f"{path} declares {count:.0f} frames but holds {len(rows)}")
    if period <= 0:
        raise EsgpError(f"{path}: the frame time is {period}; it must be above 0")
    width = len(skeleton.channels)
    values = [read_numbers(words, width, f"{path}, line {number}") for number, words in rows]
    return SkeletonMotion(skeleton, np.array(values), float(1 / period))


class _Hierarchy:
    """A parser of words, since writers differ in where they break the lines."""

    def __init__(self, path: str, lines: list[tuple[int, list[str]]]) -> None:
        self._path, self._where = path, path
        self._words = deque((number, word) for number, words in lines for word in words)
        self._joints: list[SkeletonJoint] = []
        self._open: list[int] = []

    def skeleton(self) -> Skeleton:
        while self._words or self._open or not self._joints:
            word = self._next()
            if word.upper() in (("JOINT", "END") if self._open else ("ROOT",)):
                self._begin_joint(is_tip=word.upper() == "END")
            elif self._open and word == "}":
                self._open.pop()
            elif self._open and word.upper() == "OFFSET":
                words = [self._next() for _ in range(3)]
                self._update(offset=read_numbers(words, 3, self._where))
            elif self._open and word.upper() == "CHANNELS":
                count = read_numbers([self._next()], 1, self._where)[0]
                self._update(channels=tuple(self._channel() for _ in range(int(count))))
            else:
                raise EsgpError(f"{self._where}: {word!r} does not belong here")
        return Skeleton(tuple(self._joints))

    def _next(self) -> str:
        if not self._words:
            raise EsgpError(f"{self._where}: the hierarchy ends too soon")
        number, word = self._words.popleft()
        self._where = f"{self._path}, line {number}"
        return word

    def _begin_joint(self, is_tip: bool) -> None:
        name = " ".join(iter(self._next, "{"))
        parent = self._open[-1] if self._open else -1
        self._open.append(len(self._joints))
        self._joints.append(
            SkeletonJoint(
                f"{self._joints[parent].name}_end" if is_tip else name, parent, np.zeros(3)
            )
        )

    def _channel(self) -> str:
        word = self._next()
        if word.lower() not in _CHANNELS:
            raise EsgpError(f"{self._where}: {word!r} is not a position or rotation channel")
        return _CHANNELS[word.lower()]

    def _update(self, **changes: Any) -> None:
        self._joints[self._open[-1]] = replace(self._joints[self._open[-1]], **changes)

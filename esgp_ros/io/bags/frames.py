"""A bag's TF tree: where one frame is in another, over time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.io.bags.bag import TF_TYPES, Bag
from esgp_ros.io.bags.storage import Stored
from esgp_ros.io.bags.topics import StampedRows, frame_name, header_stamp, pose
from esgp_ros.io.recording import Track, check_sample_count, listed
from esgp_ros.io.repair import interpolated, repaired

_IDENTITY = np.array([[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]])


class FrameTree:
    """Each frame but a root has one parent, and its poses (n, 7) in that parent.

    A robot's whole TF can fill the memory, so poses are read only for the links that are asked for.
    """

    def __init__(self, bag: Bag) -> None:
        self._bag, self._source = bag, bag.path
        self._parents: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._links: dict[str, StampedRows] = {}
        self._moving: set[str] = set()
        self._adopted: set[str] = set()
        for stored, child, link in self._transforms():
            parent = frame_name(link.header.frame_id)
            if self._parents.setdefault(child, parent) != parent:
                self._adopted.add(child)
            if not stored.topic.endswith("_static"):
                self._moving.add(child)
            self._counts[child] += 1

    @property
    def frames(self) -> list[str]:
        return sorted({*self._parents, *self._parents.values()})

    def moving_frames(self) -> dict[str, str]:
        """Each frame that moves in the root of its tree, with that root."""
        lines = {frame: self._lineage(frame) for frame in sorted(self._parents)}
        return {frame: line[-1] for frame, line in lines.items() if self._moving & set(line)}

    def track(self, frame: str, reference: str) -> Track:
        """The poses of `frame` in `reference`, at the stamps of the busiest link between them."""
        up, down = self._path(frame, reference)
        links = [link for link in up + down if link in self._moving]
        if not links:
            raise EsgpError(
                f"the frame {frame!r} is fixed in {reference!r}; choose another --frame"
            )
        self._read_links(up + down)
        busiest = max(links, key=lambda link: self._counts[link])
        stamps = self._link(busiest).stamps
        return Track(stamps, self._poses(frame, reference, stamps, busiest), Space.pose(reference))

    def sightings(self, frame: str, reference: str) -> Track:
        """As `track`, but of an object: one that is fixed has a single pose."""
        reference = reference or self._lineage(frame)[-1]
        up, down = self._path(frame, reference)
        if self._moving & {*up, *down}:
            return self.track(frame, reference)
        self._read_links(up + down)
        stamps = np.zeros(1, dtype=np.int64)
        return Track(stamps, self._poses(frame, reference, stamps), Space.pose(reference))

    def transformed(self, track: Track, reference: str) -> Track:
        """`track` with its positions and orientations in the frame `reference`."""
        up, down = self._path(track.space.frame, reference)
        self._read_links(up + down)
        poses = self._poses(track.space.frame, reference, track.stamps)
        points = track.points.copy()
        for start in track.space.columns(Kind.POSITION)[::3]:
            place = slice(start, start + 3)
            points[:, place] = poses[:, :3] + quaternions.rotate(poses[:, 3:], points[:, place])
        for columns in track.space.quaternions:
            points[:, columns] = quaternions.multiply(poses[:, 3:], points[:, columns])
        return replace(track, points=points, space=replace(track.space, frame=reference))

    def _transforms(self) -> Iterator[tuple[Stored, str, Any]]:
        topics = [name for name, topic in self._bag.topics.items() if topic.type in TF_TYPES]
        for stored in self._bag.stored(topics) if topics else ():
            for link in self._bag.decode(stored).transforms:
                yield stored, frame_name(link.child_frame_id), link

    def _read_links(self, children: Sequence[str]) -> None:
        check_sample_count(max((self._counts[child] for child in children), default=0))
        new = {child: StampedRows(7) for child in children if child not in self._links}
        for stored, child, link in self._transforms() if new else ():
            if child in new:
                values = pose(link.transform.translation, link.transform.rotation)
                new[child].add(header_stamp(link), stored.record_time, values)
        self._links |= new

    def _poses(self, frame: str, reference: str, stamps: Array, clock: str = "") -> Array:
        """The link `clock` has these very stamps, and so needs no interpolation."""
        ends = []
        for links in self._path(frame, reference):
            poses = _IDENTITY
            for link in links:
                step = self._link(link).points if link == clock else self._link_at(link, stamps)
                poses = _composed(step, poses)
            ends.append(poses)
        return np.broadcast_to(_composed(_inverted(ends[1]), ends[0]), (len(stamps), 7)).copy()

    def _link(self, child: str) -> Track:
        return self._links[child].track(Space.pose(), f"{self._source}, frame {child}")

    def _link_at(self, child: str, stamps: Array) -> Array:
        values = self._links[child].values
        if child not in self._moving or (values == values[-1]).all():
            return values[-1:]
        return interpolated(repaired(self._link(child), f"{self._source}, frame {child}"), stamps)

    def _lineage(self, frame: str) -> list[str]:
        line = [frame]
        while line[-1] in self._parents and self._parents[line[-1]] not in line:
            line.append(self._parents[line[-1]])
        return line

    def _path(self, frame: str, reference: str) -> tuple[list[str], list[str]]:
        """The links from each of the two frames up to their nearest common ancestor."""
        up, down = self._lineage(frame), self._lineage(reference)
        ancestor = next((each for each in up if each in down), None)
        if ancestor is None:
            linked = [each for each in self._parents if self._lineage(each)[-1] == up[-1]]
            raise EsgpError(
                f"its TF does not link {frame!r} to {reference!r}; "
                f"--frame takes {listed(dict.fromkeys([up[-1], *linked]))}"
            )
        up, down = up[: up.index(ancestor)], down[: down.index(ancestor)]
        if unsteady := self._adopted & {*up, *down}:
            raise EsgpError(f"the frame {min(unsteady)!r} has more than one parent in its TF")
        return up, down


def _composed(outer: Array, inner: Array) -> Array:
    places = outer[:, :3] + quaternions.rotate(outer[:, 3:], inner[:, :3])
    return np.hstack([places, quaternions.multiply(outer[:, 3:], inner[:, 3:])])


def _inverted(poses: Array) -> Array:
    turns = quaternions.inverse(poses[:, 3:])
    return np.hstack([-quaternions.rotate(turns, poses[:, :3]), turns])

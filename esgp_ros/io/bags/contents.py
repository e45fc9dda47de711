"""What a bag offers as motions: topics, TF frames and stereo pairs."""

from collections.abc import Sequence
from functools import cached_property

from esgp_ros.io.bags import stereo, topics
from esgp_ros.io.bags.bag import Bag
from esgp_ros.io.bags.frames import FrameTree
from esgp_ros.io.recording import Recording, Track, only
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.tracker_file import read_tracker_setup

TF_PREFIX = "/tf:"


class BagContents:
    def __init__(self, bag: Bag, settings: ReadSettings) -> None:
        self._bag = bag
        self._frame = settings.frame
        self._setup = read_tracker_setup(settings)
        self.pairs = stereo.find_pairs(bag, calibrated=bool(self._setup.left_calibration))
        # Listing the frames takes a pass over the TF, which one who has named a topic is spared.
        frames = {} if self._is_motion(settings.select) else self._tree.moving_frames()
        self._has_objects = bool(settings.objects)
        self._roots = {TF_PREFIX + name: root for name, root in frames.items()}

    def recording(self) -> Recording:
        paired = {topic for pair in self.pairs.values() for topic in pair.frames}
        tracks, others = {}, {}
        for name, topic in self._bag.topics.items():
            text = f"{topic.type}, {topic.messages} message{'s' * (topic.messages != 1)}"
            if name in self.pairs:
                tracks[name] = f"{text}, a stereo pair with {self.pairs[name].frames[1]}"
            elif self._is_motion(name) and name not in paired:
                tracks[name] = text
            else:
                others[name] = text
        tracks |= {name: f"pose in {root}" for name, root in self._roots.items()}
        format = f"ROS {1 if self._bag.is_ros1 else 2} bag"
        frames = [TF_PREFIX + name for name in self._tree.frames] if self._has_objects else []
        fixed = [name for name in frames if name not in tracks]
        return Recording(format, tracks, self._load, only(tracks), others, fixed, self._object)

    @cached_property
    def _tree(self) -> FrameTree:
        return FrameTree(self._bag)

    def _is_motion(self, name: str) -> bool:
        topic = self._bag.topics.get(name)
        return name in self.pairs or bool(topic and topic.type in topics.TYPES and topic.messages)

    def _load(self, names: Sequence[str]) -> list[Track]:
        return [self._track(name, self._frame) for name in names]

    def _object(self, name: str, frame: str) -> Track:
        if not name.startswith(TF_PREFIX):
            return self._track(name, frame or self._frame)
        return self._tree.sightings(name.removeprefix(TF_PREFIX), frame or self._frame)

    def _track(self, name: str, frame: str) -> Track:
        if name in self._roots:
            return self._tree.track(name.removeprefix(TF_PREFIX), frame or self._roots[name])
        if self._bag.topics[name].type == topics.JOINT_STATE:
            return topics.read_joints(self._bag, name)
        if name in self.pairs:
            track = stereo.track_pair(self._bag, self.pairs[name], self._setup)
            frame = frame or self._setup.frame
        else:
            track = topics.read_topic(self._bag, name)
        if frame and track.space.frame not in ("", frame):
            return self._tree.transformed(track, frame)
        return track

"""What a bag offers as motions: topics, TF frames and stereo pairs."""

from collections.abc import Sequence

from esgp_ros.imitation.space import Kind
from esgp_ros.io.bags import topics
from esgp_ros.io.bags.bag import Bag
from esgp_ros.io.bags.frames import FrameTree
from esgp_ros.io.recording import Recording, Track, only
from esgp_ros.io.settings import ReadSettings

TF_PREFIX = "/tf:"


def read_bag(bag: Bag, settings: ReadSettings) -> Recording:
    described = {
        name: f"{topic.type}, {topic.messages} message{'s' * (topic.messages != 1)}"
        for name, topic in bag.topics.items()
    }
    tree = FrameTree(bag)
    roots = {TF_PREFIX + frame: root for frame, root in tree.moving_frames().items()}
    tracks = {
        name: described[name]
        for name, topic in bag.topics.items()
        if topic.type in topics.TYPES and topic.messages
    }
    tracks |= {name: f"pose in {root}" for name, root in roots.items()}

    def load_one(name: str) -> Track:
        if name in roots:
            return tree.track(name.removeprefix(TF_PREFIX), settings.frame or roots[name])
        if bag.topics[name].type == topics.JOINT_STATE:
            return topics.read_joints(bag, name)
        track = topics.read_topic(bag, name)
        if settings.frame and track.space.frame and Kind.POSITION in track.space.kinds:
            return tree.transformed(track, settings.frame)
        return track

    def load(names: Sequence[str]) -> list[Track]:
        return [load_one(name) for name in names]

    others = {name: text for name, text in described.items() if name not in tracks}
    return Recording(f"ROS {1 if bag.is_ros1 else 2} bag", tracks, load, only(tracks), others)

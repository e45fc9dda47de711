"""A bag as one stream of messages, whatever files it was saved in."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import yaml
import zstandard
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore
from tqdm import tqdm

from esgp_ros.errors import EsgpError
from esgp_ros.io.bags import storage
from esgp_ros.io.bags.storage import Storage, Stored, Topic
from esgp_ros.io.folders import METADATA, bag_parts
from esgp_ros.io.recording import listed, warn

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
MAX_MESSAGE_BYTES = 2**28
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_STORAGES: dict[str, Callable[[Path, ExitStack], Storage]] = {
    ".mcap": storage.McapStorage,
    ".db3": storage.SqliteStorage,
    ".bag": storage.Ros1Storage,
}


@cache
def typestore(ros1: bool = False) -> Typestore:
    if not ros1:
        return get_typestore(Stores.ROS2_HUMBLE)
    store = get_typestore(Stores.ROS1_NOETIC)
    for name in TF_TYPES:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))
    return store


class Bag:
    """A folder or a bare file. It can be read for as long as `resources` stays open."""

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self.path = path
        self.is_ros1 = path.suffix.lower() == ".bag" and not path.is_dir()
        self.topics: dict[str, Topic] = {}
        self._parts: list[Storage] = []
        files = bag_parts(path) if path.is_dir() else [path]
        # A recorder that crashes just after a split has not yet written to its newest file.
        if len(files) > 1 and not (path / METADATA).exists() and not files[-1].stat().st_size:
            warn(path, f"it was cut short; {files.pop().name} is empty")
        for file in files:
            with _reading(file.name if path.is_dir() else "it"):
                if file.suffix.lower() == ".zstd":
                    file = _decompressed(file, resources)
                self._parts.append(_STORAGES[file.suffix.lower()](file, resources))
            for name, topic in self._parts[-1].topics.items():
                storage.add_topic(self.topics, name, topic)
        if (path / METADATA).is_file():
            self._compare_with_metadata()

    def stored(self, topics: Collection[str]) -> Iterator[Stored]:
        """Every message of `topics`, in the order of recording. To fall short is an error."""
        counts: Counter[str] = Counter()
        total = sum(self.topics[name].messages for name in topics)
        progress = tqdm(total=total, desc=self.path.name, delay=2, leave=False, disable=None)
        with progress, _reading("it"):
            for part in self._parts:
                for message in part.messages(topics):
                    counts[message.topic] += 1
                    progress.update()
                    yield _inflated(message)
        for name in topics:
            if counts[name] < self.topics[name].messages:
                raise EsgpError(
                    f"its index is damaged: {counts[name]} of the {self.topics[name].messages} "
                    f"messages on {name} can be found"
                )

    def decode(self, stored: Stored) -> Any:
        store = typestore(self.is_ros1)
        deserialize = store.deserialize_ros1 if self.is_ros1 else store.deserialize_cdr
        with _reading(f"a message on {stored.topic}"):
            return deserialize(stored.data, self.topics[stored.topic].type)

    def as_cdr(self, stored: Stored) -> bytes:
        """The message as ROS 2 sends it."""
        if not self.is_ros1:
            return stored.data
        with _reading(f"a message on {stored.topic}"):
            # This takes the definition that it converts to, and drops the header's seq itself.
            return bytes(typestore().ros1_to_cdr(stored.data, self.topics[stored.topic].type))

    def first(self, topic: str) -> Any:
        return self.decode(next(self.stored([topic])))

    def _compare_with_metadata(self) -> None:
        """The files are the truth. The metadata only tells whether some of them are lost."""
        try:
            stated = yaml.safe_load((self.path / METADATA).read_bytes())
            information = stated["rosbag2_bagfile_information"]
            files = [Path(name).name for name in information["relative_file_paths"]]
            promised = int(information["message_count"])
        except (yaml.YAMLError, KeyError, TypeError, ValueError):
            warn(self.path, f"its {METADATA} is damaged, and is ignored")
            return
        held = sum(topic.messages for topic in self.topics.values())
        if held < promised and len(files) > len(self._parts):
            lost = [name for name in files if not (self.path / name).exists()]
            raise EsgpError(f"it lacks {listed(lost)}; restore that, or remove its {METADATA}")
        if held < promised:
            warn(self.path, f"its {METADATA} promises {promised} messages; it has {held}")


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """The storage, compression and message libraries each fail in many ways on damaged bytes."""
    try:
        yield
    except (EsgpError, Warning):
        raise
    except Exception as error:
        reason = str(error)[:200] or type(error).__name__
        raise EsgpError(f"{what} cannot be read as part of a bag: {reason}") from error


def _decompressed(file: Path, resources: ExitStack) -> Path:
    """A copy in the temporary folder, since an index or a database needs to seek."""
    copy = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="esgp-"))) / file.stem
    with zstandard.open(file, "rb") as source, copy.open("wb") as target:
        while block := source.read(2**20):
            if shutil.disk_usage(copy.parent).free < 2**26:
                raise EsgpError(f"{file.name} does not fit in {copy.parent.parent}; set TMPDIR")
            target.write(block)
    return copy


def _inflated(message: Stored) -> Stored:
    """rosbag2 can compress message by message. CDR starts with a zero, so the two cannot mix."""
    if not message.data.startswith(_ZSTD_MAGIC):
        return message
    if zstandard.frame_content_size(message.data) > MAX_MESSAGE_BYTES:
        raise EsgpError(f"a message on {message.topic} is over {MAX_MESSAGE_BYTES // 2**20} MB")
    return message._replace(data=zstandard.decompress(message.data, MAX_MESSAGE_BYTES))

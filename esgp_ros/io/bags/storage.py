"""The three kinds of file that hold a bag's messages. Each is streamed, never read whole."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from mcap import records
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader
from mcap.summary import Summary
from rosbags import rosbag1

from esgp_ros.io.recording import warn

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MAX_RECORD_BYTES = 2**30


class Topic(NamedTuple):
    type: str
    messages: int


class Stored(NamedTuple):
    """A serialised message, and the nanosecond at which it was recorded."""

    topic: str
    record_time: int
    data: bytes


class Storage(Protocol):
    topics: dict[str, Topic]

    def messages(self, topics: Collection[str]) -> Iterator[Stored]: ...


def add_topic(topics: dict[str, Topic], name: str, topic: Topic) -> None:
    """A topic appears once for each file and, in some files, for each publisher."""
    topics[name] = Topic(
        topic.type, topic.messages + (topics[name].messages if name in topics else 0)
    )


class McapStorage:
    """Uses the index if there is one. A recorder that crashed has written none."""

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self._path = path
        self.topics: dict[str, Topic] = {}
        summary = self._summary()
        self._indexed = summary is not None
        if summary and summary.statistics:
            counts = summary.statistics.channel_message_counts
            self._list(summary.channels, summary.schemas, counts)
        else:
            self._scan()

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        if self._indexed:
            with self._path.open("rb") as file:
                reader = SeekingReader(file, validate_crcs=True)
                for _, channel, message in reader.iter_messages(list(topics)):
                    yield Stored(channel.topic, message.log_time, message.data)
            return
        names = {}
        for record in self._records():
            if isinstance(record, records.Channel):
                names[record.id] = record.topic
            elif isinstance(record, records.Message) and names[record.channel_id] in topics:
                yield Stored(names[record.channel_id], record.log_time, record.data)

    def _summary(self) -> Summary | None:
        with self._path.open("rb") as file:
            reader = SeekingReader(file, record_size_limit=_MAX_RECORD_BYTES)
            file.seek(-len(_MCAP_MAGIC), 2)
            self._closed = file.read() == _MCAP_MAGIC
            summary = reader.get_summary() if self._closed else None
        complete = summary and summary.statistics and summary.chunk_indexes and summary.channels
        return summary if complete else None

    def _scan(self) -> None:
        channels, schemas = {}, {}
        counts: Counter[int] = Counter()
        for record in self._records():
            if isinstance(record, records.Message):
                counts[record.channel_id] += 1
            elif isinstance(record, records.Channel):
                channels[record.id] = record
            elif isinstance(record, records.Schema):
                schemas[record.id] = record
        self._list(channels, schemas, counts)
        if not self._closed:
            warn(self._path, f"it was cut short; {counts.total()} whole messages are read")

    def _list(self, channels: Any, schemas: Any, counts: Any) -> None:
        for number, channel in channels.items():
            kind = schemas[channel.schema_id].name if channel.schema_id else "no schema"
            if channel.message_encoding != "cdr":
                kind += f" as {channel.message_encoding}"
            add_topic(self.topics, channel.topic, Topic(kind, counts.get(number, 0)))

    def _records(self) -> Iterator[records.McapRecord]:
        size = self._path.stat().st_size
        with self._path.open("rb") as file:
            reader = StreamReader(file, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES)
            try:
                yield from reader.records
            # The last record of a file that was cut short fails in whichever decoder meets its end.
            except Exception:
                if self._closed or file.tell() < size:
                    raise


class SqliteStorage:
    def __init__(self, path: Path, resources: ExitStack) -> None:
        # After a crash, the last messages are in a journal that an immutable file would ignore.
        journal = Path(f"{path}-wal")
        mode = "mode=ro" if journal.exists() and journal.stat().st_size else "immutable=1"
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)
        self._database = resources.enter_context(closing(connection))
        counts = dict(connection.execute("SELECT topic_id, count(*) FROM messages GROUP BY 1"))
        self._names: dict[int, str] = {}
        self.topics: dict[str, Topic] = {}
        for number, name, kind in connection.execute("SELECT id, name, type FROM topics"):
            self._names[number] = str(name)
            add_topic(self.topics, str(name), Topic(str(kind), counts.get(number, 0)))

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        numbers = [number for number, name in self._names.items() if name in topics]
        query = (
            "SELECT topic_id, timestamp, data FROM messages "
            f"WHERE topic_id IN ({', '.join('?' * len(numbers))}) ORDER BY timestamp, id"
        )
        for number, record_time, data in self._database.execute(query, numbers):
            yield Stored(self._names[number], record_time, data)


class Ros1Storage:
    def __init__(self, path: Path, resources: ExitStack) -> None:
        self._reader = resources.enter_context(rosbag1.Reader(path))
        self.topics: dict[str, Topic] = {}
        for connection in self._reader.connections:
            add_topic(self.topics, connection.topic, Topic(connection.msgtype, connection.msgcount))

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        connections = [each for each in self._reader.connections if each.topic in topics]
        # The reader takes no connections to mean all of them.
        for connection, record_time, data in (
            self._reader.messages(connections) if connections else ()
        ):
            yield Stored(connection.topic, record_time, data)

"""Writing an MCAP bag that `ros2 bag`, Foxglove and evo can open."""

from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer, WriterError

from esgp_ros.errors import EsgpError
from esgp_ros.io.bags.bag import typestore


class BagWriter:
    """The folder is made with the first message, so a run that fails to start leaves none."""

    def __init__(self, folder: Path) -> None:
        if folder.exists():
            raise EsgpError(f"{folder} exists already; name a new folder for the bag")
        self._folder = folder
        self._writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, kind: str, record_time: int, data: bytes) -> None:
        """Add a serialised message of the type `kind`, such as `nav_msgs/msg/Path`."""
        try:
            self._write(topic, kind, record_time, data)
        except (OSError, WriterError) as error:
            raise EsgpError(f"cannot write {self._folder}: {error}") from error

    def close(self) -> None:
        if self._connections:
            self._writer.close()

    def _write(self, topic: str, kind: str, record_time: int, data: bytes) -> None:
        if not self._connections:
            self._writer.open()
        if topic not in self._connections:
            connection = self._writer.add_connection(topic, kind, typestore=typestore())
            self._connections[topic] = connection
        self._writer.write(self._connections[topic], record_time, data)

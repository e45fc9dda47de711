"""Writing an MCAP bag that `ros2 bag`, Foxglove and evo can open."""

from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer, WriterError

from esgp_ros.errors import EsgpError
from esgp_ros.io.bags.bag import typestore


class BagWriter:
    def __init__(self, folder: Path) -> None:
        try:
            self._writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
            self._writer.open()
        except WriterError as error:
            raise EsgpError(f"{folder} exists already; name a new folder for the bag") from error
        except OSError as error:
            raise EsgpError(f"cannot write {folder}: {error.strerror}") from error
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, kind: str, record_time: int, data: bytes) -> None:
        """Add a serialised message of the type `kind`, such as `nav_msgs/msg/Path`."""
        if topic not in self._connections:
            connection = self._writer.add_connection(topic, kind, typestore=typestore())
            self._connections[topic] = connection
        self._writer.write(self._connections[topic], record_time, data)

    def close(self) -> None:
        self._writer.close()

"""The one exception and the one warning that this package raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class EsgpError(Exception):
    """An expected failure. The message is one line: the cause and, if there is one, the cure."""


class EsgpWarning(UserWarning):
    """The work went on, but the user should know how: a gap was bridged, a clock was replaced."""


@contextmanager
def needing_file_libraries() -> Iterator[None]:
    """For the import of the libraries for bags and C3D, which rosdep does not install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise EsgpError(
            f"this needs {error.name}; install ezc3d, mcap, rosbags and zstandard with pip, "
            "as the README shows"
        ) from error

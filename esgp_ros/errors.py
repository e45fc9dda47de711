"""The one exception and the one warning that this package raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class EsgpError(Exception):
    """An expected failure. The message is one line: the cause and, if there is one, the cure."""


class EsgpWarning(UserWarning):
    """The work went on, but the user should know how: a gap was bridged, a clock was replaced."""


@contextmanager
def needing_file_libraries() -> Iterator[None]:
    """For the import of a file format's library, which rosdep does not install."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = str(error.name).partition(".")[0]
        raise EsgpError(
            f"this needs {library}; run: pip install {library}, or for every format, "
            "in the checkout: pip install '.[formats]' (beside ROS, see the README)"
        ) from error

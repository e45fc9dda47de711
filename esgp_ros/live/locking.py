"""Keeping the writers of one model, in any process, from overwriting each other."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from esgp_ros.errors import EsgpError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock a folder of models, briefly: never during a fit. The lock dies with its process."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise EsgpError(f"cannot write in {folder}: {error.strerror}") from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)

"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
import uuid
from pathlib import Path

from esgp_ros.errors import EsgpError


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace `path` with `content` in one step, making its folder if need be."""
    target = Path(path).resolve()
    draft = target.parent / f".{uuid.uuid4().hex}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise EsgpError(f"cannot write {path}: {error.strerror}") from error


def version(path: Path) -> tuple[int, ...]:
    """A value that changes whenever the file is replaced, and is empty if there is none."""
    if not path.is_file():
        return ()
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size

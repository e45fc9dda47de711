"""Zip archives in memory, which are the same for the same content and bounded when read."""

import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from esgp_ros.errors import EsgpError

MAX_BYTES = 256 * 2**20
_MAX_MEMBERS = 10_000
_TOO_LARGE = f"it holds over {MAX_BYTES // 2**20} MiB, the limit for a model"


def pack(members: Mapping[str, bytes]) -> bytes:
    if sum(map(len, members.values())) > MAX_BYTES:
        raise EsgpError(f"cannot store the skill: {_TOO_LARGE}")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unpack(data: bytes, budget: int = MAX_BYTES) -> dict[str, bytes]:
    """Every member by name, if together they inflate to no more than `budget` bytes."""
    if len(data) > MAX_BYTES:
        raise EsgpError(_TOO_LARGE)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            if len(entries) > _MAX_MEMBERS or sum(entry.file_size for entry in entries) > budget:
                raise EsgpError(_TOO_LARGE)
            return {entry.filename: _read(archive, entry) for entry in entries}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise EsgpError(f"it is not a model, or is cut short or damaged ({error})") from error


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    # Only for these two does zipfile stop inflating at the size that is asked for.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{entry.filename!r} has an unknown compression")
    with archive.open(entry) as member:
        return member.read(entry.file_size)


def read_file(path: str | os.PathLike[str]) -> bytes:
    """The file's bytes, or just enough of them for `unpack` to refuse it."""
    try:
        with Path(path).open("rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size or MAX_BYTES, MAX_BYTES + 1))
    except OSError as error:
        raise EsgpError(error.strerror) from error

"""Which of a recording's tracks are a partner's, and what their channels come to be called."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.io.formats import open_recording
from esgp_ros.io.objects import without_objects
from esgp_ros.io.recording import listed, only
from esgp_ros.io.selection import channel_names, named_tracks, selected
from esgp_ros.io.settings import ReadSettings
from esgp_ros.settings import words


def with_partner(
    path: Path, settings: ReadSettings, observed: Sequence[str]
) -> tuple[str, list[str]]:
    """A `select` that holds the partner and the robot, and the `observed` for `Skill.learn`.

    A word of `observed` that names no track is left as it is: it may name a channel.
    """
    # The reading that follows gives every warning.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EsgpWarning)
        with open_recording(path, settings) as whole:
            recording = without_objects(whole, settings.objects)
            named = {word: named_tracks(word, recording, "--observed") for word in observed}
            partner = [name for names in named.values() for name in names]
            select = settings.select
            if partner and (select or not {*partner} <= {*recording.default}):
                others = [name for name in recording.tracks if name not in partner]
                if not (robot := words(select) or recording.default or only(others)):
                    raise EsgpError(f"choose what responds with --select: {listed(others)}")
                select = ",".join([*partner, *robot])
            channels = channel_names(selected(path, recording, select)) if partner else {}
    return select, [
        name
        for word, tracks in named.items()
        for name in [own for track in tracks for own in _marker(channels[track])] or [word]
    ]


def _marker(channels: list[str]) -> list[str]:
    """`hand`, for `hand.x` to `hand.z`."""
    markers = {channel.rpartition(".")[0] for channel in channels}
    return list(markers) if len(markers) == 1 and all(markers) and len(channels) > 1 else channels

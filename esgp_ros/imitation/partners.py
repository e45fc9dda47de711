"""Which channels of a skill are a partner's."""

from collections.abc import Sequence

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Kind, Space


def observed_channels(space: Space, names: Sequence[str]) -> tuple[str, ...]:
    """Those that `names` stand for. Raises unless they leave a whole response."""
    channels = space.channels(names)
    if len(channels) == len(space.names):
        raise EsgpError("every channel is observed, so none is left for the robot's response")
    wholes = [space.names[part] for part in space.quaternions]
    columns = space.columns(Kind.POSITION)
    wholes += [
        tuple(space.names[at] for at in columns[i : i + 3]) for i in range(0, len(columns), 3)
    ]
    for whole in wholes:
        if 0 < len(set(whole) & set(channels)) < len(whole):
            raise EsgpError(f"observe all of {', '.join(whole)}, or none of them")
    return channels

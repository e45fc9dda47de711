"""ROS stamps as seconds."""

NANOSECONDS = 1_000_000_000


class Timeline:
    """Seconds from a nearby origin, since a float cannot hold today's stamps to the nanosecond."""

    def __init__(self) -> None:
        self._origin: int | None = None

    def seconds(self, stamp: int) -> float:
        if self._origin is None:
            self._origin = stamp
        return (stamp - self._origin) / NANOSECONDS

    def stamp(self, seconds: float) -> int:
        return (self._origin or 0) + round(seconds * NANOSECONDS)

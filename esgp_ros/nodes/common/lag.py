"""Whether a node handles its input more slowly than the input's stamps advance."""

import time
from collections.abc import Callable

_TOLERATED_SECONDS = 0.25


class Lag:
    """It compares intervals alone, so the sender's clock need not agree with this machine's."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._seconds = 0.0
        self._last: tuple[float, float] | None = None
        self._ticked_at = clock()

    @property
    def is_large(self) -> bool:
        return self._seconds > _TOLERATED_SECONDS

    def count(self, stamp: float) -> None:
        """A message with this stamp, in seconds, is being handled."""
        now = self._clock()
        if self._last:
            spent, advance = now - self._last[0], max(0.0, stamp - self._last[1])
            self._seconds = max(0.0, self._seconds + spent - advance)
        self._last = now, stamp

    def tick(self) -> None:
        """Ticks and messages take turns: at the first of two ticks in a row, none was waiting."""
        if self._last and self._last[0] < self._ticked_at:
            self._seconds, self._last = 0.0, (self._ticked_at, self._last[1])
        self._ticked_at = self._clock()

    def clear(self) -> None:
        self._seconds, self._last = 0.0, None

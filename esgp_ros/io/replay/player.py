"""Playing stamped cues against a clock that the caller advances."""

from collections.abc import Iterable

from esgp_ros.io.replay.playlist import Cue
from esgp_ros.live.timeline import NANOSECONDS

# When more are due at once, the clock waits for them, so that no subscriber's queue overflows.
MOST_CUES_AT_ONCE = 100
# Two cameras' stamps interleave; only a longer step back is a recording that starts again.
_REWIND = NANOSECONDS // 2


class Player:
    """`clock` is in the cues' own nanoseconds. It runs on for `pause` seconds after the last."""

    def __init__(self, cues: Iterable[Cue], pause: float, loop: bool) -> None:
        self.finished = False
        self._source, self._loop = cues, loop
        self._pause = round(pause * NANOSECONDS)
        self._cues = iter(cues)
        self._next: Cue | None = next(self._cues)
        self.clock = self._last_stamp = self._next.stamp

    def advance(
        self, seconds: float, most: int = MOST_CUES_AT_ONCE, is_idle: bool = True
    ) -> list[Cue]:
        """Move the clock, and give the cues that have fallen due.

        It stops at any past `most`, and at one that waits unless the listeners are idle.
        """
        before = self.clock
        self.clock += round(seconds * NANOSECONDS)
        due: list[Cue] = []
        while self._next and self._last_stamp - _REWIND < self._next.stamp <= self.clock:
            if len(due) == most or (self._next.waits and (due or not is_idle)):
                self.clock = max(before, self._last_stamp)
                return due
            due.append(self._next)
            self._last_stamp, self._next = self._next.stamp, next(self._cues, None)
        has_ended = self._next is None or self._next.stamp < self._last_stamp
        if has_ended and not due and self.clock >= self._last_stamp + self._pause:
            self._start_again()
        return due

    def _start_again(self) -> None:
        if self._next is None and self._loop:
            self._cues = iter(self._source)
            self._next = next(self._cues)
        if self._next:
            self.clock = self._last_stamp = self._next.stamp
        else:
            self.finished = True

"""The start of a motion may overtake the first skills, which travel on another topic."""

import time
from collections import deque
from typing import Any

from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.nodes.conversions import messages

_KEPT_SECONDS = 2.0


class EarlyPoints:
    """Holds the messages that come while the generator has no skill."""

    def __init__(self, max_gap: float, most: int) -> None:
        self._max_gap = max_gap
        self._messages: deque[Any] = deque(maxlen=most)
        self._heard_at = 0.0

    def add(self, message: Any) -> None:
        silence = time.monotonic() - self._heard_at
        step = _between(self._messages[-1], message) if self._messages else 0.0
        if silence > self._max_gap or not 0 < step <= self._max_gap:
            self._messages.clear()
        self._messages.append(message)
        self._heard_at = time.monotonic()

    def take(self) -> list[Any]:
        """The latest points if they have only just begun, and else none."""
        held = list(self._messages)
        self._messages.clear()
        recent = held and time.monotonic() - self._heard_at < _KEPT_SECONDS
        return held if recent and _between(held[0], held[-1]) <= self._max_gap else []


def _between(earlier: Any, later: Any) -> float:
    stamps = [messages.nanoseconds(message.header.stamp) for message in (earlier, later)]
    return (stamps[1] - stamps[0]) / NANOSECONDS

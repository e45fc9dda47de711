"""Holds simulated time back for nodes that are slow, so that a busy machine loses no frame."""

import time
from collections.abc import Callable, Collection

PATIENCE_SECONDS = 3.0


class Pacer:
    """The `required` nodes, and each that has ever answered, are waited for at every frame.

    A message may be lost, so a frame passes when the wait runs out. A node that is not required
    is then taken to be gone, until it answers again, however late.
    """

    def __init__(
        self, required: Collection[str] = (), steady_clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._required, self._steady_clock = required, steady_clock
        self._answered = dict.fromkeys(required, -1)
        self._frame = -1
        self._deadline = 0.0

    def hear(self, node: str, frame: int) -> None:
        self._answered[node] = max(frame, self._answered.get(node, frame))

    def excuse(self, node: str, frame: int) -> None:
        """This frame gives `node` nothing to answer."""
        if node in self._answered:
            self.hear(node, frame)

    def must_wait(self, frame: int) -> bool:
        if frame != self._frame:
            self._frame, self._deadline = frame, self._steady_clock() + PATIENCE_SECONDS
        late = [node for node, at in self._answered.items() if at < frame]
        if self._steady_clock() <= self._deadline:
            return bool(late)
        for node in set(late) - set(self._required):
            del self._answered[node]
        return False

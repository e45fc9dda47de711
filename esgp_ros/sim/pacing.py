"""Holds simulated time back for nodes that are slow, so that a busy machine loses no frame."""

import time
from collections.abc import Callable

PATIENCE_SECONDS = 3.0


class Pacer:
    """Each node that has ever answered must answer every frame, or be waited for.

    One that lets the wait run out is taken to be gone, until it answers again.
    """

    def __init__(self, steady_clock: Callable[[], float] = time.monotonic) -> None:
        self._steady_clock = steady_clock
        self._answered: dict[str, int] = {}
        self._frame = -1
        self._deadline = 0.0

    def hear(self, node: str, frame: int) -> None:
        self._answered[node] = frame

    def excuse(self, node: str, frame: int) -> None:
        """This frame gives `node` nothing to answer."""
        if node in self._answered:
            self._answered[node] = frame

    def must_wait(self, frame: int) -> bool:
        if frame != self._frame:
            self._frame, self._deadline = frame, self._steady_clock() + PATIENCE_SECONDS
        if self._steady_clock() > self._deadline:
            self._answered = {node: at for node, at in self._answered.items() if at == frame}
        return any(at != frame for at in self._answered.values())

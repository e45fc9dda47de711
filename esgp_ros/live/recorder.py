"""Demonstrations from a live stream, cut by rest and movement or by start and stop."""

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.live.outliers import Filtered, Reason
from esgp_ros.live.segmentation import CutSettings, Cutter, Episode, Stretch, is_too_long
from esgp_ros.live.stream import Reading, Stream


class Recorder:
    """It cuts by rest until the first `start`. From then on, it records only when told to."""

    def __init__(self, space: Space | None, settings: CutSettings, by_rest: bool = True) -> None:
        self.stream = Stream(space, settings)
        self.by_rest = by_rest
        self.is_started = False
        self._settings = settings
        self._cutter: Cutter | None = None
        self._take: Stretch | None = None

    @property
    def is_recording(self) -> bool:
        return self.is_started or bool(self._cutter and self._cutter.is_moving)

    def observe(self, reading: Reading) -> list[Episode]:
        verdict = self.stream.push(reading)
        space = self.stream.wanted
        if space is None or not verdict.accepted:
            return []
        if self.is_started:
            return self._extend_take(verdict, space)
        if not self.by_rest:
            return []
        self._cutter = self._cutter or Cutter(space, self._settings)
        return self._cutter.push(verdict)

    def start(self) -> None:
        if self.is_started:
            raise EsgpError("a demonstration is already being recorded; stop or discard it first")
        self.abandon()
        self.stream.restart()
        self.is_started, self.by_rest = True, False

    def stop(self, reason: Reason = Reason.END) -> list[Episode]:
        """End whatever is being recorded."""
        take, self._take, self.is_started = self._take, None, False
        if take:
            return [Episode(take.trimmed(), reason)]
        return self._cutter.finish(reason) if self._cutter else []

    def abandon(self) -> None:
        self._cutter, self._take, self.is_started = None, None, False

    def _extend_take(self, verdict: Filtered, space: Space) -> list[Episode]:
        if verdict.broken and self._take and self._take.has_moved:
            return self.stop(verdict.broken)
        if verdict.broken or self._take is None:
            self._take = Stretch(space, self._settings)
        for time, point, _ in verdict.accepted:
            self._take.append(time, point)
        return self.stop(Reason.TOO_LONG) if is_too_long(self._take, self._settings) else []

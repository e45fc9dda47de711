"""The learner's input: the source alone, or with a partner's points beside it."""

from collections.abc import Callable
from typing import Any

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.live.partner import PARTNER, Pairing, Parts, as_sensed, parts_of
from esgp_ros.live.stream import Reading
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.common.sources import Source


class PairedSource:
    """`wanted` gives the whole space, or None while any will do. `observed` names its partner.

    Attributes:
        observed: the names with which to learn, which are none if there is no partner.
    """

    def __init__(
        self,
        node: EsgpNode,
        wanted: Callable[[], Space | None],
        observed: tuple[str, ...],
        on_reading: Callable[[Reading], None],
        max_gap: float,
    ) -> None:
        self._wanted, self._on_reading, self._pairing = wanted, on_reading, Pairing(max_gap)
        self.robot = Source(node, self._robot_space, self._on_robot)
        self._partner = self.robot.partner(self._partner_space, self._on_partner)
        self.observed = (observed or (PARTNER,)) if self._partner else ()
        try:
            self._parts()
        except EsgpError as error:
            raise EsgpError(
                f"partner is set, but the model was taught with none: {error}"
            ) from error

    def drain(self) -> int:
        return self.robot.drain() + (self._partner.drain() if self._partner else 0)

    def _parts(self) -> Parts | None:
        wanted = self._wanted()
        return parts_of(wanted, self.observed) if wanted and self.observed else None

    def _robot_space(self) -> Space | None:
        parts = self._parts()
        return as_sensed(parts.robot) if parts else self._wanted()

    def _partner_space(self) -> Space | None:
        parts = self._parts()
        return as_sensed(parts.partner) if parts else None

    def _on_robot(self, message: Any) -> None:
        if reading := self.robot.read(message):
            if self._partner:
                self._pairing.add_robot(reading)
                self._pair()
            else:
                self._on_reading(reading)

    def _on_partner(self, message: Any) -> None:
        if self._partner and (reading := self._partner.read(message)):
            self._pairing.add_partner(reading)
            self._pair()

    def _pair(self) -> None:
        for reading in self._pairing.pairs(self._parts()):
            self._on_reading(reading)

"""The robot's joints as they were last measured."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.settings import ExecutorSettings


class JointStates:
    """Gathers the chain's joints by name, from any number of publishers."""

    def __init__(
        self, chain: Chain, settings: ExecutorSettings, steady_clock: Callable[[], float]
    ) -> None:
        unknown = [name for name in settings.joints if name not in chain.names]
        if unknown:
            raise EsgpError(
                f"the chain has no joint {unknown[0]!r}; its joints are {', '.join(chain.names)}"
            )
        self.driven = tuple(
            name for name in chain.names if name in (settings.joints or chain.names)
        )
        self._chain = chain
        self._timeout = settings.timeout
        self._steady_clock = steady_clock
        self._positions = dict.fromkeys(chain.names, 0.0)
        self._heard_at = dict.fromkeys(chain.names, -math.inf)

    @property
    def positions(self) -> Array:
        """Of the driven joints."""
        return np.array([self._positions[name] for name in self.driven])

    @property
    def chain(self) -> Chain:
        """The driven joints, with the others locked where they now are."""
        others = {name: at for name, at in self._positions.items() if name not in self.driven}
        return self._chain.locked(others)

    def observe(self, names: Sequence[str], positions: Sequence[float]) -> None:
        """Raises, and changes nothing, if the chain's own joints are malformed."""
        if not self._positions.keys() & names:
            return
        if len(names) != len(positions):
            raise EsgpError(f"{len(names)} joints are named, but {len(positions)} positions given")
        own = {
            name: at for name, at in zip(names, positions, strict=True) if name in self._positions
        }
        for joint in self._chain.joints:
            at = own.get(joint.name)
            if at is not None and not (
                math.isfinite(at) and joint.lower - 1 < at < joint.upper + 1
            ):
                raise EsgpError(f"{joint.name} is at {at:.3g}, far outside the limits in the URDF")
        self._positions.update(own)
        self._heard_at.update(dict.fromkeys(own, self._steady_clock()))

    def check_fresh(self) -> None:
        oldest = self._steady_clock() - self._timeout
        silent = [name for name, at in self._heard_at.items() if at < oldest]
        if silent:
            raise EsgpError(f"no recent joint state for {', '.join(silent)}")

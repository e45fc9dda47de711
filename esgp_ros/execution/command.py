"""What the controller is told: a joint trajectory that always ends at rest."""

from typing import NamedTuple

from esgp_ros.arrays import Array

ON_ARRIVAL = 0


class Command(NamedTuple):
    """`positions` and `velocities` (n, n_joints) at `times` (n,) seconds after `stamp`, in ns.

    With the stamp `ON_ARRIVAL`, the times count from when the controller receives it.
    """

    names: tuple[str, ...]
    stamp: int
    times: Array
    positions: Array
    velocities: Array

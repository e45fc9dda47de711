"""People guide the UR5e to put a block in a tray. Visitors move both, and put a post between."""

from collections.abc import Callable, Generator, Iterator

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.execution import ik
from esgp_ros.live.reports import Result
from esgp_ros.sim.guided import guided_take
from esgp_ros.sim.programme import Outcome, Programme, wait
from esgp_ros.sim.scenes import RATE
from esgp_ros.sim.settings import SimulatorSettings
from esgp_ros.sim.ur5e.model import BLOCK_SIDE, TRAY_FLOOR
from esgp_ros.sim.ur5e.world import HOME, Layout, Ur5eWorld, facing_down

# The gripper's commands, in radians. It stalls on the block, half way.
_OPEN, _CLOSED = 0.0, 0.8
# In metres. A teacher lets go just above the tray's floor.
_GRASP = BLOCK_SIDE / 2 + 0.005
_RELEASE, _CARRY = _GRASP + TRAY_FLOOR + 0.004, 0.13
# A teacher's error in x, y, z and yaw: at an object, and on the way.
_CAREFUL, _CASUAL = np.array([0.0015, 0.0015, 0.001, 0.02]), np.array([0.005, 0.005, 0.01, 0.02])
# Seconds for which a new layout lies before the cameras.
_LOOKING = 2.5


def demonstration(layout: Layout, rng: np.random.Generator) -> Array:
    """(n, 5) the tool's x, y, z and yaw, and the gripper's command, at `RATE`."""

    def at(place: Array, height: float, error: Array) -> Array:
        return rng.normal(np.insert(place, 2, height), error)

    grasp, release = at(layout.block, _GRASP, _CAREFUL), at(layout.tray, _RELEASE, _CAREFUL)
    home = np.append(HOME, 0.0)
    # A place, the gripper there, and the usual seconds to it and at it.
    rows = [
        (at(layout.block, _CARRY, _CASUAL), _OPEN, 1.7, 0.0),
        (grasp, _OPEN, 0.9, 0.3),
        (grasp, _CLOSED, 0.8, 0.2),
        (at(layout.block, _CARRY, _CASUAL), _CLOSED, 0.8, 0.0),
        (at(layout.tray, _CARRY, _CASUAL), _CLOSED, 2.0, 0.0),
        (release, _CLOSED, 0.9, 0.3),
        (release, _OPEN, 0.8, 0.2),
        (at(layout.tray, _CARRY, _CASUAL), _OPEN, 0.7, 0.0),
        (home, _OPEN, 1.6, 0.3),
    ]
    places = [[*home, _OPEN], *([*place, opening] for place, opening, _, _ in rows)]
    return guided_take(places, [row[2] for row in rows], [row[3] for row in rows], rng)


class PickAndPlace(Programme):
    world: Ur5eWorld
    performance = "The UR5e alone, in new layout"
    legend = ("", "plan", "tool's path")
    speed_up = (6, 3)

    def __init__(self, settings: SimulatorSettings, say: Callable[[str], object]) -> None:
        super().__init__(Ur5eWorld(settings.seed, bool(settings.animation)), settings, say)
        self._is_looking = self._is_guided = False

    @property
    def _is_worth_filming(self) -> bool:
        return self._is_looking or self._is_guided or self._is_busy

    def _teach(self, rng: np.random.Generator) -> Iterator[None]:
        layout = Layout.random(rng, is_obstructed=False)
        yield from self._lay(layout)
        yield from self._recorded(self._guide(demonstration(layout, rng)))

    def _visit(self, rng: np.random.Generator) -> Generator[None, None, Outcome]:
        world, collisions = self.world, self.world.collisions
        yield from self._lay(Layout.random(rng, is_obstructed=True))
        earlier = self.executor.run
        failure = yield from self._call("generator/run")
        while not failure and (self.executor.run == earlier or self._is_busy):
            yield
        if not failure and self.executor.result is not Result.SUCCEEDED:
            failure = self.executor.reason
        if not failure and not world.is_block_in_tray:
            failure = "the block is not in the tray"
        if not failure and world.collisions > collisions:
            failure = "there was a collision"
        miss = float(np.linalg.norm(world.block_in_tray[:2]))
        summary = f"the block lies in the tray, {100 * miss:.1f} cm from its centre"
        return Outcome(f"it failed: {failure}" if failure else summary, not failure, miss)

    def _go_home(self, seconds: float = 5.0) -> Iterator[None]:
        """The skill ends at home, so only a failure leaves anything to do."""
        if self.executor.result is Result.FAILED:
            world = self.world
            world.gripper.send(world.seconds, 0.0, world.robot.gripper, [0.5], [[_OPEN]], None)
            yield from super()._go_home(seconds)

    def _lay(self, layout: Layout) -> Iterator[None]:
        self.world.lay(layout)
        self._is_looking = True
        yield from wait(_LOOKING)
        self._is_looking = False

    def _guide(self, take: Array) -> Iterator[None]:
        world, times = self.world, np.arange(1, len(take) + 1) / RATE
        turns = facing_down(take[:, 3])
        world.guide(ik.follow(world.robot.chain, world.home, take[:, :3], turns, np.inf)[0])
        world.gripper.send(world.seconds, 0.0, world.robot.gripper, times, take[:, 4:], None)
        self._is_guided = True
        yield from wait(times[-1])
        self._is_guided = False

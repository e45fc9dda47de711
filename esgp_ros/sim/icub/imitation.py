"""People reach for a ball that lies somewhere new each time, and the iCub imitates them."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from esgp_ros.arrays import Array
from esgp_ros.execution.mapping import map_positions
from esgp_ros.sim.icub.demonstrators import Demonstrator
from esgp_ros.sim.icub.model import BALL_RADIUS
from esgp_ros.sim.icub.world import IcubWorld
from esgp_ros.sim.programme import Outcome, Programme, wait
from esgp_ros.sim.scenes import ICUB_EXECUTOR, REACHES, TABLE_HEIGHT, Reach
from esgp_ros.sim.settings import SimulatorSettings

SHOULDER = (-0.9, 0.1, 0.26)
# In metres: how far the ball may lie from its usual place, and where it is from the hand's target.
_SHIFT = np.array([0.03, 0.04, 0.0])
_BALL_OFFSET = np.array([0.015, -0.05, 0.0])
_HIT = 0.02
# In seconds. The pause is longer than the gap that ends a motion.
_LOOKING, _PAUSE = 0.3, 0.7


def moved(reach: Reach, rng: np.random.Generator) -> Reach:
    """With its object somewhere else. A mark on the table stays where it is."""
    shift = rng.uniform(-_SHIFT, _SHIFT)
    via = np.add(reach.via, 0.0 if reach.via_is_waypoint else shift / 2)
    return replace(reach, via=tuple(via), target=tuple(reach.target + shift))


class Imitation(Programme):
    world: IcubWorld
    performance = "The iCub imitates new person"

    def __init__(self, settings: SimulatorSettings, say: Callable[[str], object]) -> None:
        self._reach = REACHES[settings.scene]
        start = map_positions(np.array(self._reach.start), ICUB_EXECUTOR)
        super().__init__(IcubWorld(start, SHOULDER, settings.seed), settings, say)

    def _teach(self, rng: np.random.Generator) -> Iterator[None]:
        reach = moved(self._reach, rng)
        yield from self._show(reach, Demonstrator.random(rng).perform(reach, rng))

    def _visit(self, rng: np.random.Generator) -> Generator[None, None, Outcome]:
        reach, path = moved(self._reach, rng), []
        points = Demonstrator.random(rng).perform(reach, rng)
        for _ in self._show(reach, points):
            yield
            path.append(self.world.tip.translation)
        while self._is_busy:
            yield
            path.append(self.world.tip.translation)
        dense = np.linspace(path[:-1], path[1:], 10).reshape(-1, 3)
        distances, _ = KDTree(dense).query(map_positions(points, ICUB_EXECUTOR))
        target = map_positions(np.array(reach.target), ICUB_EXECUTOR)
        miss = float(np.linalg.norm(path[-1] - target))
        summary = f"the hand ended {100 * miss:.1f} cm from its target"
        return Outcome(summary, miss <= _HIT, miss, float(np.sqrt(np.mean(distances**2))))

    def _show(self, reach: Reach, points: Array) -> Iterator[None]:
        self._lay_table(reach)
        yield from wait(_LOOKING)
        for point in points:
            self.world.place_hand(point)
            yield
        self.world.place_hand(None)
        yield from wait(_PAUSE)

    def _lay_table(self, reach: Reach) -> None:
        """The person's ball and waypoint, and the robot's own copies."""
        points = np.array([reach.target + _BALL_OFFSET, reach.via])
        copies = map_positions(points, ICUB_EXECUTOR)
        for owner, (ball, mark) in (("person", points), ("robot", copies)):
            self.world.place(f"{owner}_ball", [*ball[:2], TABLE_HEIGHT + BALL_RADIUS])
            if reach.via_is_waypoint:
                self.world.place(f"{owner}_waypoint", [*mark[:2], TABLE_HEIGHT])

"""People hold out a ball at different places, and the iCub brings its hand to meet theirs."""

from collections.abc import Callable, Generator, Iterator
from itertools import cycle, product

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.execution import ik
from esgp_ros.sim.icub.demonstrators import Demonstrator
from esgp_ros.sim.icub.world import IcubWorld
from esgp_ros.sim.programme import Outcome, Programme, wait
from esgp_ros.sim.scenes import RATE, Reach
from esgp_ros.sim.settings import SimulatorSettings
from esgp_ros.sim.world import OUT_OF_SIGHT

# In metres. The hands meet when the robot's palm is at `TO_PALM` from the marker, behind the ball.
REST, SHOULDER = np.array([-0.19, -0.19, 0.06]), (-0.84, 0.03, 0.26)
OFFERS = np.array([(-0.44, -0.16, 0.11), (-0.38, -0.02, 0.2)])
TO_PALM, _TO_BALL = np.array([0.1, -0.02, -0.03]), np.array([0.045, 0.0, -0.03])
_START, _ARC = (-0.63, -0.03, 0.06), np.array([0.0, 0.0, 0.03])
_MET, _GUIDING_ERROR = 0.03, 0.003
# In seconds: a teacher's reaction, how long a visitor holds the ball out, and the gap between two.
_REACTION, _HOLD, _PAUSE = (0.15, 0.35), 1.0, 0.7


def offer(rng: np.random.Generator, box: Array = OFFERS) -> Array:
    """(n, 3) a new person's marker at `RATE`: at rest, reaching out into `box`, and held there."""
    target: Array = rng.uniform(box[0], box[1])
    reach = Reach(_START, tuple((_START + target) / 2 + _ARC), tuple(target), (1, 0, 0))
    return Demonstrator.random(rng).perform(reach, rng)


class Handover(Programme):
    world: IcubWorld
    performance = "The iCub meets new person"
    legend = ("person", "forecast, 95% band", "robot")

    def __init__(self, settings: SimulatorSettings, say: Callable[[str], object]) -> None:
        super().__init__(IcubWorld(REST, SHOULDER, settings.seed), settings, say)
        # Teachers take turns in the eighths of the box, so that they show all of it.
        self._corners = cycle(product(*OFFERS.T))

    def _teach(self, rng: np.random.Generator) -> Iterator[None]:
        """A second person guides the robot's hand, a moment behind the first."""
        points = offer(rng, np.sort([next(self._corners), OFFERS.mean(axis=0)], axis=0))
        covered = np.linalg.norm(points - points[0], axis=1)
        late = np.arange(len(points)) - RATE * rng.uniform(*_REACTION)
        share = np.interp(late, range(len(points)), covered / covered[-1])[:, None]
        end = points[-1] + TO_PALM + rng.normal(0, _GUIDING_ERROR, 3)
        path = REST + share * (end - REST) + np.sin(np.pi * share) * _ARC / 2
        poses, _ = ik.follow(self.world.robot.chain, self.world.home, path, None, np.inf)
        yield from self._hold_out(points[:4])
        self.world.guide(poses[4:])
        yield from self._recorded(self._hold_out(points[4:]))
        yield from self._leave()
        yield from self._go_home(1.0)

    def _visit(self, rng: np.random.Generator) -> Generator[None, None, Outcome]:
        points = offer(rng)
        yield from self._hold_out(points)
        yield from wait(_HOLD)
        miss = float(np.linalg.norm(self.world.tip.translation - points[-1] - TO_PALM))
        yield from self._leave()
        while self._is_busy:
            yield
        return Outcome(f"the hands met within {100 * miss:.1f} cm", miss <= _MET, miss)

    def _hold_out(self, points: Array) -> Iterator[None]:
        for point in points:
            self.world.place_hand(point)
            self.world.place("person_ball", point + _TO_BALL)
            yield

    def _leave(self) -> Iterator[None]:
        self.world.place_hand(None)
        self.world.place("person_ball", OUT_OF_SIGHT)
        yield from wait(_PAUSE)

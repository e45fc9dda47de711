"""What happens at the table: people teach, the robot learns, and new people come to be imitated."""

from collections.abc import Callable, Iterator
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from esgp_ros.arrays import Array
from esgp_ros.execution.mapping import map_positions
from esgp_ros.live.reports import ExecutorReport, ExecutorState
from esgp_ros.sim.animation import FRAMES_A_SECOND, Animation
from esgp_ros.sim.demonstrators import RATE, Demonstrator
from esgp_ros.sim.scenes import ICUB_EXECUTOR, SCENES
from esgp_ros.sim.settings import SimulatorSettings
from esgp_ros.sim.world import World

# In seconds. The pause is longer than the gap that ends a motion.
_INTRODUCTIONS, _PAUSE, _WAY_HOME = 1.0, 0.7, 1.5
_TEACHING_SPEED_UP = 4


class Act(str, Enum):
    TEACHING = "teaching"
    LEARNING = "learning"
    ENABLING = "enabling"
    IMITATING = "imitating"
    OVER = "over"


class Imitation(NamedTuple):
    """How well the robot imitated one visitor, in metres of its own workspace.

    Attributes:
        miss: from where its hand ended to the scene's target.
        path_error: the RMS distance from the visitor's points, mapped, to its hand's path.
    """

    miss: float
    path_error: float


class Programme:
    """Whoever calls `step` also keeps `has_learned`, `executor` and `band` up to date."""

    def __init__(self, settings: SimulatorSettings, say: Callable[[str], object]) -> None:
        self.world = World(SCENES[settings.scene], settings.seed)
        self.act = Act.TEACHING
        self.imitations: list[Imitation] = []
        self.has_learned = False
        self.executor = ExecutorReport(ExecutorState.DISABLED)
        self.band: tuple[Array, Array] | None = None
        self._settings = settings
        self._say = say
        self._animation = Animation(self.world) if settings.animation else None
        self._caption = ""
        self._frame = 0
        self._script = self._play()

    @property
    def is_over(self) -> bool:
        return self.act is Act.OVER

    @property
    def awaits_enabling(self) -> bool:
        return self.act is Act.ENABLING

    @property
    def _is_enabled(self) -> bool:
        return self.executor.state is not ExecutorState.DISABLED

    def close(self) -> None:
        if self._animation:
            self._animation.close()
        self.world.close()

    def step(self, look: bool) -> tuple[Array, Array] | None:
        """Advance by one frame. Gives the eyes' images if asked to `look`."""
        next(self._script, None)
        self.world.step()
        self._frame += 1
        images = self.world.look() if look or self._animation else None
        if self._animation and images:
            self._film(self._animation, images[0])
        return images

    def _play(self) -> Iterator[None]:
        settings = self._settings
        # Separate streams, so that the visitors are the same people whoever has taught.
        streams = np.random.SeedSequence([settings.seed, list(SCENES).index(settings.scene)])
        teachers, visitors = map(np.random.default_rng, streams.spawn(2))
        yield from _wait(_INTRODUCTIONS)
        for number in range(1, settings.teachers + 1):
            self._say(f"teacher {number} of {settings.teachers} shows the reach")
            self._begin(f"Simulated teacher {number} of {settings.teachers}, sped up")
            yield from self._show(self._new_reach(teachers))
        self.act = Act.LEARNING
        while not self.has_learned:
            yield
        self.act = Act.ENABLING
        while not self._is_enabled:
            yield
        self.act = Act.IMITATING
        for number in range(1, settings.visitors + 1):
            self._begin(f"The iCub imitates new person {number} of {settings.visitors}")
            yield from self._visit(self._new_reach(visitors))
            self._say(
                f"visitor {number} of {settings.visitors}: "
                f"the hand ended {100 * self.imitations[-1].miss:.1f} cm from its target"
            )
            # After a stop, nothing may move.
            if self._is_enabled:
                self.world.go_home(_WAY_HOME)
                yield from _wait(_WAY_HOME)
        self.act = Act.OVER
        if self._animation:
            self._animation.save(Path(settings.animation).expanduser())
            self._say(f"wrote {settings.animation}")

    def _begin(self, caption: str) -> None:
        self._caption, self.band = caption, None
        if self._animation:
            self._animation.end_trails(keep=self.act is Act.TEACHING)

    def _new_reach(self, rng: np.random.Generator) -> Array:
        return Demonstrator.random(rng).perform(self.world.scene, rng)

    def _show(self, reach: Array) -> Iterator[None]:
        for point in reach:
            self.world.place_hand(point)
            yield
        self.world.place_hand(None)
        yield from _wait(_PAUSE)

    def _visit(self, reach: Array) -> Iterator[None]:
        path = []
        for _ in self._show(reach):
            yield
            path.append(self.world.hand)
        while self.executor.result.is_open or self.executor.is_moving:
            yield
            path.append(self.world.hand)
        dense = np.linspace(path[:-1], path[1:], 10).reshape(-1, 3)
        distances, _ = KDTree(dense).query(map_positions(reach, ICUB_EXECUTOR))
        miss = float(np.linalg.norm(self.world.hand - self.world.target))
        self.imitations.append(Imitation(miss, float(np.sqrt(np.mean(distances**2)))))

    def _film(self, animation: Animation, left_eye: Array) -> None:
        if self.world.marker is None and not self.executor.is_moving:
            return
        animation.trace()
        speed_up = _TEACHING_SPEED_UP if self.act is Act.TEACHING else 1
        if self._frame % (speed_up * round(RATE / FRAMES_A_SECOND)) == 0:
            animation.capture(self._caption, left_eye, self.band)


def _wait(seconds: float) -> Iterator[None]:
    return iter([None] * round(seconds * RATE))

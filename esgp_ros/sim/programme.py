"""What happens at the table: people teach, the robot learns, and new people come to be imitated."""

from collections.abc import Callable, Iterator
from enum import Enum
from pathlib import Path

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.motion.execution import State
from esgp_ros.sim.animation import FRAMES_A_SECOND, Animation
from esgp_ros.sim.demonstrators import RATE, Demonstrator
from esgp_ros.sim.scenes import SCENES
from esgp_ros.sim.settings import SimulatorSettings
from esgp_ros.sim.world import World

# Longer than the gap that ends a motion, in seconds.
_PAUSE = 0.7
_TEACHING_SPEED_UP = 4


class Act(str, Enum):
    TEACHING = "teaching"
    LEARNING = "learning"
    ENABLING = "enabling"
    IMITATING = "imitating"
    OVER = "over"


def perform(world: World, points: Array) -> Iterator[None]:
    """Place the hand for each frame of one reach, then out of sight for a moment."""
    for point in points:
        world.place_hand(point)
        yield
    world.place_hand(None)
    for _ in range(round(_PAUSE * RATE)):
        yield


class Programme:
    """Whoever calls `step` also keeps `has_learned`, `executor_state` and `band` up to date."""

    def __init__(self, settings: SimulatorSettings, say: Callable[[str], object]) -> None:
        self.world = World(SCENES[settings.scene], settings.seed)
        self.act = Act.TEACHING
        self.has_learned = False
        self.executor_state: str = State.DISABLED
        self.band: tuple[Array, Array] | None = None
        self._settings = settings
        self._say = say
        self._rng = np.random.default_rng(settings.seed)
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
        teachers, visitors = self._settings.teachers, self._settings.visitors
        # The nodes find each other's topics during this first second.
        yield from [None] * round(RATE)
        for number in range(1, teachers + 1):
            self._say(f"teacher {number} of {teachers} shows the reach")
            yield from self._reach(f"Simulated teacher {number} of {teachers}, sped up")
        self.act = Act.LEARNING
        while not self.has_learned:
            yield
        self.act = Act.ENABLING
        while self.executor_state == State.DISABLED:
            yield
        self.act = Act.IMITATING
        for number in range(1, visitors + 1):
            yield from self._reach(f"The iCub imitates new person {number} of {visitors}")
            while self.executor_state == State.MOVING:
                yield
            miss = 100 * np.linalg.norm(self.world.hand - self.world.target)
            self._say(
                f"visitor {number} of {visitors}: the hand ended {miss:.1f} cm from its target"
            )
        self.act = Act.OVER
        if self._animation:
            self._animation.save(Path(self._settings.animation).expanduser())
            self._say(f"wrote {self._settings.animation}")

    def _reach(self, caption: str) -> Iterator[None]:
        self._caption, self.band = caption, None
        if self._animation:
            self._animation.end_trails(keep=self.act is Act.TEACHING)
        person = Demonstrator.random(self._rng)
        return perform(self.world, person.perform(self.world.scene, self._rng))

    def _film(self, animation: Animation, left_eye: Array) -> None:
        animation.trace()
        teaching = self.act is Act.TEACHING
        stride = round(RATE / FRAMES_A_SECOND) * (_TEACHING_SPEED_UP if teaching else 1)
        in_action = self.world.marker is not None or self.executor_state == State.MOVING
        if in_action and self._frame % stride == 0:
            animation.capture(self._caption, left_eye, self.band)

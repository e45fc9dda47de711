"""What happens in any scene: people teach, the robot learns, and visitors then put it to use."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.live.reports import ExecutorReport, ExecutorState
from esgp_ros.sim.animation import FRAMES_A_SECOND, Animation
from esgp_ros.sim.scenes import RATE, SCENES
from esgp_ros.sim.settings import SimulatorSettings
from esgp_ros.sim.world import FRAME_NS, World

_INTRODUCTIONS = 1.0


class Act(str, Enum):
    TEACHING = "teaching"
    LEARNING = "learning"
    ENABLING = "enabling"
    PERFORMING = "performing"
    OVER = "over"


class Outcome(NamedTuple):
    """How the robot did for one visitor. Lengths are in metres, in the robot's workspace.

    Attributes:
        summary: in words.
        miss: from where its hand, or the block, ended to where it should have.
        path_error: if it imitates, the RMS distance from the visitor's points to its path.
    """

    summary: str
    is_success: bool
    miss: float
    path_error: float = np.nan


class Programme(ABC):
    """A scene's script, in which each `yield` lets a frame pass.

    Whoever calls `step` also keeps `has_learned`, `executor` and `band` up to date.

    Attributes:
        request: a Trigger service that must be called, and `answer`ed, before the next step.
    """

    # The animation's caption while it performs, its legend, and its speed in each act.
    performance: str
    legend = ("demonstrator", "forecast, 95% band", "robot")
    speed_up = (4, 1)

    def __init__(
        self, world: World, settings: SimulatorSettings, say: Callable[[str], object]
    ) -> None:
        self.world, self.act, self.request = world, Act.TEACHING, ""
        self.outcomes: list[Outcome] = []
        self.has_learned = False
        self.executor = ExecutorReport(ExecutorState.DISABLED)
        self.band: tuple[Array, Array] | None = None
        self._settings, self._say = settings, say
        self._animation = Animation(world, self.legend) if settings.animation else None
        self._caption = self._refusal = ""
        self._script = self._play()

    @property
    def is_over(self) -> bool:
        return self.act is Act.OVER

    @property
    def is_learning(self) -> bool:
        return self.act is Act.LEARNING and self._settings.teachers > 0

    @property
    def awaits_enabling(self) -> bool:
        return self.act is Act.ENABLING

    @property
    def _is_enabled(self) -> bool:
        return self.executor.state is not ExecutorState.DISABLED

    @property
    def _is_busy(self) -> bool:
        return self.executor.result.is_open or self.executor.is_moving

    @property
    def _is_worth_filming(self) -> bool:
        return self.world.marker is not None or self.executor.is_moving

    def close(self) -> None:
        if self._animation:
            self._animation.close()
        self.world.close()

    def step(self, look: bool) -> tuple[Array, Array] | None:
        """Advance by one frame. If asked to `look`, gives the images that the cameras took."""
        next(self._script, None)
        self.world.step()
        is_watched = look or self._animation
        images = self.world.look() if is_watched and self.world.has_image else None
        if self._animation:
            self._film(self._animation, images)
        return images

    def answer(self, refusal: str) -> None:
        """The `request` has had its reply: "", or why it failed."""
        self.request, self._refusal = "", refusal

    @abstractmethod
    def _teach(self, rng: np.random.Generator) -> Iterator[None]:
        """One teacher's demonstration."""

    @abstractmethod
    def _visit(self, rng: np.random.Generator) -> Generator[None, None, Outcome]:
        """One visitor's turn, until the robot has come to rest."""

    def _go_home(self, seconds: float = 1.5) -> Iterator[None]:
        self.world.go_home(seconds)
        yield from wait(seconds + 0.1)

    def _play(self) -> Iterator[None]:
        settings = self._settings
        # Separate streams, so that the visitors are the same people whoever has taught.
        streams = np.random.SeedSequence([settings.seed, SCENES.index(settings.scene)])
        teachers, visitors = map(np.random.default_rng, streams.spawn(2))
        yield from wait(_INTRODUCTIONS)
        for number in range(1, settings.teachers + 1):
            self._say(f"teacher {number} of {settings.teachers} shows the motion")
            self._begin(f"Simulated teacher {number} of {settings.teachers}")
            yield from self._teach(teachers)
        self.act = Act.LEARNING
        while not self.has_learned:
            yield
        self.act = Act.ENABLING
        while not self._is_enabled:
            yield
        self.act = Act.PERFORMING
        for number in range(1, settings.visitors + 1):
            self._begin(f"{self.performance} {number} of {settings.visitors}")
            self.outcomes.append((yield from self._visit(visitors)))
            self._say(f"visitor {number} of {settings.visitors}: {self.outcomes[-1].summary}")
            # After a stop, nothing may move.
            if self._is_enabled:
                yield from self._go_home()
        self.act = Act.OVER
        if self._animation:
            self._animation.save(Path(settings.animation).expanduser())
            self._say(f"wrote {settings.animation}")

    def _call(self, service: str) -> Generator[None, None, str]:
        self.request = service
        yield
        return self._refusal

    def _recorded(self, demonstration: Iterator[None]) -> Iterator[None]:
        """Between the learner's `~/start` and `~/stop`."""
        refusal = yield from self._call("learner/start")
        if not refusal:
            yield from demonstration
            refusal = yield from self._call("learner/stop")
        if refusal:
            raise EsgpError(f"the learner refused a demonstration: {refusal}")

    def _begin(self, caption: str) -> None:
        self._caption, self.band = caption, None
        if self._animation:
            self._animation.end_trails(keep=self.act is Act.TEACHING)

    def _film(self, animation: Animation, images: tuple[Array, Array] | None) -> None:
        if images:
            animation.inset = images[0]
        if self._is_worth_filming:
            animation.trace()
            speed_up = self.speed_up[self.act is not Act.TEACHING]
            if self.world.stamp // FRAME_NS % round(speed_up * RATE / FRAMES_A_SECOND) == 0:
                animation.capture(self._caption + f", at {speed_up}x" * (speed_up > 1), self.band)


def wait(seconds: float) -> Iterator[None]:
    yield from [None] * round(seconds * RATE)

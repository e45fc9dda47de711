"""A motion learned from demonstrations."""

import os
from collections.abc import Iterable

from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically
from esgp_ros.geometry.objects import GivenObjects, checked_objects
from esgp_ros.geometry.obstacles import CLEARANCE, Obstacle, Obstacles
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.candidates import Candidates
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.file import archive, model_file
from esgp_ros.imitation.forecast import Forecast
from esgp_ros.imitation.plan import Plan
from esgp_ros.imitation.preparation import listed, prepared
from esgp_ros.imitation.report import Report
from esgp_ros.imitation.session import Session
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.steering import Steering, Via
from esgp_ros.imitation.training import Trained, train
from esgp_ros.model.parameters import RESPONDING, Parameters


class Skill:
    """Made by `learn` or `load`. It never changes: teaching it further gives a new one."""

    def __init__(self, trained: Trained) -> None:
        self._trained = trained
        self._forecaster = trained.forecaster
        self._candidates = Candidates({"skill": trained.forecaster})

    @classmethod
    def learn(
        cls,
        demonstrations: Iterable[Demonstration | ArrayLike],
        rate: float = 20.0,
        seed: int = 0,
        *,
        rhythmic: bool = False,
        latent_input: bool = False,
        observed: Iterable[str] | None = (),
    ) -> "Skill":
        """Learn, and calibrate, from demonstrations or from arrays (n, d) sampled at `rate` Hz.

        `observed` names a partner's markers or channels. Prefixes then hold those alone.
        """
        names = (observed,) if isinstance(observed, str) else tuple(map(str, observed or ()))
        settings = SkillSettings(float(rate), int(seed), bool(rhythmic), bool(latent_input), names)
        return cls._taught(listed(demonstrations), settings)

    @property
    def settings(self) -> SkillSettings:
        return self._trained.settings

    @property
    def rate(self) -> float:
        return self.settings.rate

    @property
    def space(self) -> Space:
        return self._forecaster.normalization.space

    @property
    def observed_space(self) -> Space:
        """That of a prefix: the partner's channels, or else all."""
        return self._candidates.observed_space

    @property
    def demonstrations(self) -> tuple[Demonstration, ...]:
        """At the skill's rate, each with a name of its own."""
        return self._trained.demonstrations

    @property
    def objects(self) -> tuple[str, ...]:
        return self._candidates.objects

    @property
    def needed_objects(self) -> tuple[str, ...]:
        """Those that play a part. The others may be missing."""
        return self._forecaster.objects.needed if self._forecaster.objects else ()

    @property
    def report(self) -> Report:
        return self._trained.report

    def forecast(
        self,
        prefix: ArrayLike,
        goal: ArrayLike | None = None,
        via: Via | None = (),
        speed: float = 1.0,
        horizon: float | None = None,
        *,
        objects: GivenObjects = None,
    ) -> Forecast:
        """The rest of the motion that `prefix` (k, d) begins: 3 points or more, at `rate`.

        Args:
            goal: where to end; every channel, or the positions alone.
            via: (seconds after the prefix, point) pairs to pass through.
            speed: 0.5 takes twice as long.
            horizon: the seconds to forecast. A motion that ends sooner holds its last point.
            objects: where each of the skill's was when the motion began.
        """
        steering = Steering.checked(self.space, self.rate, goal, via, speed, horizon)
        return self._candidates.placed(objects).shown(prefix).forecast(steering)

    def plan(
        self,
        start: ArrayLike,
        goal: ArrayLike | None = None,
        via: Via | None = (),
        speed: float = 1.0,
        horizon: float | None = None,
        *,
        objects: GivenObjects = None,
        obstacles: Iterable[Obstacle] | None = (),
        clearance: float = CLEARANCE,
    ) -> Plan:
        """One whole motion for a robot, from `start` (k, d): one point or more.

        The tool keeps `clearance` metres from `obstacles`. The other options are `forecast`'s.
        """
        steering = Steering.checked(self.space, self.rate, goal, via, speed, horizon)
        started = self._candidates.placed(objects).started(start)
        return started.plan(steering, Obstacles.checked(obstacles, clearance))

    def plan_errors(self, motion: ArrayLike, *, objects: GivenObjects = None) -> Array:
        """As in the report, but for the recorded `motion` (n, d), which is at `rate`."""
        points = finite_array(motion, "the motion", (None, len(self.space.names)))
        return self._forecaster.placed(checked_objects(objects)).plan_errors(points)

    def demonstrations_for(self, objects: GivenObjects) -> tuple[Demonstration, ...]:
        """As they would be with the objects there."""
        places = checked_objects(objects)
        return tuple(self._forecaster.moved(one, places) for one in self.demonstrations)

    def session(self, warm_up: int = 3, *, objects: GivenObjects = None) -> Session:
        """Start to watch one motion. The first forecast comes after `warm_up` points."""
        return Session(self._candidates, warm_up, objects)

    def with_demonstrations(self, more: Iterable[Demonstration | ArrayLike]) -> "Skill":
        return self._taught([*self.demonstrations, *listed(more)], self.settings)

    def without_demonstration(self, *names: str) -> "Skill":
        known = [one.name for one in self.demonstrations]
        for name in names:
            if name not in known:
                choices = ", ".join(map(repr, known))
                raise EsgpError(f"there is no demonstration {name!r}; choose from {choices}")
        kept = [one for one in self.demonstrations if one.name not in names]
        return self._taught(kept, self.settings)

    def to_bytes(self) -> bytes:
        return model_file.encode(self._trained)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Skill":
        return cls(model_file.decode(data))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. A failure leaves any old file whole."""
        write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Skill":
        try:
            return cls.from_bytes(archive.read_file(path))
        except EsgpError as error:
            raise EsgpError(f"cannot load {path}: {error}") from error

    @classmethod
    def _taught(
        cls, given: Iterable[Demonstration | ArrayLike], settings: SkillSettings
    ) -> "Skill":
        parameters = RESPONDING if settings.observed else Parameters()
        return cls(train(prepared(given, settings.rate), settings, parameters))

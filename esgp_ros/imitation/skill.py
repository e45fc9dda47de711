"""A motion learned from demonstrations."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically
from esgp_ros.imitation import archive
from esgp_ros.imitation.chart import Chart
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.forecast import Forecast
from esgp_ros.imitation.model import Model
from esgp_ros.imitation.report import Report
from esgp_ros.imitation.session import Session
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.space import Kind, Space


@dataclass(frozen=True, eq=False)
class Skill:
    settings: SkillSettings
    demonstrations: tuple[Demonstration, ...]
    report: Report
    _chart: Chart
    _model: Model

    @classmethod
    def learn(
        cls,
        demonstrations: Iterable[Demonstration | ArrayLike],
        rate: float = 20.0,
        seed: int = 0,
        **options: Any,
    ) -> "Skill":
        settings = SkillSettings(float(rate), seed, **options)
        taught = []
        for given in demonstrations:
            if not isinstance(given, Demonstration):
                points = finite_array(given, "a demonstration", (None, None))
                given = Demonstration(np.arange(len(points)) / rate, points)
            taught.append(given.resampled(rate))
        if not taught or min(len(one.points) for one in taught) < 4:
            raise EsgpError("learning needs demonstrations of at least 4 points")
        space = taught[0].space
        motions = [space.take(one.points, one.space) for one in taught]
        chart = Chart.around(motions, space)
        model = Model(tuple(chart.flatten_motion(motion) for motion in motions))
        return cls(settings, tuple(taught), Report(), chart, model)

    @property
    def space(self) -> Space:
        return self._chart.space

    @property
    def rate(self) -> float:
        return self.settings.rate

    def forecast(
        self,
        prefix: ArrayLike,
        goal: ArrayLike | None = None,
        via: Sequence[tuple[float, ArrayLike]] = (),
        speed: float = 1.0,
        horizon: float | None = None,
    ) -> Forecast:
        session = self.session()
        session.steer(goal, via, speed, horizon)
        return session.finish(prefix)

    def session(self, warm_up: int = 3) -> Session:
        return Session({"skill": self}, warm_up)

    def with_demonstrations(self, more: Iterable[Demonstration | ArrayLike]) -> "Skill":
        return Skill.learn([*self.demonstrations, *more], **asdict(self.settings))

    def without_demonstration(self, which: int | str) -> "Skill":
        kept = [d for i, d in enumerate(self.demonstrations) if which not in (i, d.name)]
        return Skill.learn(kept, **asdict(self.settings))

    def to_bytes(self) -> bytes:
        motions = [[d.name, d.times.tolist(), d.points.tolist()] for d in self.demonstrations]
        content = [asdict(self.settings), asdict(self.space), motions]
        return archive.pack({"skill.json": json.dumps(content).encode()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Skill":
        settings, fields, motions = json.loads(archive.unpack(data)["skill.json"])
        space = Space(tuple(fields["names"]), tuple(map(Kind, fields["kinds"])), fields["frame"])
        return cls.learn([Demonstration(t, p, space, name) for name, t, p in motions], **settings)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Skill":
        try:
            return cls.from_bytes(archive.read_file(path))
        except EsgpError as error:
            raise EsgpError(f"cannot load {path}: {error}") from error

"""Many named skills, and which of them a motion is."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from numpy.typing import ArrayLike

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import GivenObjects
from esgp_ros.geometry.obstacles import CLEARANCE, Obstacle, Obstacles
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.candidates import Candidates
from esgp_ros.imitation.file import archive
from esgp_ros.imitation.forecast import Forecast
from esgp_ros.imitation.plan import Plan
from esgp_ros.imitation.session import Session
from esgp_ros.imitation.skill import Skill
from esgp_ros.imitation.steering import Steering, Via

SUFFIX = ".esgp"
_MAX_STEM = 200


def file_stem(name: str) -> str:
    """A skill's name as a file name that stays inside its folder, and can be turned back."""
    stem = quote(name, safe="", errors="replace").replace(".", "%2E")
    if not 0 < len(stem) <= _MAX_STEM:
        raise EsgpError(
            f"a skill's name must have 1 to {_MAX_STEM} letters when percent-encoded, "
            f"not {len(stem)}"
        )
    return stem


def skill_file(folder: Path, name: str) -> Path:
    """Where a skill is saved: over the file that has its name already, however that is spelt."""
    return _model_files(folder).get(name, folder / (file_stem(name) + SUFFIX))


class SkillLibrary(Mapping[str, Skill]):
    """A read-only mapping from names to skills that share their channels, frame and rate."""

    def __init__(self, skills: Mapping[str, Skill]) -> None:
        if not skills:
            raise EsgpError("a library needs at least one skill")
        self._skills = dict(skills)
        first = next(iter(skills))
        for name, skill in skills.items():
            file_stem(name)
            if _layout(skill) != _layout(skills[first]):
                raise EsgpError(
                    f"the skills of a library must be alike, but {first!r} has "
                    f"{_layout(skills[first])} and {name!r} has {_layout(skill)}"
                )
        self._candidates = Candidates({name: skill._forecaster for name, skill in skills.items()})

    def __getitem__(self, name: str) -> Skill:
        return self._skills[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._skills)

    def __len__(self) -> int:
        return len(self._skills)

    @property
    def space(self) -> Space:
        return next(iter(self.values())).space

    @property
    def observed_space(self) -> Space:
        return self._candidates.observed_space

    @property
    def rate(self) -> float:
        return next(iter(self.values())).rate

    @property
    def objects(self) -> tuple[str, ...]:
        """Those of any skill. A skill whose own are missing, or far off, is never chosen."""
        return self._candidates.objects

    def recognize(self, prefix: ArrayLike, *, objects: GivenObjects = None) -> dict[str, float]:
        """The probability of each skill, given that `prefix` (k, d) starts one of them."""
        return (
            dict.fromkeys(self, 0.0) | self._candidates.placed(objects).shown(prefix).probabilities
        )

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
        """The forecast of the likeliest skill. See `Skill.forecast`."""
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
        """The plan of the likeliest skill. See `Skill.plan`."""
        steering = Steering.checked(self.space, self.rate, goal, via, speed, horizon)
        started = self._candidates.placed(objects).started(start)
        return started.plan(steering, Obstacles.checked(obstacles, clearance))

    def session(self, warm_up: int = 3, *, objects: GivenObjects = None) -> Session:
        """Start to watch one motion, following whichever skill is the likeliest."""
        return Session(self._candidates, warm_up, objects)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write one model file a skill. Other files in the folder are left as they are."""
        for name, skill in self.items():
            skill.save(skill_file(Path(folder), name))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "SkillLibrary":
        """Read every model file in a folder, or one model file. Each is named by its stem."""
        path = Path(path)
        files = _model_files(path) if path.is_dir() else {unquote(path.stem): path}
        if not files:
            raise EsgpError(f"{path} holds no {SUFFIX} file")
        return cls({name: Skill.load(file) for name, file in files.items()})

    def to_bytes(self) -> bytes:
        """A zip of the folder that `save` would write."""
        return archive.pack({file_stem(name) + SUFFIX: self[name].to_bytes() for name in self})

    @classmethod
    def from_bytes(cls, data: bytes) -> "SkillLibrary":
        """Read what `to_bytes` gave, or the bytes of one model file, whose name is "skill"."""
        files = archive.unpack(data)
        if not all(name.endswith(SUFFIX) for name in files):
            return cls({"skill": Skill.from_bytes(data)})
        # The limit on inflation holds for the skills together.
        budget = archive.MAX_BYTES
        for content in files.values():
            budget -= sum(map(len, archive.unpack(content, budget).values()))
        return cls({unquote(Path(name).stem): Skill.from_bytes(files[name]) for name in files})


def _model_files(folder: Path) -> dict[str, Path]:
    """By their skills' names. Hidden ones, such as those that macOS adds to a copy, are none."""
    files: dict[str, Path] = {}
    for file in sorted(folder.glob("[!.]*" + SUFFIX)):
        name = unquote(file.stem)
        if files.setdefault(name, file) != file:
            raise EsgpError(f"{files[name]} and {file} are both the skill {name!r}; remove one")
    return files


def _layout(skill: Skill) -> str:
    frame = f" in frame {skill.space.frame!r}" if skill.space.frame else ""
    seen = f", observing {', '.join(skill.observed_space.names)}" if skill.settings.observed else ""
    return f"channels {', '.join(skill.space.names)}{frame} at {skill.rate:g} Hz{seen}"

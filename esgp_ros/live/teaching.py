"""The learner's bookkeeping: what has been shown, what has been learned, and what is on disk.

A skill is always relearned from its model's own demonstrations, less the discarded ones, plus the
journal's new ones, and is saved only over the model that it was learned from. So neither a crash
nor a second writer loses a take or doubles one.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.files import version
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.library import SUFFIX, SkillLibrary, file_stem, skill_file
from esgp_ros.imitation.plausibility import check_plausible
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.skill import Skill
from esgp_ros.live.journal import Journal, TakeState, in_order, next_name
from esgp_ros.live.locking import locked
from esgp_ros.live.recorder import Recorded
from esgp_ros.live.training_set import TrainingSet

MAX_NEW = 500
_FEWEST_POINTS = 4


@dataclass(eq=False)
class Take:
    """It gets its name when it is written to disk. `began` is on the stream's clock."""

    skill: str
    recorded: Recorded | None
    name: str = ""
    began: float = 0.0


class Teaching:
    """`model` is one skill's file if it ends in .esgp or is a file, and else a library's folder."""

    def __init__(self, model: Path) -> None:
        self.model = model
        self.library: SkillLibrary | None = None
        self._is_file = model.is_file() or model.suffix == SUFFIX
        self._folder = model.resolve().parent if self._is_file else model
        self._versions: dict[Path, tuple[int, ...]] = {}
        self._reload()
        self.journal = _journal_beside(model) if self._is_file else _journal_within(model)
        self._unsaved: list[Take] = []
        self._asked: dict[str, dict[str, Any]] = {}

    @property
    def space(self) -> Space | None:
        """The space that new demonstrations must have, if anything has been taught yet."""
        shown = self.journal.space
        if self.library is None:
            return shown
        saved = self.library.space
        # A skill with no frame keeps to the one in which it has been taught further.
        return shown if shown and not saved.frame and shown.names == saved.names else saved

    def skill_name(self, chosen: str) -> str:
        """The skill that the parameter's value means."""
        if not self._is_file:
            only = list(self.library or self.journal.skills())
            name = chosen or (only[0] if len(only) == 1 else "skill")
            file_stem(name)
            return name
        own = unquote(self.model.stem)
        if chosen not in ("", own):
            raise EsgpError(
                f"{self.model} holds the one skill {own!r}; to teach {chosen!r}, "
                "name the file after it or make model a folder"
            )
        return own

    def count(self, skill: str) -> int:
        """How many demonstrations the skill has been shown, less the discarded ones."""
        unsaved = sum(take.skill == skill for take in self._unsaved)
        return len(self._kept(skill)) + len(self._new(skill)) + unsaved

    def demonstrations(self, skill: str) -> list[Demonstration]:
        """Those that are on disk, learned or not, in the order of teaching."""
        new = [self.journal.read(skill, TakeState.NEW, name) for name in self._new(skill)]
        if self.library:
            new = [_in_space(one, self.library.space) for one in new]
        return self._kept(skill) + new

    def add(self, skill: str, recorded: Recorded, settings: SkillSettings) -> Take:
        """Hold a take in memory, until `write` has put it on disk."""
        rate = self.library.rate if self.library else settings.rate
        if recorded.segment.duration * rate < _FEWEST_POINTS - 1.01:
            raise EsgpError(f"the motion was not kept: it has under {_FEWEST_POINTS} steps")
        try:
            check_plausible(recorded.segment.motion)
        except EsgpError as error:
            raise EsgpError(f"the motion was not kept: {error}") from error
        if len(self._unsaved) + len(self._new(skill)) >= MAX_NEW:
            raise EsgpError(f"the motion was not kept: {MAX_NEW} others are waiting for ~/train")
        self._unsaved.append(Take(skill, recorded, began=recorded.segment.began))
        self._ask(skill, settings)
        return self._unsaved[-1]

    def write(self) -> None:
        """If the disk refuses a take, this raises `EsgpError` but holds it for the next try."""
        while self._unsaved:
            try:
                with locked(self._folder):
                    self._write(self._unsaved[0])
            except EsgpError as error:
                raise EsgpError(
                    f"{error}; {len(self._unsaved)} demonstrations are held in memory only, "
                    "so mend that and call ~/train"
                ) from error
            del self._unsaved[0]

    def write_left_out(self, skill: str, recorded: Recorded) -> Path:
        with locked(self._folder):
            name = next_name("left-out", self.journal.used_names(skill))
            return self.journal.add_raw(skill, name, recorded.raw, recorded.segment.motion.space)

    def last(self, skill: str) -> Take:
        """The skill's latest take on disk, whoever recorded it."""
        states = (TakeState.NEW, TakeState.LEARNED)
        if names := in_order(n for state in states for n in self.journal.names(skill, state)):
            return Take(skill, None, names[-1])
        raise EsgpError(f"no demonstration of {skill!r} has been recorded here")

    def move(self, take: Take, state: TakeState) -> None:
        if take.name:
            with locked(self._folder):
                self.journal.move(take.skill, take.name, state)
        elif state == TakeState.DISCARDED:
            self._unsaved.remove(take)

    def training_sets(
        self, current: str, settings: SkillSettings, objects: tuple[str, ...] = ()
    ) -> list[TrainingSet]:
        """One for each skill that has changed.

        `settings` and `objects` are for the `current` skill; another has the settings with which it
        was last shown, and its takes' objects.
        A saved skill keeps each setting that has not been asked for.
        """
        self.write()
        self._ask(current, settings)
        if not self._folder.exists():
            return []
        changed = []
        with locked(self._folder):
            self._reload()
            saved: Mapping[str, Skill] = self.library or {}
            for name in sorted({*self.journal.skills(), *saved}):
                shown, own = self.demonstrations(name), self._settings_of(name, settings)
                skill = saved.get(name)
                is_same = skill and (tuple(shown), own) == (skill.demonstrations, skill.settings)
                if shown and not is_same:
                    cut = self.journal.cut_by_rest(name)
                    file, named = self._file(name), objects if name == current else ()
                    changed.append(TrainingSet(name, shown, own, cut, version(file), named))
        return changed

    def adopt(self, training: TrainingSet, skill: Skill) -> bool:
        """Save a learned skill, unless another writer has saved one since the fit began.

        If saving fails, the old skill stays, on disk and here.
        """
        name, file = training.name, self._file(training.name)
        library = SkillLibrary({**(self.library or {}), name: skill})
        with locked(self._folder):
            if version(file) != training.version:
                return False
            for one in training.left_out_of(skill):
                self._set_aside(name, one)
            skill.save(file)
            self.library, self._versions[file] = library, version(file)
            learned = {demonstration.name for demonstration in skill.demonstrations}
            for entry in learned.intersection(self.journal.names(name, TakeState.NEW)):
                self.journal.move(name, entry, TakeState.LEARNED)
        return True

    def _set_aside(self, skill: str, take: Demonstration) -> None:
        """Keep a take that the model is about to lose, as a new one."""
        if any(take.name in self.journal.names(skill, state) for state in TakeState):
            self.journal.move(skill, take.name, TakeState.NEW)
        else:
            raw = np.column_stack([take.times, take.points])
            self.journal.add(skill, replace(take, name=self._next_name(skill)), raw, is_cut=False)

    def _file(self, skill: str) -> Path:
        return self.model if self._is_file else skill_file(self.model, skill)

    def _reload(self) -> None:
        """Take in each model that another writer has saved."""
        files = [self.model] if self._is_file else sorted(self.model.glob("[!.]*" + SUFFIX))
        versions = {file: now for file in files if (now := version(file))}
        changed = [file for file in versions if versions[file] != self._versions.get(file)]
        if changed:
            loaded = {unquote(file.stem): Skill.load(file) for file in changed}
            self.library = SkillLibrary({**(self.library or {}), **loaded})
        self._versions = versions

    def _next_name(self, skill: str) -> str:
        # A learner that names the skill's file has another journal than one that names its folder.
        file = self._file(skill)
        journals = (self.journal, _journal_beside(file), _journal_within(file.parent))
        used = [name for journal in journals for name in journal.used_names(skill)]
        return next_name("take", used + [one.name for one in self._taught(skill)])

    def _write(self, take: Take) -> None:
        assert take.recorded
        name = self._next_name(take.skill)
        segment, raw, is_cut = take.recorded
        self.journal.add(take.skill, replace(segment.motion, name=name), raw, is_cut)
        take.name, take.recorded = name, None

    def _ask(self, skill: str, settings: SkillSettings) -> None:
        """A setting has been asked for once it has left its default, even if it has gone back."""
        asked, defaults = self._asked.setdefault(skill, {}), asdict(SkillSettings())
        for key, value in asdict(settings).items():
            if key in asked or value != defaults[key]:
                asked[key] = value

    def _settings_of(self, skill: str, present: SkillSettings) -> SkillSettings:
        saved = self.library.get(skill) if self.library else None
        base = saved.settings if saved else SkillSettings() if skill in self._asked else present
        settings = replace(base, **self._asked.get(skill, {}))
        return replace(settings, rate=self.library.rate) if self.library else settings

    def _taught(self, skill: str) -> tuple[Demonstration, ...]:
        return self.library[skill].demonstrations if self.library and skill in self.library else ()

    def _kept(self, skill: str) -> list[Demonstration]:
        discarded = self.journal.names(skill, TakeState.DISCARDED)
        return [taught for taught in self._taught(skill) if taught.name not in discarded]

    def _new(self, skill: str) -> list[str]:
        learned = {taught.name for taught in self._taught(skill)}
        return [name for name in self.journal.names(skill, TakeState.NEW) if name not in learned]


def _journal_beside(file: Path) -> Journal:
    return Journal(file.with_name(f"{file.stem}-demonstrations"))


def _journal_within(folder: Path) -> Journal:
    return Journal(folder / "demonstrations")


def _in_space(shown: Demonstration, space: Space) -> Demonstration:
    return replace(shown, points=space.take(shown.points, shown.space), space=space)

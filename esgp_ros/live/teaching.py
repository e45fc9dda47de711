"""The learner's bookkeeping: what has been shown, what has been learned, and what is on disk.

A skill is always relearned from its model's own demonstrations, less the discarded ones, plus the
journal's new ones. So a crash between any two steps loses nothing and doubles nothing.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.library import SUFFIX, SkillLibrary, file_stem, skill_file
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.skill import Skill
from esgp_ros.live.journal import Journal, Shelf, name_for_now

MAX_NEW = 500
_FEWEST_POINTS = 4


@dataclass(frozen=True)
class Lesson:
    """All that one fit needs, so that it can run on another thread."""

    name: str
    demonstrations: list[Demonstration]
    settings: SkillSettings

    def learn(self) -> Skill:
        try:
            return Skill.learn(self.demonstrations, **asdict(self.settings))
        except EsgpError as error:
            raise EsgpError(f"cannot learn {self.name!r}: {error}") from error


class Teaching:
    """`model` is one skill's file if it ends in .esgp or is a file, and else a library's folder."""

    def __init__(self, model: Path) -> None:
        self.model = model
        self._is_file = model.is_file() or model.suffix == SUFFIX
        saved = model.is_file() or any(model.glob("*" + SUFFIX))
        self.library = SkillLibrary.load(model) if saved else None
        self.journal = Journal(
            model.with_name(f"{model.stem}-demonstrations")
            if self._is_file
            else model / "demonstrations"
        )
        self._unsaved: list[tuple[str, Demonstration]] = []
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
        """How many demonstrations the skill will have when it is next trained."""
        unsaved = sum(name == skill for name, _ in self._unsaved)
        return len(self._kept(skill)) + len(self._new(skill)) + unsaved

    def add(self, skill: str, shown: Demonstration, settings: SkillSettings) -> None:
        """If the disk refuses it, this raises `EsgpError` but holds it for the next try."""
        rate = self.library.rate if self.library else settings.rate
        if (shown.times[-1] - shown.times[0]) * rate < _FEWEST_POINTS - 1.01:
            raise EsgpError(f"the motion was not kept: it has under {_FEWEST_POINTS} steps")
        if len(self._unsaved) + len(self._new(skill)) >= MAX_NEW:
            raise EsgpError(f"the motion was not kept: {MAX_NEW} others are waiting for ~/train")
        named = Demonstration(shown.times, shown.points, shown.space, name_for_now())
        self._unsaved.append((skill, named))
        self._ask(skill, settings)
        self._write_unsaved()

    def discard(self, skill: str) -> str:
        """Take back the skill's last demonstration, and return its name."""
        for entry in reversed(self._unsaved):
            if entry[0] == skill:
                self._unsaved.remove(entry)
                return entry[1].name
        for shelf in (Shelf.NEW, Shelf.LEARNED):
            if names := self.journal.names(skill, shelf):
                self.journal.move(skill, names[-1], shelf, Shelf.DISCARDED)
                return names[-1]
        raise EsgpError(f"no demonstration of {skill!r} has been recorded here")

    def lessons(self, current: str, settings: SkillSettings) -> list[Lesson]:
        """One for each skill that has changed.

        `settings` are for the `current` skill; another has those with which it was last shown.
        A saved skill keeps each setting that has not been asked for.
        """
        self._write_unsaved()
        self._ask(current, settings)
        lessons = []
        saved: Mapping[str, Skill] = self.library or {}
        for name in sorted({*self.journal.skills(), *saved}):
            kept, new = self._kept(name), self._new(name)
            own = self._settings_of(name, settings)
            was = (len(saved[name].demonstrations), saved[name].settings) if name in saved else None
            if not new and was == (len(kept), own):
                continue
            shown = [self.journal.read(name, Shelf.NEW, entry) for entry in new]
            if self.library:
                shown = [_in_space(one, self.library.space) for one in shown]
            if kept or shown:
                lessons.append(Lesson(name, kept + shown, own))
        return lessons

    def adopt(self, name: str, skill: Skill) -> None:
        """Save a learned skill. If that fails, the old one stays, on disk and here."""
        library = SkillLibrary({**(self.library or {}), name: skill})
        skill.save(self.model if self._is_file else skill_file(self.model, name))
        self.library = library
        learned = {demonstration.name for demonstration in skill.demonstrations}
        for entry in learned.intersection(self.journal.names(name, Shelf.NEW)):
            self.journal.move(name, entry, Shelf.NEW, Shelf.LEARNED)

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
        discarded = self.journal.names(skill, Shelf.DISCARDED)
        return [taught for taught in self._taught(skill) if taught.name not in discarded]

    def _new(self, skill: str) -> list[str]:
        learned = {taught.name for taught in self._taught(skill)}
        return [name for name in self.journal.names(skill, Shelf.NEW) if name not in learned]

    def _write_unsaved(self) -> None:
        while self._unsaved:
            try:
                self.journal.add(*self._unsaved[0])
            except EsgpError as error:
                raise EsgpError(
                    f"{error}; {len(self._unsaved)} demonstrations are held in memory only, "
                    "so make room and call ~/train"
                ) from error
            del self._unsaved[0]


def _in_space(shown: Demonstration, space: Space) -> Demonstration:
    return Demonstration(shown.times, space.take(shown.points, shown.space), space, shown.name)

"""All that one fit needs, so that it can run on another thread, and which takes it leaves out."""

from dataclasses import asdict, dataclass, field, replace

from esgp_ros.errors import EsgpError
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.skill import Skill
from esgp_ros.live.agreement import strays
from esgp_ros.live.rest import RestSettings, moves


@dataclass(frozen=True)
class TrainingSet:
    """Of the skill `name`.

    Attributes:
        cut: the names of the takes that were cut by rest.
        version: that of the model that it extends.
        objects: those that the skill is to have. With none, it has all that any take has.
        rest: what makes a take motionless.
    """

    name: str
    demonstrations: list[Demonstration]
    settings: SkillSettings
    cut: set[str]
    version: tuple[int, ...]
    objects: tuple[str, ...] = ()
    rest: RestSettings = field(default_factory=RestSettings)

    def learn(self) -> Skill:
        try:
            takes = [one for one in self._with_objects() if moves(one, self.rest)]
            if not takes:
                raise EsgpError("nothing moves in its takes; show the motion, or lower rest_radius")
            return Skill.learn(self._without_strays(takes), **asdict(self.settings))
        except EsgpError as error:
            raise EsgpError(f"cannot learn {self.name!r}: {error}") from error

    def left_out_of(self, skill: Skill) -> list[Demonstration]:
        learned = {one.name for one in skill.demonstrations}
        return [one for one in self.demonstrations if one.name not in learned]

    def why_left_out(self, take: Demonstration) -> str:
        if not moves(take, self.rest):
            return f"{take.name} is left out, since nothing moves in it"
        if lacking := self._lacking(take):
            return f"{take.name} is left out, since it does not say where {lacking[0]!r} was"
        return f"{take.name} is left out until another take repeats its motion"

    @property
    def _wanted(self) -> list[str]:
        shown = {name for one in self.demonstrations for name in one.objects}
        return sorted(self.objects or shown)

    def _lacking(self, take: Demonstration) -> list[str]:
        return [name for name in self._wanted if name not in take.objects]

    def _with_objects(self) -> list[Demonstration]:
        """To keep every take and drop the object instead would give a skill that is blind to it."""
        whole = [one for one in self.demonstrations if not self._lacking(one)]
        if not whole:
            lacking = {name for one in self.demonstrations for name in self._lacking(one)}
            raise EsgpError(
                f"each take lacks the place of {' or '.join(map(repr, sorted(lacking)))}. Show "
                "the motion again with every object in view, or change the parameter objects"
            )
        wanted = self._wanted
        return [replace(one, objects={n: one.objects[n] for n in wanted}) for one in whole]

    def _without_strays(self, takes: list[Demonstration]) -> list[Demonstration]:
        try:
            left_out = [] if self.settings.rhythmic else strays(takes, self.cut)
        except EsgpError as error:
            raise EsgpError(
                f"{error}. Show the motion again, take pieces back with ~/discard, or record "
                "between ~/start and ~/stop"
            ) from error
        return [one for one in takes if one.name not in left_out]

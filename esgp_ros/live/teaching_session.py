"""The learner's state machine: what it does with each point and with each request."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.skill import Skill
from esgp_ros.live.agreement import repeated
from esgp_ros.live.journal import TakeState
from esgp_ros.live.learner_settings import LearnerSettings
from esgp_ros.live.objects import SeenObjects
from esgp_ros.live.outliers import Reason
from esgp_ros.live.recorder import Recorded, Recorder
from esgp_ros.live.reports import ExecutorReport, ExecutorState
from esgp_ros.live.returns import Role
from esgp_ros.live.segmentation import CutSettings, Segment
from esgp_ros.live.stream import Reading
from esgp_ros.live.teaching import Take, Teaching
from esgp_ros.live.training_set import TrainingSet


class Log(Protocol):
    def info(self, message: str) -> object: ...

    def warning(self, message: str) -> object: ...


class TeachingSession:
    """Each request returns its reply, or raises `EsgpError`. `wants_training` asks for a fit.

    Attributes:
        seen: where the objects have been.
        named_objects: those that the user has asked for.
    """

    def __init__(
        self, settings: LearnerSettings, cutting: CutSettings, learning: SkillSettings, log: Log
    ) -> None:
        self.teaching = Teaching(settings.model_path())
        self.skill = self.teaching.skill_name(settings.skill)
        self.learning = learning
        self.wants_training = False
        self.seen: SeenObjects | None = None
        self.named_objects: tuple[str, ...] = ()
        library, space = self.teaching.library, self.teaching.space
        taught = library[self.skill].demonstrations if library and self.skill in library else ()
        self.recorder = Recorder(space, cutting, settings.cut_by_rest, taught)
        self._train_after = settings.train_after
        self._cutting = cutting
        self._log = log
        self._outcome = ""
        self._is_driven = False
        # Whether the last thing shown gave no take, so that ~/discard has none to take back.
        self._last_was_not_kept = False
        self._own: list[Take] = []
        # Takes that were saved while they could still go on, with the segments that they were.
        self._provisional: dict[Take, Segment] = {}
        # Takes that were cut by rest since the last ~/train, and those that ~/start has set aside.
        self._unconfirmed: list[Take] = []
        self._set_aside: list[Take] = []

    @property
    def count(self) -> int:
        return self.teaching.count(self.skill)

    @property
    def objects(self) -> tuple[str, ...]:
        """Those that a take records."""
        skill = self.teaching.library.get(self.skill) if self.teaching.library else None
        return self.named_objects or (tuple(skill.demonstrations[0].objects) if skill else ())

    def observe(self, reading: Reading) -> None:
        if self._is_driven and self.recorder.by_rest:
            return
        if recorded := self.recorder.observe(reading):
            self._keep(recorded)

    def hear(self, report: ExecutorReport, is_robot: bool) -> None:
        """What the executor makes an arm do is no demonstration, so it is not cut into takes.

        `is_robot` says that the source is known to be that arm. Joints are known by their names.
        """
        space = self.recorder.stream.wanted
        is_robot = is_robot or bool(space and set(report.joints) & set(space.names))
        is_enabled = report.state is not ExecutorState.DISABLED or report.is_moving
        was_driven, self._is_driven = self._is_driven, is_robot and is_enabled
        if self._is_driven and not was_driven and self.recorder.by_rest:
            self._log.info("no takes are cut while the executor is enabled; stop it to teach more")
            self._keep(self.recorder.stop())

    def save_pending(self) -> None:
        """Save the motion that is being cut by rest as it stands. If it goes on, it is replaced."""
        self._keep(self.recorder.pending(), is_final=False)

    def select(self, skill: str) -> None:
        name = self.teaching.skill_name(skill)
        if name != self.skill and not self.recorder.is_started:
            self._keep(self.recorder.stop())
            self.recorder.forget_earlier_takes()
            self._unconfirmed = []
        self.skill = name

    def start(self) -> str:
        moved = self.recorder.pending()
        self.recorder.start()
        try:
            self._keep(moved)
            self._set_aside_positioning()
        except EsgpError as error:
            self._log.warning(f"of the motion before ~/start: {error}")
        self._outcome, self._last_was_not_kept = "", True
        return f"recording a demonstration of {self.skill!r}"

    def stop(self) -> str:
        recorded = self.recorder.stop()
        self._keep(recorded)
        outcome, self._outcome = self._outcome, ""
        if not outcome or (self.recorder.by_rest and not recorded):
            raise EsgpError("nothing was recorded: call ~/start, and check that points arrive")
        return outcome

    def discard(self) -> str:
        was_started, was_moving = self.recorder.is_started, self.recorder.is_moving
        recorded = self.recorder.stop()
        if was_started:
            self._last_was_not_kept = False
            for one in recorded:
                self.teaching.write_left_out(self.skill, one)
            return "discarded the demonstration that was being recorded"
        if was_moving:
            self.recorder.skip_to_rest()
        self._keep(recorded)
        if self._last_was_not_kept:
            self._last_was_not_kept = False
            return (
                f"the last motion had not been kept, so {self.skill!r} still has {self.count}; "
                "call ~/discard again to take back the one before it"
            )
        own = [take for take in self._own if take.skill == self.skill]
        take = own[-1] if own else self.teaching.last(self.skill)
        self._withdraw(take)
        self.wants_training &= self.count >= self._train_after
        return f"discarded {take.name or 'the last one'}; {self.skill!r} now has {self.count}"

    def close(self) -> None:
        """Put on disk whatever is under way. A take that was never stopped is not learned."""
        if self.recorder.is_started:
            self.discard()
        self._keep(self.recorder.stop())

    def prepare_to_train(self, is_streaming: bool) -> None:
        """A take that is under way goes on. A recording that was played out may lack a rest."""
        if not (is_streaming and self.recorder.is_moving):
            self.save_pending()
        self._unconfirmed = []

    def training_sets(self) -> list[TrainingSet]:
        self.wants_training = False
        changed = self.teaching.training_sets(self.skill, self.learning, self.named_objects)
        if not changed and not self.count:
            advice = (
                "its first is under way" if self.recorder.is_recording else "show it a motion first"
            )
            raise EsgpError(f"{self.skill!r} has no demonstrations; {advice}")
        return [replace(one, rest=self._cutting) for one in changed]

    def adopt(self, training: TrainingSet, skill: Skill) -> str:
        """The report, which is empty if another writer came first: then it wants training."""
        if not self.teaching.adopt(training, skill):
            self.wants_training = True
            return ""
        count = len(skill.demonstrations)
        lines = [f"learned {training.name!r} from {count} demonstration{'s' * (count > 1)}"]
        lines += map(training.why_left_out, training.left_out_of(skill))
        return "\n".join([*lines, str(skill.report)])

    def _keep(self, recorded: list[Recorded], is_final: bool = True) -> None:
        saved = self._revise([one.segment for one in recorded], is_final)
        for one in recorded:
            segment = one.segment
            if segment.role == Role.TAKE and segment.began not in saved:
                self._add(one, is_final)
            elif segment.role != Role.TAKE and is_final:
                self._leave_out(one, recorded)

    def _revise(self, segments: list[Segment], is_final: bool) -> list[float]:
        """Withdraw the provisional takes that have changed. Returns when the others began."""
        unchanged = []
        for take, old in list(self._provisional.items()):
            covering = [one for one in segments if one.source[0] <= old.began < one.source[1]]
            same = [one.began for one in covering if self._is_same(old, one)]
            unchanged += same
            if covering and not same:
                self._log.info(f"{take.name} went on after it was saved, and is withdrawn")
                self._withdraw(take)
            elif same and is_final:
                del self._provisional[take]
        return unchanged

    def _is_same(self, old: Segment, new: Segment) -> bool:
        """Whether they differ by no more than some idling."""
        if new.role != Role.TAKE or new.began + new.duration > old.source[1]:
            return False
        idling = self._cutting.rest_time
        return bool(np.allclose([old.began, old.duration], [new.began, new.duration], 0, idling))

    def _add(self, recorded: Recorded, is_final: bool) -> None:
        segment = self._with_objects(recorded.segment)
        recorded = recorded._replace(segment=segment)
        try:
            if segment.reason == Reason.TOO_LONG and recorded.is_cut and not self.learning.rhythmic:
                raise EsgpError(f"a motion went on for {segment.duration:.0f} s, and was not kept")
            take = self.teaching.add(self.skill, recorded, self.learning)
        except EsgpError as error:
            self._last_was_not_kept, notice = True, str(error)
            if is_final:
                notice += (
                    f"; its points are in {self.teaching.write_left_out(self.skill, recorded)}"
                )
            if not recorded.is_cut:
                raise EsgpError(notice) from error
            # Nobody asked for this take, so it must not fail the request that brought it to light.
            self._log.warning(notice)
            return
        self._own.append(take)
        self._last_was_not_kept = False
        if not is_final:
            self._provisional[take] = segment
        self._unconfirmed += [take] * recorded.is_cut
        self.teaching.write()
        if not recorded.is_cut:
            self._restore_repeated()
        count = self.count
        self.wants_training |= 0 < self._train_after <= count
        self._outcome = (
            f"demonstration {count} of {self.skill!r} took {segment.duration:.1f} s, "
            f"and is saved as {take.name}"
        )
        unseen = [name for name in self.objects if name not in segment.motion.objects]
        flaws = [f"; it cannot be learned, since {name!r} was not seen" for name in unseen]
        if segment.reason not in (Reason.REST, Reason.END):
            flaws.append(f"; it ended because {segment.reason}, and ~/discard takes it back")
        self._outcome += "".join(flaws)
        if flaws:
            self._log.warning(self._outcome)
        else:
            self._log.info(self._outcome)

    def _with_objects(self, segment: Segment) -> Segment:
        earlier = (take.began for take in reversed(self._own) if take.began < segment.began)
        previous, seen = next(earlier, None), self.seen
        places = seen.at_start(self.objects, segment.began, previous) if seen else {}
        return segment._replace(motion=replace(segment.motion, objects=places))

    def _leave_out(self, recorded: Recorded, beside: list[Recorded]) -> None:
        segment = recorded.segment
        notice = f"left out {segment.role}"
        if (Role.TAKE, segment.source) not in [
            (one.segment.role, one.segment.source) for one in beside
        ]:
            notice += f"; its points are in {self.teaching.write_left_out(self.skill, recorded)}"
        if segment.role == Role.INCOMPLETE:
            raise EsgpError(f"{notice}. It broke off because {segment.reason}, so show it again")
        if segment.role == Role.MOTIONLESS:
            raise EsgpError(f"{notice}. If the motion is that small, lower rest_radius")
        self._log.info(notice)

    def _withdraw(self, take: Take) -> None:
        self.teaching.move(take, TakeState.DISCARDED)
        self._provisional.pop(take, None)
        self._own = [other for other in self._own if other is not take]
        self._unconfirmed = [other for other in self._unconfirmed if other is not take]

    def _set_aside_positioning(self) -> None:
        """What came before the first ~/start only brought the arm there, unless it was repeated."""
        if not self._unconfirmed:
            return
        kept = repeated(self.teaching.demonstrations(self.skill))
        self._set_aside = [take for take in self._unconfirmed if take.name not in kept]
        for take in self._set_aside:
            self._withdraw(take)
            self._log.info(f"{take.name} came before ~/start, and is set aside")
        self._unconfirmed = []
        self.wants_training &= not self._set_aside

    def _restore_repeated(self) -> None:
        """A take that was set aside was a demonstration after all, if the next one repeats it."""
        takes, self._set_aside = self._set_aside, []
        for take in (take for take in takes if take.name and take.skill == self.skill):
            old = self.teaching.journal.read(take.skill, TakeState.DISCARDED, take.name)
            new = self.teaching.journal.read(take.skill, TakeState.NEW, self._own[-1].name)
            if repeated([old, new]):
                self.teaching.move(take, TakeState.NEW)
                self._own.insert(-1, take)
                self._log.info(f"{take.name} shows the same motion, and is kept after all")

"""`esgp evaluate`: score a model on recorded motions or, with no model, leave one out at a time."""

import argparse
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import cast

import numpy as np
from tqdm import tqdm

from esgp_ros.cli.flags import add_flags, read_flags
from esgp_ros.cli.inputs import add_input_arguments, read_inputs, resolve_observed
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.evaluation.episodes import Episode, leave_one_out, play, scorable
from esgp_ros.evaluation.limits import LIMITS, check_thresholds, failures
from esgp_ros.evaluation.summary import Evaluation
from esgp_ros.files import write_atomically
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.library import SUFFIX, SkillLibrary
from esgp_ros.imitation.settings import SkillSettings

_STDOUT = Path("-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [MODEL] INPUT... [options]"
    parser.epilog = (
        "MODEL is a model or a folder of them. With none, each motion is left out in turn."
    )
    add_input_arguments(parser)
    parser.add_argument(
        "--observe",
        type=int,
        default=3,
        metavar="N",
        help="the shortest prefix (default: 3 points)",
    )
    parser.add_argument(
        "--json",
        type=Path,
        nargs="?",
        const=_STDOUT,
        metavar="FILE",
        help="write every score here as JSON; with no FILE, print that in place of the table",
    )
    parser.add_argument("--report", type=Path, metavar="DIR", help="write DIR/index.html")
    thresholds = parser.add_argument_group("thresholds: exit with 1 if a printed mean crosses one")
    for name, limit in LIMITS.items():
        text = limit.help.replace("%", "%%")
        thresholds.add_argument(f"--{name}", dest=name, type=float, metavar="X", help=text)
    learning = parser.add_argument_group("learning, with no MODEL")
    add_flags(cast(argparse.ArgumentParser, learning), SkillSettings)


def run(arguments: argparse.Namespace) -> None:
    given = vars(arguments)
    thresholds = {name: given[name] for name in LIMITS if given[name] is not None}
    check_thresholds(thresholds)
    _check_options(arguments)
    evaluation = _evaluate(arguments)
    failed = failures(evaluation, thresholds)
    print(evaluation.as_json(failed) if arguments.json == _STDOUT else evaluation.as_text())
    if arguments.json not in (None, _STDOUT):
        write_atomically(arguments.json, evaluation.as_json(failed).encode())
    if arguments.report:
        # Matplotlib takes a second to import.
        from esgp_ros.evaluation.report import render

        write_atomically(arguments.report / "index.html", render(evaluation, failed))
    if failed:
        raise EsgpError("; ".join(failed))


def _check_options(arguments: argparse.Namespace) -> None:
    if arguments.observe < 3:
        raise EsgpError(f"--observe is {arguments.observe}; a forecast needs at least 3 points")
    # In `--json reach.esgp test.csv` the model would be taken for the file to write.
    output = arguments.json
    if output not in (None, _STDOUT) and output.suffix.lower() != ".json" and output.exists():
        raise EsgpError(f"--json would overwrite {output}; name a .json file, or put --json last")


def _evaluate(arguments: argparse.Namespace) -> Evaluation:
    resolve_observed(arguments, arguments.inputs)
    settings = read_flags(arguments, SkillSettings)
    if not _starts_with_model(arguments.inputs):
        motions = scorable(read_inputs(arguments, settings.rate, to_learn=True), arguments.observe)
        return _collect(None, leave_one_out(motions, settings, arguments.observe), len(motions))
    model = arguments.inputs.pop(0)
    if not arguments.inputs:
        raise EsgpError(f"{model} is a model; name the recordings to score after it")
    library = SkillLibrary.load(model)
    _check_no_new_settings(settings, library)
    takes = read_inputs(arguments, library.rate, library.objects, library.space.names)
    motions = scorable(takes, arguments.observe)
    episodes = (play(library, motion, arguments.observe) for motion in motions)
    evaluation = _collect(str(model), episodes, len(motions))
    _warn_if_taught([episode.motion for episode in evaluation.episodes], library)
    return evaluation


def _starts_with_model(paths: list[Path]) -> bool:
    first = paths[0]
    if first.is_dir():
        # A folder on its own is the input, even if a model lies among its recordings.
        return len(paths) > 1 and any(first.glob(f"*{SUFFIX}"))
    if first.suffix == SUFFIX:
        return True
    return first.is_file() and first.suffix not in (".npz", ".xlsx") and zipfile.is_zipfile(first)


def _check_no_new_settings(settings: SkillSettings, library: SkillLibrary) -> None:
    for declared in SkillSettings.declared():
        learned = [getattr(skill.settings, declared.name) for skill in library.values()]
        if getattr(settings, declared.name) not in (declared.default, *learned):
            flag = declared.name.replace("_", "-")
            raise EsgpError(f"--{flag} cannot change a learned model; leave out one or the other")


def _collect(model: str | None, episodes: Iterable[Episode], count: int) -> Evaluation:
    return Evaluation(model, list(tqdm(episodes, total=count, disable=None, leave=False)))


def _warn_if_taught(motions: list[Demonstration], library: SkillLibrary) -> None:
    taught = [
        library.space.take(demonstration.points, demonstration.space)
        for skill in library.values()
        for demonstration in skill.demonstrations
    ]
    count = sum(
        any(own.shape == one.shape and np.allclose(own, one, 0, 1e-9) for one in taught)
        for own in (motion.points for motion in motions)
    )
    if count:
        message = (
            f"the model was taught {count} of these motions, which flatters it; "
            "with no model, each is left out in turn"
        )
        warnings.warn(message, EsgpWarning, stacklevel=1)

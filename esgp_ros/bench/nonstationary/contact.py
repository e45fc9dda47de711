"""`esgp bench contact`: skills that touch something, with and without `latent_input`."""

import time
from functools import partial

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import PREFIXES, RATE, Split, rail
from esgp_ros.bench.imitation.methods import predict
from esgp_ros.bench.imitation.protocol import Method, Scores, compare, forecast_scores
from esgp_ros.bench.nonstationary.impact import FRICTION, reaches
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.imitation.skill import Skill

_VALIDATION_TEACHES = 0.6  # On RAIL, three of the five people who teach.


def run(settings: BenchSettings) -> list[Row]:
    """The `-validation` tasks use training motions alone, so that a default can follow them."""
    tasks = {f"simulated-{surface}": [reaches(surface)] for surface in FRICTION}
    tasks["rail-pressing"] = [split for split in rail() if split.name.startswith("pressing")]
    tasks |= {f"{name}-validation": list(map(validation, each)) for name, each in tasks.items()}
    return compare(tasks, METHODS, settings, measure)


def validation(split: Split) -> Split:
    count = round(_VALIDATION_TEACHES * len(split.train))
    return Split(split.name, split.train[:count], split.train[count:])


def measure(learned: tuple[Skill, float], split: Split) -> Scores:
    """The protocol's scores, and the processor time of learning and of a forecast."""
    skill, learning = learned
    seen = [prefix for name in PREFIXES for prefix, _ in split.trials(name)]
    start = time.process_time()
    for prefix in seen:
        skill.forecast(prefix)
    times = {"learning_s": learning, "forecast_ms": 1e3 * (time.process_time() - start) / len(seen)}
    return [trial | times for trial in forecast_scores(partial(predict, skill), split)]


def _learn(latent_input: bool, motions: list[Array], seed: int) -> tuple[Skill, float]:
    start = time.process_time()
    skill = Skill.learn(motions, rate=RATE, seed=seed, latent_input=latent_input)
    return skill, time.process_time() - start


METHODS = {
    "esgp": Method(partial(_learn, False), random=True),
    "esgp-latent-input": Method(partial(_learn, True), random=True),
}

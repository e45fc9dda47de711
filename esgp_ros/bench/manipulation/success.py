"""`esgp bench manipulation`: how often each method's plan does the task, from a few takes."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice, product

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from esgp_ros.bench.imitation.protocol import chosen
from esgp_ros.bench.manipulation import peers
from esgp_ros.bench.manipulation.environment import TESTING, Environment
from esgp_ros.bench.manipulation.peers import RATE, SPEED, Planner
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.skill import Skill

TASKS = (
    "pick-place",
    "push",
    "door-open",
    "drawer-open",
    "button-press",
    "peg-insert-side",
    "assembly",
    "shelf-place",
    "pick-place-wall",
    "bin-picking",
    "box-close",
    "basketball",
)
_TAKES, _SKILLS, _QUICK_LAYOUTS = (1, 3, 5), 2, 3
Learner = Callable[[Sequence[Demonstration]], Planner]


def _ours(takes: Sequence[Demonstration]) -> Planner:
    skill = Skill.learn(takes, RATE)
    return lambda start, objects: skill.plan(start, speed=SPEED, objects=objects).points


METHODS: dict[str, Learner] = {
    "esgp": _ours,
    "dmp": peers.dmp,
    "tp-gmm": peers.tp_gmm,
    "blind": peers.blind,
}


def run(settings: BenchSettings) -> list[Row]:
    tasks, methods = TASKS[:2] if settings.quick else TASKS, chosen(METHODS, settings)
    results = Parallel(settings.jobs, return_as="generator")(
        delayed(_successes)(task, methods, settings.quick) for task in tasks
    )
    progress = tqdm(results, total=len(tasks), disable=None, leave=False)
    shares = pd.DataFrame(list(progress), tasks)
    shares.loc["mean"] = shares.mean()
    return [
        Row("success", method, task, float(share), {"takes": str(count)})
        for (count, method), column in shares.items()
        for task, share in column.items()
    ]


def _successes(
    task: str, methods: Mapping[str, Learner], quick: bool
) -> dict[tuple[int, str], float]:
    counts, skills = ((3,), 1) if quick else (_TAKES, _SKILLS)
    layouts = TESTING[:_QUICK_LAYOUTS] if quick else TESTING
    world, shares = Environment(task), {}
    takes = list(islice(world.takes(), skills * max(counts)))
    for count, name in product(counts, methods):
        taught = [takes[skill * count : (skill + 1) * count] for skill in range(skills)]
        outcomes = [
            world.succeeds(planner, layout, own[0].points[0, 3])
            for own, planner in zip(taught, map(methods[name], taught), strict=True)
            for layout in layouts
        ]
        shares[count, name] = sum(outcomes) / len(outcomes)
    return shares

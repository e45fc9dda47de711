"""Splits within the training motions, on which settings may be chosen. None holds a test motion."""

from collections.abc import Sequence

from esgp_ros.bench.imitation import datasets
from esgp_ros.bench.imitation.datasets import Split
from esgp_ros.bench.imitation.simulated import TASKS, simulated
from esgp_ros.bench.imitation.stress import three_taught, through_camera


def validation_sets() -> dict[str, list[Split]]:
    rail, robotasks = datasets.rail(), datasets.robotasks()
    # RAIL's motions are in the order of their five teachers, so a fifth is one person's.
    people = [(0, 2), (2, 4), (3, 5)]
    in_turn = [held_out(split, people[index % 3], 5) for index, split in enumerate(rail)]
    return {
        "rail": [held_out(split, part, 5) for split in rail for part in people],
        "robotasks": [held_out(split, (i, i + 1), 3) for split in robotasks for i in range(3)],
        "characters": [held_out(split, (2, 3), 3) for split in datasets.characters()[::2]],
        "rail-camera": list(map(through_camera, in_turn)),
        "rail-three": list(map(three_taught, in_turn)),
        "rail-two-goals": [held_out(split, (3, 5), 5) for split in datasets.rail_both_goals()],
        "rail-writing": [held_out(datasets.rail_writing()[0], part, 5) for part in people[::2]],
        "simulated": [_first_tests(simulated(name, "validation")) for name in TASKS],
    }


def held_out(split: Split, parts: Sequence[int], count: int) -> Split:
    """Of `count` equal parts of the training motions, those in the range `parts` are tested."""
    first, last = (part * len(split.train) // count for part in parts)
    return Split(split.name, split.train[:first] + split.train[last:], split.train[first:last])


def _first_tests(split: Split) -> Split:
    return Split(split.name, split.train, split.test[:12])

"""`esgp bench imitation`: finish real motions from their first 3 points, quarter or half."""

from esgp_ros.bench.imitation.datasets import characters, rail, robotasks
from esgp_ros.bench.imitation.methods import OURS, PEERS
from esgp_ros.bench.imitation.protocol import compare
from esgp_ros.bench.results import BenchSettings, Row


def run(settings: BenchSettings) -> list[Row]:
    tasks = {"rail": rail(), "robotasks": robotasks(), "characters": characters()}
    return compare(tasks, PEERS | OURS, settings)

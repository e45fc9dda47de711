"""`esgp bench imitation`: finish real motions from their first 3 points, quarter or half."""

from esgp_ros.bench.imitation.datasets import rail, robotasks
from esgp_ros.bench.imitation.methods import OURS, PEERS
from esgp_ros.bench.imitation.protocol import compare
from esgp_ros.bench.results import BenchSettings, Row


def run(settings: BenchSettings) -> list[Row]:
    return compare({"rail": rail(), "robotasks": robotasks()}, PEERS | OURS, settings)

"""`esgp bench steering`: a RAIL task taught on both its goals, then told the true one."""

from functools import partial

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import rail_both_goals
from esgp_ros.bench.imitation.methods import OURS
from esgp_ros.bench.imitation.peers.dmp import dmp
from esgp_ros.bench.imitation.peers.promp import promp
from esgp_ros.bench.imitation.peers.tuning import Forecaster
from esgp_ros.bench.imitation.protocol import Method, compare, forecast_scores
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.evaluation.metrics import rmse


def run(settings: BenchSettings) -> list[Row]:
    methods = {
        "dmp": Method(partial(dmp, loss=_steered_rmse)),
        "promp": Method(partial(promp, loss=_steered_rmse)),
        "esgp": OURS["esgp"],
    }
    measure = partial(forecast_scores, steered=True)
    return compare({"rail-steering": rail_both_goals()}, methods, settings, measure)


def _steered_rmse(forecast: Forecaster, seen: Array, rest: Array) -> float:
    return rmse(forecast(seen, rest[-1]).mean, rest)

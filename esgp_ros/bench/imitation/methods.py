"""Every method of the forecasting benchmarks, by its name in the tables."""

from collections.abc import Callable
from functools import partial

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.ours import OUR_METHODS
from esgp_ros.bench.imitation.peers.dmp import dmp
from esgp_ros.bench.imitation.peers.esn import esn
from esgp_ros.bench.imitation.peers.paper_esgp import paper_esgp
from esgp_ros.bench.imitation.peers.promp import promp
from esgp_ros.bench.imitation.peers.templates import gmr, mean_demonstration, nearest_demonstration
from esgp_ros.bench.imitation.peers.tuning import Forecaster, PeerForecast
from esgp_ros.bench.imitation.protocol import Method
from esgp_ros.imitation.skill import Skill

PEERS = {
    "nearest": Method(nearest_demonstration),
    "mean": Method(mean_demonstration),
    "dmp": Method(dmp),
    "promp": Method(promp),
    "gmr": Method(gmr, random=True),
    "esn": Method(esn, random=True),
    "paper-esgp": Method(paper_esgp, random=True),
}


def _our_forecaster(
    learn: Callable[[list[Array], int], Skill], motions: list[Array], seed: int
) -> Forecaster:
    return partial(predict, learn(motions, seed))


def predict(skill: Skill, prefix: Array, goal: Array | None = None) -> PeerForecast:
    forecast = skill.forecast(prefix, goal=goal)
    return PeerForecast(forecast.mean, forecast.covariance, forecast.radius)


OURS = {
    name: Method(partial(_our_forecaster, learn), random=True)
    for name, learn in OUR_METHODS.items()
}

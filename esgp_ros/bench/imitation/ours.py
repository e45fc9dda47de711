"""Our skill, whole and with parts taken out."""

from collections.abc import Callable
from functools import partial

from esgp_ros.arrays import Array
from esgp_ros.imitation.preparation import prepared
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.skill import Skill
from esgp_ros.imitation.training import train
from esgp_ros.model.parameters import Parameters


def learn_with(parameters: Parameters, motions: list[Array], seed: int) -> Skill:
    settings = SkillSettings(seed=seed)
    return Skill(train(prepared(motions, settings.rate), settings, parameters))


OUR_METHODS: dict[str, Callable[[list[Array], int], Skill]] = {
    "esgp": lambda motions, seed: Skill.learn(motions, seed=seed),
    "esgp-no-reservoir": partial(learn_with, Parameters(neurons=0)),
    # The takes alone give fewer prefixes, so more are cut from each.
    "esgp-no-variations": partial(learn_with, Parameters(variations=0, prefixes=64)),
}

"""Our skill, whole and with parts taken out."""

from collections.abc import Callable
from functools import partial

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.parts import Parts
from esgp_ros.imitation.preparation import prepared
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.skill import Skill
from esgp_ros.imitation.training import train


def _ablated(parts: Parts, motions: list[Array], seed: int) -> Skill:
    settings = SkillSettings(seed=seed)
    return Skill(train(prepared(motions, settings.rate), settings, parts))


OUR_METHODS: dict[str, Callable[[list[Array], int], Skill]] = {
    "esgp": lambda motions, seed: Skill.learn(motions, seed=seed),
    "esgp-prior-only": partial(_ablated, Parts(own=False, shared=False)),
    "esgp-no-latent": partial(_ablated, Parts(own=False)),
    "esgp-no-shared": partial(_ablated, Parts(shared=False)),
    "esgp-no-reservoir": partial(_ablated, Parts(reservoir=False)),
}

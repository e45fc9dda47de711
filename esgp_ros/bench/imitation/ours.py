"""Our skill, whole and with one part taken out."""

from collections.abc import Callable

from esgp_ros.arrays import Array
from esgp_ros.imitation.skill import Skill

OUR_METHODS: dict[str, Callable[[list[Array], int], Skill]] = {
    "esgp": lambda motions, seed: Skill.learn(motions, seed=seed),
}

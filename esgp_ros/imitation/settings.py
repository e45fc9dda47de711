"""What a user can choose about learning a skill."""

from dataclasses import dataclass

from esgp_ros.errors import EsgpError
from esgp_ros.settings import Settings, setting


@dataclass(frozen=True)
class SkillSettings(Settings):
    rate: float = setting(20.0, "samples a second in the skill and its forecasts", above=0.0)
    seed: int = setting(0, "seed of the reservoir and of the sampled motions", minimum=0)
    rhythmic: bool = setting(False, "the motion repeats, as in wiping or walking, and has no end")
    latent_input: bool = setting(False, "learn an extra input that tells regimes apart")
    observed: tuple[str, ...] = setting((), "a partner's markers or channels; the rest respond")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rhythmic and self.latent_input:
            raise EsgpError("latent_input is for motions that end; a rhythmic skill cannot use it")
        if self.rhythmic and self.observed:
            raise EsgpError("observed is for motions that end; a rhythmic skill cannot use it")

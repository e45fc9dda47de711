"""Which parts of the model are in use. Only the ablation turns any off."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parts:
    """
    Attributes:
        own: each motion has a latent input, and so its own pace, offset and likeness to each
            demonstration.
        shared: the GP that all motions share corrects the prior.
        reservoir: that GP sees the reservoir's state, and not the position alone.
    """

    own: bool = True
    shared: bool = True
    reservoir: bool = True

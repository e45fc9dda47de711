"""Every setting of the point-to-point model. `esgp bench settings` checks the main ones.

Lengths are in sizes: a size is the root mean square distance of the takes from their centre. Times
are in durations of a typical take. A model keeps the values that it was learned with.
"""

from dataclasses import dataclass

from esgp_ros.settings import Settings, setting


@dataclass(frozen=True)
class Parameters(Settings):
    # Alignment
    rest_radius: float = setting(0.03, "sizes within which a hand is at rest")
    lead: float = setting(0.2, "durations of rest that are kept before and after a take")
    arc_share: float = setting(0.5, "share of progress that is distance; the rest is time")
    warp_stiffness: float = setting(0.03, "sizes of mismatch that doubling the pace must save")
    route_gap: float = setting(1.6, "ratio of the gaps between routes to those within one")
    widest_mix: float = setting(0.5, "sizes by which takes may part and still be mixed in a plan")
    stop_speed: float = setting(0.15, "share of the usual top speed below which the arm stops")
    agreement: float = setting(0.08, "sizes within which the takes stop at the same place")
    # Variations
    variations: int = setting(1200, "motions drawn from the takes; 0 trains on the takes alone")
    prefixes: int = setting(8, "training prefixes cut from each variation")
    own_deviation: float = setting(0.8, "share of one take's deviation from its route's mean")
    mixed_deviation: float = setting(0.35, "share of a Gaussian mix of all the takes' deviations")
    shape_doubt: float = setting(2.0, "takes at which half of their shapes' correlations count")
    pace_doubt: float = setting(6.0, "takes at which half of a pace's link to the shape counts")
    shape_noise: float = setting(0.6, "smooth noise on the path, in spreads of the takes")
    shape_length: float = setting(0.8, "progress over which that noise is correlated")
    least_spread: float = setting(0.1, "sizes added to the spread, over the number of takes")
    pace_noise: float = setting(0.08, "smooth noise on the log pace")
    pace_length: float = setting(0.3, "progress over which that noise is correlated")
    onset_noise: float = setting(0.03, "durations by which a motion starts sooner or later")
    tempo_noise: float = setting(0.4, "noise on the log duration, in spreads of the takes'")
    odd_share: float = setting(0.15, "share of the variations at a tempo quite unlike the takes'")
    sensor_noise: float = setting(0.0015, "sizes of white noise on even the cleanest sensor")
    link_noise: float = setting(
        0.0, "smooth noise on a partner that the response follows, in spreads"
    )
    pause_share: float = setting(0.06, "share of the variations that pause somewhere")
    # Reservoir
    neurons: int = setting(48, "size of the reservoir; 0 leaves it out")
    spectral_radius: float = setting(0.5, "of the recurrent weights")
    position_gain: float = setting(0.85, "input weight of a position of one size")
    velocity_gain: float = setting(1.2, "input weight of the takes' usual speed")
    shortest_memory: float = setting(0.008, "durations that the fastest neuron remembers")
    longest_memory: float = setting(1.0, "durations that the slowest neuron remembers")
    holds: int = setting(0, "units an axis that follow the position for a time, and then hold it")
    latest_hold: float = setting(0.6, "durations after the onset at which the last of them holds")
    # Gaussian process
    stages: int = setting(0, "stages of progress that each add a linear kernel of their own")
    inducing: int = setting(128, "inducing points")
    state_length: float = setting(1.2, "length scale of the reservoir's state, per neuron")
    position_length: float = setting(2.2, "length scale of the position, in sizes")
    hold_length: float = setting(5.5, "length scale of a held position, in sizes")
    velocity_length: float = setting(5.0, "length scale of the velocity, in usual speeds")
    linear_variance: float = setting(1.0, "variance of the linear kernel, beside the Matérn's 1")
    noise_variance: float = setting(1.2, "of a typical target, times the number of takes")
    robustness: float = setting(1.2, "power of its residual by which a target counts for less")
    # Objects
    reach: float = setting(0.3, "metres from a stop of the tool to an object that it works on")
    touch: float = setting(0.08, "metres from a passing tool to an object that it touches")
    precision: float = setting(0.003, "metres within which no take is more exact than another")
    stretches: float = setting(8.0, "parts of a take whose errors count as independent")
    prior_weight: float = setting(1.0, "weight of nearness and the gripper, in axes of one take")
    share_doubt: float = setting(0.05, "share by which that prior is out, where it is right")
    share_drift: float = setting(2.0, "share by which its error drifts over a whole take")
    # Uncertainty
    neighbours: int = setting(64, "training prefixes whose residuals give the covariance")
    isotropy: float = setting(0.1, "share of the mean variance that is added to every axis")
    novelty: float = setting(2.0, "times the variations' GP variance that is unfamiliar")
    lenience: float = setting(0.25, "the GP's spread below which no motion is unfamiliar")
    slow_share: float = setting(0.9, "share of like motions that are over when a forecast ends")
    finished_from: float = setting(0.88, "progress from which a motion counts as done")
    calibrate: bool = setting(True, "forecast left-out takes, and match the uncertainty to them")


RESPONDING = Parameters(
    arc_share=0.15,
    variations=1000,
    shape_doubt=0.5,
    shape_noise=0.1,
    shape_length=2.0,
    link_noise=0.2,
    pace_noise=0.1,
    tempo_noise=0.25,
    pause_share=0.25,
    position_gain=0.5,
    velocity_gain=1.8,
    neurons=32,
    holds=4,
    inducing=80,
    position_length=1.0,
    stages=5,
    noise_variance=0.6,
    lenience=0.4,
)
"""For a response, which is not seen and so must be told from all that the partner has done."""

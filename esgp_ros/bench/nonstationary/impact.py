"""Simulated reaches that hit a table at speed.

A hand is drawn by a spring and a damper along a minimum-jerk reach to an aim below the table's
top, z = 0. The impact takes all its downward speed, and Coulomb friction acts while it presses.
"""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import Split, at_rate
from esgp_ros.model.curves import minimum_jerk

# The coefficient of friction: the hand slides on to its goal, or sticks where it lands.
FRICTION = {"slide": 0.1, "stick": 3.0}
_TAUGHT, _TESTED = 10, 20
# In metres.
_START, _AIM = np.array([0.0, 0.0, 0.25]), np.array([0.45, 0.1, -0.15])
_START_SPREAD, _AIM_SPREAD, _TREMOR = 0.04, 0.005, 0.0005
_SECONDS, _TEMPO_SPREAD = 2.0, 0.15
_STIFFNESS, _DAMPING = 400.0, 40.0  # for a unit mass
_STEP = 0.002


def reaches(surface: str) -> Split:
    """Onto one of the surfaces in `FRICTION`. They are the same every time."""
    rng = np.random.default_rng(list(surface.encode()))
    motions = [_reach(FRICTION[surface], rng) for _ in range(_TAUGHT + _TESTED)]
    return Split(surface, motions[:_TAUGHT], motions[_TAUGHT:])


def _reach(friction: float, rng: np.random.Generator) -> Array:
    start, aim = rng.normal(_START, _START_SPREAD), rng.normal(_AIM, _AIM_SPREAD)
    seconds = _SECONDS * rng.lognormal(0, _TEMPO_SPREAD)
    times = np.arange(0, seconds, _STEP)
    phase = times[:, None] / seconds
    intended = start + minimum_jerk(phase, aim - start)
    position, velocity, path = start, np.zeros(3), []
    for wanted in intended:
        path.append(position)
        velocity = velocity + _STEP * (_STIFFNESS * (wanted - position) - _DAMPING * velocity)
        velocity = _on_the_table(position[2], velocity, friction)
        position = position + _STEP * velocity
    points = at_rate(times, np.array(path))
    return np.asarray(points + rng.normal(0, _TREMOR, points.shape))


def _on_the_table(height: float, velocity: Array, friction: float) -> Array:
    """The velocity after the impulse, if any, that keeps the hand from passing through."""
    impulse = -velocity[2] - height / _STEP
    if impulse <= 0:
        return velocity
    kept = max(0.0, 1 - friction * impulse / (float(np.linalg.norm(velocity[:2])) + 1e-12))
    return np.append(kept * velocity[:2], velocity[2] + impulse)

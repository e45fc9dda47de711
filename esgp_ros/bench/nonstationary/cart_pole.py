"""A simulated cart-pole under a swing-up controller, and the four data sets drawn from it.

The paper gives neither its data nor its controller, so this follows its description: a region
where the pole can be balanced, larger forces outside it, and a random element in the force.
A state is (angle from upright, cart position, angular velocity, cart velocity), in SI units.
"""

import numpy as np
from scipy.linalg import solve_continuous_are

from esgp_ros.arrays import Array

GRAVITY = 9.81
CART_MASS = 1.0
TIP_MASS = 0.2
LENGTH = 0.6

MAX_FORCE = 10.0
FORCE_NOISE = 1.0
CONTROL_PERIOD = 0.02
LOSS_PERIOD = 1.0

# The data's states are uniform within plus and minus these: the upper half of the swing.
STATE_LIMITS = np.array([np.pi / 2, 1.0, 2.0, 1.0])
TASKS = ("force-2d", "loss-2d", "force-4d", "loss-4d")


def data_set(task: str, n_points: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Inputs (n, 2 or 4) and targets (n,) of one of `TASKS`. In 2-D the velocities are zero."""
    n_dims = 2 if task.endswith("2d") else 4
    states = rng.uniform(-STATE_LIMITS, STATE_LIMITS, (n_points, 4))
    states[:, n_dims:] = 0.0
    measure = control if task.startswith("force") else accumulated_loss
    return states[:, :n_dims], measure(states, rng)


def accumulated_loss(states: Array, rng: np.random.Generator) -> Array:
    """The squared distance of the tip from its upright, centred place, integrated over 1 s."""
    loss = np.zeros(len(states))
    for _ in range(round(LOSS_PERIOD / CONTROL_PERIOD)):
        states = step(states, control(states, rng))
        angle, position = states[:, 0], states[:, 1]
        across, down = position + LENGTH * np.sin(angle), LENGTH * (1 - np.cos(angle))
        loss += CONTROL_PERIOD * (across**2 + down**2)
    return loss


def control(states: Array, rng: np.random.Generator) -> Array:
    """The force on the cart (n,): balance where that is possible, swing up elsewhere."""
    force = np.where(can_balance(states), _balancing_force(states), _swinging_force(states))
    return force + FORCE_NOISE * rng.standard_normal(len(states))


def can_balance(states: Array) -> Array:
    """The balancing region: the pole is near the top, and the motor can give what LQR asks."""
    return np.asarray((np.cos(states[:, 0]) > 0.5) & (np.abs(_balancing_force(states)) < MAX_FORCE))


def step(states: Array, force: Array) -> Array:
    """One control period later, by a Runge-Kutta step."""
    first = derivative(states, force)
    second = derivative(states + CONTROL_PERIOD / 2 * first, force)
    third = derivative(states + CONTROL_PERIOD / 2 * second, force)
    fourth = derivative(states + CONTROL_PERIOD * third, force)
    return np.asarray(states + CONTROL_PERIOD / 6 * (first + 2 * second + 2 * third + fourth))


def derivative(states: Array, force: Array) -> Array:
    """A point mass on a massless rod, with no friction."""
    angle, _, spin, velocity = states.T
    sin, cos = np.sin(angle), np.cos(angle)
    reaction = TIP_MASS * sin * (LENGTH * spin**2 - GRAVITY * cos)
    acceleration = (force + reaction) / (CART_MASS + TIP_MASS * sin**2)
    return np.column_stack(
        [spin, velocity, (GRAVITY * sin - acceleration * cos) / LENGTH, acceleration]
    )


def _lqr_gain() -> Array:
    """The optimal linear feedback about the upright, with unit costs on state and force."""
    dynamics = np.eye(4, k=2)
    dynamics[2, 0] = GRAVITY * (CART_MASS + TIP_MASS) / (CART_MASS * LENGTH)
    dynamics[3, 0] = -GRAVITY * TIP_MASS / CART_MASS
    drive = np.array([[0.0], [0.0], [-1 / (CART_MASS * LENGTH)], [1 / CART_MASS]])
    cost_to_go = solve_continuous_are(dynamics, drive, np.eye(4), np.eye(1))
    return np.asarray(drive[:, 0] @ cost_to_go)


_GAIN = _lqr_gain()


def _balancing_force(states: Array) -> Array:
    wrapped = states.copy()
    wrapped[:, 0] = (states[:, 0] + np.pi) % (2 * np.pi) - np.pi
    return -wrapped @ _GAIN


def _swinging_force(states: Array) -> Array:
    """Pump the pole's energy towards that of the upright, and draw the cart to the centre."""
    angle, position, spin, velocity = states.T
    # The spin of 0.2 s from now, so that a pole at rest is pushed too.
    coming_spin = spin + 0.2 * GRAVITY / LENGTH * np.sin(angle)
    surplus = LENGTH * spin**2 / (2 * GRAVITY) + np.cos(angle) - 1
    demand = 20 * surplus * coming_spin * np.cos(angle) - 4 * position - 2 * velocity
    return np.asarray(MAX_FORCE * np.tanh(demand / MAX_FORCE))

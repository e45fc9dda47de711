import numpy as np
import pytest

from esgp_ros.bench.nonstationary import cart_pole
from esgp_ros.bench.nonstationary.cart_pole import CART_MASS, GRAVITY, LENGTH, TIP_MASS


def energy(states):
    angle, _, spin, velocity = states.T
    across, up = velocity + LENGTH * spin * np.cos(angle), -LENGTH * spin * np.sin(angle)
    kinetic = (CART_MASS * velocity**2 + TIP_MASS * (across**2 + up**2)) / 2
    return kinetic + TIP_MASS * GRAVITY * LENGTH * np.cos(angle)


def test_the_energy_gained_is_the_work_done_on_the_cart():
    rng = np.random.default_rng(0)
    start, force = rng.uniform(-1, 1, (20, 4)), rng.uniform(-3, 3, 20)
    states = start
    for _ in range(50):
        states = cart_pole.step(states, force)
    work = force * (states[:, 1] - start[:, 1])
    np.testing.assert_allclose(energy(states) - energy(start), work, atol=1e-3)


def test_the_controller_swings_a_hanging_pole_up_and_keeps_it_there():
    rng = np.random.default_rng(0)
    states = np.tile([np.pi, 0.0, 0.0, 0.0], (20, 1))
    for _ in range(750):
        states = cart_pole.step(states, cart_pole.control(states, rng))
    assert np.cos(states[:, 0]).min() > 0.99
    assert np.abs(states[:, 1]).max() < 0.3


def test_the_loss_jumps_at_the_border_of_the_balancing_region():
    states = np.zeros((2, 4))
    states[:, 0] = [0.30, 0.305]
    assert cart_pole.can_balance(states).tolist() == [True, False]
    inside, outside = cart_pole.accumulated_loss(states, np.random.default_rng(0))
    assert outside - inside > 0.2


@pytest.mark.parametrize(("task", "n_dims"), list(zip(cart_pole.TASKS, [2, 2, 4, 4], strict=True)))
def test_a_data_set_has_the_papers_inputs(task, n_dims):
    inputs, targets = cart_pole.data_set(task, 30, np.random.default_rng(0))
    assert (inputs.shape, targets.shape) == ((30, n_dims), (30,))

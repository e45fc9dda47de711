import numpy as np
import pytest
from support.needs import need_modules

from esgp_ros.core.reservoir import Reservoir, ReservoirSettings

SETTINGS = ReservoirSettings(neurons=30, retention=0.7, bias_scaling=0.3, feedback_scaling=0.5)
INPUTS = np.random.default_rng(0).normal(size=(40, 2))


def test_states_match_reservoirpy():
    need_modules("reservoirpy")
    from reservoirpy import nodes

    ours = Reservoir.random(SETTINGS, 2, 1, seed=1)
    feedback = np.sin(np.arange(40.0))[:, None]
    # Under teacher forcing, feedback is one more input.
    joined = np.hstack([ours.input_weights, ours.feedback_weights])
    theirs = nodes.Reservoir(W=ours.weights, Win=joined, bias=ours.bias, lr=1 - ours.retention)
    expected = theirs.run(np.hstack([INPUTS, feedback]))
    np.testing.assert_allclose(ours.run(INPUTS, feedback), expected, atol=1e-12)


@pytest.mark.parametrize("neurons", [1, 2, 5])
def test_a_tiny_sparse_reservoir_has_its_spectral_radius_for_any_seed(neurons):
    settings = ReservoirSettings(neurons=neurons, connectivity=0.1, spectral_radius=0.998)
    for seed in range(300):
        weights = Reservoir.random(settings, 1, seed=seed).weights
        assert np.abs(np.linalg.eigvals(weights)).max() == pytest.approx(0.998)


def test_connectivity_is_the_share_of_links():
    weights = Reservoir.random(ReservoirSettings(neurons=100, connectivity=0.2), 1, seed=0).weights
    assert np.mean(weights != 0) == pytest.approx(0.2, abs=0.02)


def test_a_batched_run_equals_a_plain_one():
    reservoir = Reservoir.random(SETTINGS, 2, seed=1)
    states = reservoir.run(INPUTS)
    np.testing.assert_allclose(reservoir.run(np.stack([INPUTS[::-1], INPUTS], 1))[:, 1], states)


def test_the_recurrent_weights_depend_on_the_seed_and_not_on_the_inputs():
    first, wider, other = (
        Reservoir.random(SETTINGS, n_inputs, seed=seed).weights
        for n_inputs, seed in [(1, 0), (3, 0), (1, 1)]
    )
    assert np.array_equal(first, wider)
    assert not np.array_equal(first, other)

"""`LatentInputGP` and `MixtureGP`, as their users call them."""

from dataclasses import replace

import numpy as np
import pytest

from esgp_ros import ESGP, EsgpError
from esgp_ros.core import LatentInputGP, MixtureGP
from esgp_ros.core.latent.augmented import MAX_POINTS
from esgp_ros.core.latent.continuous import learn_latent_map
from esgp_ros.core.regression import GaussianProcess

BOTH = pytest.mark.parametrize("kind", [LatentInputGP, MixtureGP])
QUICK = pytest.mark.parametrize(
    "model",
    [LatentInputGP(restarts=2, iterations=20), MixtureGP(warm_up=4, moves=4)],
    ids=["latent", "mixture"],
)


def side(points):
    return points[:, 0] + 0.5 * points[:, 1] > 0.1


def data(n_points, jump, seed=0):
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(-1, 1, (n_points, 2))
    smooth = np.sin(2 * inputs[:, 0]) * np.cos(inputs[:, 1])
    return inputs, smooth + jump * side(inputs) + rng.normal(0, 0.05, n_points)


def error_ratio_and_coverage(model, n_points, jump):
    train, (inputs, targets) = data(n_points, jump), data(3000, jump, seed=1)
    ours = model.fit(*train).predict(inputs)
    stationary = GaussianProcess(per_input=True).fit(*train).predict(inputs)
    errors = (ours.mean - targets) ** 2
    ratio = errors.mean() / np.mean((stationary.mean - targets) ** 2)
    return ratio, np.mean(errors < 1.96**2 * ours.variance)


@BOTH
def test_at_a_jump_it_halves_the_stationary_error_and_knows_its_own(kind):
    ratio, coverage = error_ratio_and_coverage(kind(), 150, jump=2.0)
    assert ratio < 0.5
    assert coverage > 0.9  # Above 0.95 near a border, where one Gaussian spans both sides.


@BOTH
def test_on_stationary_data_it_loses_under_five_percent(kind):
    ratio, coverage = error_ratio_and_coverage(kind(), 100, jump=0.0)
    assert ratio < 1.05
    assert 0.9 < coverage < 0.99


@QUICK
def test_points_beyond_the_evidence_limit_are_still_used(model):
    inputs, targets = data(240, jump=2.0)
    errors = replace(model, evidence_points=80).fit(inputs, targets).predict(inputs).mean - targets
    assert np.quantile(np.abs(errors), 0.85) < 0.12


@pytest.mark.parametrize("steepness", [5, 12])
def test_a_steep_ramp_is_learned_almost_down_to_the_noise(steepness):
    rng = np.random.default_rng(0)
    inputs = rng.uniform(-1, 1, (1120, 2))
    ramp = np.tanh(steepness * (inputs @ [1, 0.4])) + np.sin(2 * inputs[:, 1])
    targets = ramp + rng.normal(0, 0.03, len(ramp))
    prediction = LatentInputGP().fit(inputs[:120], targets[:120]).predict(inputs[120:])
    assert np.mean((prediction.mean - targets[120:]) ** 2) < 2 * 0.03**2


def test_the_map_tells_the_regimes_apart_and_is_none_where_there_is_one():
    inputs, targets = data(100, jump=2.0)
    latent = learn_latent_map(inputs, targets[:, None])(inputs)
    assert abs(np.corrcoef(latent, side(inputs))[0, 1]) > 0.95
    assert learn_latent_map(inputs, data(100, jump=0.0)[1][:, None]) is None
    assert learn_latent_map(inputs[:3], targets[:3, None]) is None


def test_the_mixture_reports_how_its_chains_went():
    report = MixtureGP(chains=3, warm_up=30, moves=80).fit(*data(30, jump=0.0)).diagnostics
    assert 0.6 < report.hmc_acceptance < 0.95
    assert 0 < report.flip_rate < 0.6
    assert 0.95 < report.r_hat < 1.3


@QUICK
def test_a_fit_repeats_and_follows_a_change_of_units(model):
    inputs, targets = data(50, jump=2.0)
    plain = model.fit(inputs, targets).predict(inputs)
    # Powers of two scale without rounding, which a search or a chain would amplify.
    scaled = model.fit(1024 * inputs, targets / 64).predict(1024 * inputs)
    np.testing.assert_allclose(64 * scaled.mean, plain.mean)
    np.testing.assert_allclose(64**2 * scaled.variance, plain.variance)


@QUICK
@pytest.mark.parametrize(
    ("inputs", "targets"),
    [
        (np.arange(5), [0, 0, 0, 1, 1]),
        (np.arange(12.0), np.full(12, 3.0)),
        (np.ones((12, 2)), np.arange(12.0)),
        (np.repeat(np.arange(6.0), 3), np.repeat(np.arange(6.0) > 2, 3) * 1.0),
        (np.arange(20.0) + 1e6, np.column_stack([np.arange(20) > 9, np.zeros(20)])),
    ],
    ids=["fewest", "constant-y", "constant-X", "repeated", "two-outputs"],
)
def test_degenerate_data_gives_a_finite_prediction_of_the_targets_shape(model, inputs, targets):
    fitted = model.fit(inputs, targets)
    for points in (inputs, inputs + 1e4):
        prediction = fitted.predict(points)
        assert prediction.mean.shape == prediction.variance.shape == np.shape(targets)
        assert np.isfinite(prediction.mean).all()
        assert (prediction.variance > 0).all()
    assert fitted.predict(inputs[:0]).mean.shape == np.shape(targets[:0])


@QUICK
def test_bad_input_is_refused_with_its_cause(model):
    inputs, targets = data(10, jump=2.0)
    with pytest.raises(EsgpError, match="10 points but y has 9"):
        model.fit(inputs, targets[1:])
    with pytest.raises(EsgpError, match=r"finite|NaN"):
        model.fit(inputs, np.append(targets[1:], np.nan))
    for n_points in (4, MAX_POINTS + 1):
        with pytest.raises(EsgpError, match=f"5 to {MAX_POINTS} points"):
            model.fit(*data(n_points, jump=0.0))
    with pytest.raises(EsgpError, match="shape"):
        model.fit(inputs, targets).predict(np.zeros((3, 5)))


@QUICK
def test_as_the_readout_of_an_esgp_it_continues_a_sawtooth(model):
    sawtooth = (0.137 * np.arange(130)) % 1

    def error(readout):
        fitted = ESGP(neurons=3, washout=5, readout=readout).fit(sawtooth[:100])
        return np.abs(fitted.generate(sawtooth[:100], steps=20).mean - sawtooth[100:120]).mean()

    assert error(model) < 0.02

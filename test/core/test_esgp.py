from dataclasses import replace

import numpy as np
import pytest

from esgp_ros import ESGP, EsgpError
from esgp_ros.core.gp import Prediction
from esgp_ros.core.regression import GaussianProcess

SMALL = ESGP(neurons=20, connectivity=0.3, input_scaling=0.5, washout=10)
STEPS = np.arange(260)
# One point does not tell where this goes next, so the reservoir's memory is needed.
WAVE = np.sin(0.3 * STEPS) + 0.5 * np.sin(0.71 * STEPS)
LOOP = np.column_stack([np.sin(0.4 * STEPS), np.cos(0.2 * STEPS)])


@pytest.fixture(scope="module")
def loop_model():
    return SMALL.fit(LOOP[:150])


@pytest.mark.parametrize("increments", [False, True])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "matern52"])
def test_it_continues_a_sum_of_sines(kernel, increments):
    settings = replace(
        SMALL, input_scaling=0.1, increments=increments, readout=GaussianProcess(kernel)
    )
    generated = settings.fit(WAVE[:200]).generate(WAVE[200:230], 30)
    assert generated.mean.shape == generated.variance.shape == (30,)
    np.testing.assert_allclose(generated.mean, WAVE[230:], atol=0.1)


def test_it_maps_inputs_to_targets_that_need_memory():
    inputs = np.random.default_rng(0).uniform(-1, 1, 400)
    targets = np.column_stack([np.roll(inputs, 2), inputs * np.roll(inputs, 1)])
    model = replace(SMALL, spectral_radius=0.5, input_scaling=0.3).fit(inputs[:300], targets[:300])
    assert np.std(model.predict(inputs[290:]).mean[10:] - targets[300:]) < 0.1


def test_feedback_sustains_an_oscillation_with_no_input():
    silence, wave = np.zeros(200), np.sin(0.3 * STEPS[:200])
    model = replace(SMALL, feedback_scaling=0.3, washout=30).fit(silence, wave)
    prediction = model.predict(silence[:100], known=wave[50:90])
    np.testing.assert_allclose(prediction.mean[40:], wave[90:150], atol=0.05)
    without = replace(SMALL, washout=30).fit(silence, wave).predict(silence[:100])
    assert np.ptp(without.mean) < 1e-9


@pytest.mark.parametrize("changes", [{}, {"feedback_scaling": 0.2, "increments": True}])
def test_generating_is_predicting_from_its_own_output(changes):
    model = replace(SMALL, **changes).fit(LOOP[:150])
    generated = model.generate(LOOP[:15], 10)
    path = np.vstack([LOOP[:15], generated.mean[:-1]])
    replayed = model.predict(path, known=LOOP[1:15])
    np.testing.assert_allclose(replayed.mean[14:], generated.mean, atol=1e-6)
    np.testing.assert_allclose(replayed.variance[14:], generated.variance, rtol=1e-3)


def test_no_state_leaks_between_sequences_or_calls():
    noisy = LOOP + 0.02 * np.random.default_rng(0).normal(size=LOOP.shape)
    pieces = [noisy[:20], noisy[40:77], noisy[100:150]]
    model = SMALL.fit(pieces)
    first = model.generate(LOOP[:12], 5).mean
    both = model.generate([LOOP[30:50], LOOP[:12]], 5)
    np.testing.assert_allclose(both.mean[1], first, atol=1e-9)
    np.testing.assert_array_equal(model.generate(LOOP[:12], 5).mean, first)
    np.testing.assert_allclose(
        SMALL.fit(pieces[::-1]).generate(LOOP[:12], 5).mean, first, atol=1e-4
    )


def test_units_and_origin_do_not_matter(loop_model):
    moved = SMALL.fit(1e3 * LOOP[:150] + 1e5).generate(1e3 * LOOP[:15] + 1e5, 20)
    np.testing.assert_allclose(
        (moved.mean - 1e5) / 1e3, loop_model.generate(LOOP[:15], 20).mean, atol=1e-3
    )


def test_the_variance_grows_away_from_the_data(loop_model):
    near, far = (loop_model.predict(LOOP[:30] + shift).variance[-1] for shift in (0, 10))
    assert np.all(far > 1e3 * near)


def test_samples_of_a_random_walk_spread_as_the_root_of_time():
    walk = np.random.default_rng(0).normal(size=300).cumsum()
    model = replace(SMALL, increments=True).fit(walk)
    samples = model.sample(walk[:150], 16, n_samples=400)
    np.testing.assert_allclose(samples.std(axis=0)[[0, 3, 15]], [1, 2, 4], rtol=0.25)
    np.testing.assert_array_equal(samples, model.sample(walk[:150], 16, n_samples=400))


@pytest.mark.parametrize("seed", range(6))
def test_five_sparse_neurons_fit(seed):
    model = ESGP(neurons=5, connectivity=0.1, spectral_radius=0.998, seed=seed).fit(LOOP[:80])
    assert np.std(model.predict(LOOP[:120]).mean[80:] - LOOP[81:121]) < 0.1


class Doubler:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return Prediction(2 * X[:, -1:], np.ones((len(X), 1)))


def test_any_regressor_can_be_the_readout():
    model = ESGP(neurons=2, standardize=False, readout=Doubler()).fit(WAVE)
    np.testing.assert_array_equal(model.generate([1.0], 3).mean, [2, 4, 8])
    with pytest.raises(EsgpError, match="ran away at step 332"):
        model.generate([1.0], 2000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: SMALL.fit([]), "inputs is empty"),
        (lambda model: SMALL.fit(LOOP[:11]), "washout of 10"),
        (lambda model: SMALL.fit([LOOP, WAVE[:, None]]), "sequence 1 of inputs must have shape"),
        (lambda model: SMALL.fit(LOOP, WAVE[:50]), "same lengths"),
        (lambda model: ESGP(increments=True).fit(LOOP, WAVE), "same channels"),
        (lambda model: ESGP(neurons=0), "neurons is 0"),
        (lambda model: SMALL.fit(LOOP[:30], WAVE[:30]).generate(LOOP, 1), "cannot feed itself"),
        (lambda model: model.generate(WAVE, 5), "prefix must have shape"),
        (lambda model: model.generate([[0, np.nan]], 5), "NaN"),
        (lambda model: model.generate(LOOP, 0), "steps is 0"),
        (lambda model: model.sample(LOOP, 1, n_samples=0), "n_samples is 0"),
        (lambda model: model.predict("text"), "numbers"),
    ],
)
def test_bad_input_is_named(loop_model, call, message):
    with pytest.raises(EsgpError, match=message):
        call(loop_model)

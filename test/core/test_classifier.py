import numpy as np
import pytest
from scipy import integrate, stats

from esgp_ros import ESGP, EsgpError
from esgp_ros.core.class_dynamics import ClassDynamics, _regressors
from esgp_ros.core.classifier import DivergenceClassifier, StateClassifier, divergence
from esgp_ros.core.gp import Prediction
from esgp_ros.core.regression import GaussianProcess

KINDS = [
    DivergenceClassifier(ESGP(neurons=5, readout=GaussianProcess(iterations=10))),
    StateClassifier(neurons=20),
]
TURNS = {"left": 0.4, "right": -0.4, "slowly left": 0.1}


def circles(count, seed):
    """The same circle for every class, from any start: only the order of the points differs."""
    rng = np.random.default_rng(seed)
    labels = list(TURNS) * count
    angles = [rng.uniform(0, 7) + TURNS[name] * np.arange(rng.integers(15, 25)) for name in labels]
    rings = [np.column_stack([np.cos(each), np.sin(each)]) for each in angles]
    return [rng.normal(ring, 0.02) for ring in rings], labels


@pytest.mark.parametrize("kind", KINDS)
def test_motions_are_told_apart_by_their_dynamics_in_any_unit(kind):
    (taught, labels), (new, right) = circles(12, 0), circles(3, 1)
    model = kind.fit(taught, labels)
    assert list(model.predict(new)) == right
    moved = kind.fit([1e3 * each + 1e4 for each in taught], labels)
    np.testing.assert_allclose(
        moved.scores([1e3 * new[0] + 1e4])[0], model.scores(new)[0], rtol=1e-3, atol=1e-3
    )


def test_duration_alone_can_tell_classes_apart():
    rng = np.random.default_rng(0)
    ramps = [rng.normal(np.linspace(0, 1, length), 0.05) for length in [10, 14] * 12]
    model = StateClassifier(neurons=1, dynamics_weight=0.0).fit(ramps[:16], [0, 1] * 8)
    assert list(model.predict(ramps[16:])) == [0, 1] * 4


@pytest.mark.parametrize("kind", KINDS)
def test_one_example_a_class_and_a_constant_channel_fit(kind):
    taught, labels = circles(1, 0)
    taught = [np.column_stack([each, np.ones(len(each))]) for each in taught]
    assert list(kind.fit(taught, labels).predict(taught)) == labels


def test_the_divergence_is_the_integral_that_defines_it():
    first, second = stats.norm(0.3, 0.5), stats.norm(-1.0, 2.0)
    wanted, _ = integrate.quad(lambda y: first.pdf(y) * (first.logpdf(y) - second.logpdf(y)), -5, 5)
    pair = [Prediction(each.mean(), each.var()) for each in (first, second)]
    assert divergence(*pair) == pytest.approx(wanted)


def test_a_classs_density_is_scipys_student_t():
    taught, labels = circles(3, 0)
    dynamics = ClassDynamics.learn(taught, np.array(labels)[:, None] == np.array(list(TURNS)))
    wanted = [
        stats.multivariate_t(shape=np.linalg.inv(whitener.T @ whitener), df=8)
        .logpdf(taught[0] - _regressors(taught[0]) @ weights)
        .mean()
        for weights, whitener in zip(dynamics.weights, dynamics.whiteners, strict=True)
    ]
    np.testing.assert_allclose(np.diff(dynamics.log_density(taught[0])), np.diff(wanted))


@pytest.mark.parametrize("kind", KINDS)
def test_bad_input_is_named(kind):
    taught, labels = circles(1, 0)
    model = kind.fit(taught, labels)
    for call, message in [
        (lambda: kind.fit(taught, labels[:2]), "3 sequences, but labels"),
        (lambda: kind.fit(taught, [1, 1, 1]), "at least two classes"),
        (lambda: kind.fit([], []), "empty"),
        (lambda: model.predict(taught[0]), "put a single one in a list"),
        (lambda: model.predict([taught[0][:1]]), "sequence 0 has 1 steps"),
        (lambda: model.predict([taught[0], np.ones((9, 3))]), "sequence 1 must have shape"),
        (lambda: model.predict([np.full((9, 2), np.nan)]), "NaN"),
    ]:
        with pytest.raises(EsgpError, match=message):
            call()

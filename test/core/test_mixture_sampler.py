"""The sampler against exact enumeration of every labelling of a tiny problem."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy import special, stats
from support.derivatives import assert_gradient

from esgp_ros.core.kernels import RBF
from esgp_ros.core.latent.assignments import gibbs_sweep
from esgp_ros.core.latent.augmented import MIN_NOISE
from esgp_ros.core.latent.mixture_chain import PRIOR_NOISE, PRIOR_SPREAD, Sampler

INPUTS = np.array([[-1.0], [-0.4], [0.1], [0.9]])
TARGETS = np.array([[-1.0], [-0.9], [1.1], [0.8]])
LABELLINGS = np.array(list(product([False, True], repeat=4)))
KERNEL, NOISE = RBF(1.0, np.array([1.2, 1.0])), 0.2


def log_likelihood(labels, amplitude, scale, label_scale, noise, inputs=INPUTS, targets=TARGETS):
    """Eq. 1 written out. The hyperparameters may be (n_draws, 1, 1), to give one value a draw."""
    squared = ((inputs - inputs.T) / scale) ** 2 + (labels[:, None] != labels) / label_scale**2
    matrix = amplitude**2 * np.exp(-squared / 2) + noise * np.eye(len(inputs))
    misfit = (np.linalg.inv(matrix) * (targets @ targets.T)).sum(axis=(-2, -1))
    return -(misfit + targets.shape[1] * np.linalg.slogdet(matrix)[1]) / 2


def frequencies(draws):
    return np.bincount(np.array(draws) @ [8, 4, 2, 1], minlength=16) / len(draws)


@pytest.mark.parametrize("odds", [np.zeros(4), np.array([1.0, -0.5, 0.0, 2.0])])
def test_sweeps_visit_each_labelling_as_often_as_its_posterior_says(odds):
    rng, draws = np.random.default_rng(0), [LABELLINGS[0]]
    for _ in range(4000):
        sweep = gibbs_sweep(KERNEL, NOISE, INPUTS, TARGETS, draws[-1], rng, lambda i, _: odds[i])
        draws.append(sweep.labels)
    exact = [log_likelihood(labels, 1.0, 1.2, 1.0, NOISE) + odds @ labels for labels in LABELLINGS]
    np.testing.assert_allclose(frequencies(draws), special.softmax(exact), atol=0.025)


def test_rank_one_updates_agree_with_a_fresh_inverse_at_every_step():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(40, 1)), 0.3 * rng.normal(size=(40, 2))
    start, expected = rng.random(40) < 0.5, np.zeros(40)

    def record(index, labels):
        zero, one = (
            log_likelihood(
                np.where(np.arange(40) == index, label, labels),
                1.0,
                1.2,
                1.0,
                NOISE,
                inputs,
                targets,
            )
            for label in (False, True)
        )
        expected[index] = special.expit(one - zero)
        return 0.0

    sweep = gibbs_sweep(KERNEL, NOISE, inputs, targets, start, rng, record)
    assert np.sum(sweep.labels != start) > 10
    np.testing.assert_allclose(sweep.shares, expected, atol=1e-9)


def test_whole_moves_keep_the_enumerated_posterior_of_labels_and_hyperparameters():
    """Many short chains start in the posterior. One long one would have a far larger error."""
    centre = np.array([0, 0, 0, np.log(PRIOR_NOISE)])
    unit = stats.qmc.Sobol(4, seed=0).random_base2(14)
    positions = centre + PRIOR_SPREAD * special.ndtri(unit)
    hyperparameters = (np.exp(positions) + np.array([0, 0, 0, MIN_NOISE])).T[..., None, None]
    joint = special.softmax([log_likelihood(labels, *hyperparameters) for labels in LABELLINGS])

    rng, sampler, ends = np.random.default_rng(0), Sampler(KERNEL, INPUTS, TARGETS), []
    rows, columns = np.unravel_index(rng.choice(joint.size, 500, p=joint.ravel()), joint.shape)
    for labels, position in zip(LABELLINGS[rows], positions[columns], strict=True):
        for _ in range(4):
            position, labels, *_ = sampler.move(position, labels, 0.5 * np.eye(4), rng)
        ends.append((position, labels))
    moved, relabelled = map(np.array, zip(*ends, strict=True))

    assert np.abs(moved - positions[columns]).mean() > 1
    assert np.mean(relabelled != LABELLINGS[rows]) > 0.1
    np.testing.assert_allclose(frequencies(relabelled), joint.sum(axis=1), atol=0.06)
    mean = joint.sum(axis=0) @ positions
    spread = np.sqrt(joint.sum(axis=0) @ (positions - mean) ** 2)
    np.testing.assert_allclose(moved.mean(axis=0), mean, atol=0.3)
    np.testing.assert_allclose(moved.std(axis=0), spread, rtol=0.15)


def test_the_hyperparameters_gradient_matches_finite_differences():
    density = partial(Sampler(KERNEL, INPUTS, TARGETS).log_density, LABELLINGS[3])
    position = np.array([0.2, -0.3, 0.5, -2.0])
    assert_gradient(lambda each: density(each)[0], position, density(position)[1])

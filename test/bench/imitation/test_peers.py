"""A peer that is wired up wrongly would flatter us, so each must do what its method can."""

from functools import partial

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import multivariate_normal
from support.needs import need_modules

need_modules("gmr", "movement_primitives", "pooch", "reservoirpy", "sklearn")

from esgp_ros.bench.imitation.methods import PEERS  # noqa: E402
from esgp_ros.bench.imitation.peers import dmp, promp, templates, tuning  # noqa: E402
from esgp_ros.evaluation.metrics import end_error, orientation_error, rmse  # noqa: E402


def arc(height, steps=40):
    progress = (1 - np.cos(np.linspace(0, np.pi, steps))) / 2
    return np.column_stack([progress, height * np.sin(np.pi * progress)])


ARCS = [arc(height) for height in (0.26, 0.29, 0.32, 0.35)]
SEEN, REST = np.split(arc(0.3), [15])


@pytest.mark.parametrize("name", PEERS)
def test_each_peer_finishes_an_easy_motion(name):
    mean, covariance, _ = PEERS[name].learn(ARCS, 0)(SEEN)
    assert rmse(mean, REST) < 0.1 * rmse(SEEN[-1:], REST)
    if covariance is not None:
        assert covariance.shape == (len(mean), 2, 2)
        assert (np.linalg.eigvalsh(covariance) > 0).all()


@pytest.mark.parametrize(
    "learn", [partial(dmp.PositionDMP, True, 25.0, 1e6), partial(promp.promp, seed=0)]
)
def test_primitives_go_to_a_given_goal(learn):
    goal = np.array([1.05, 0.05])
    assert end_error(learn(ARCS)(SEEN, goal).mean, goal[None]) < 0.005


def test_a_dmp_takes_up_its_own_demonstration_neither_early_nor_late():
    mean = dmp.PositionDMP(True, 25.0, 1e6, [arc(0.3)])(SEEN).mean
    assert rmse(mean, REST) < rmse(REST[1:], REST) / 4


def test_the_cartesian_dmp_takes_and_gives_quaternions_with_w_last():
    path = arc(0.3)
    turns = Rotation.from_rotvec(path[:, :1] * [0.3, -0.8, 0.5]) * Rotation.from_euler("x", 1)
    poses = np.hstack([path, path[:, :1], turns.as_quat()])
    mean = dmp.PoseDMP(False, 25.0, 1e6, [poses, poses])(poses[:15]).mean
    assert orientation_error(mean[:, 3:], poses[15:, 3:]) < 0.01
    assert rmse(mean[:, :3], poses[15:, :3]) < 0.01


def test_promp_weights_and_conditioning_are_the_librarys():
    model, noise = promp.ConditionedProMP(0.1, 0.1, ARCS), 0.05
    times, centred = templates.phases(40), np.mean(ARCS, axis=0) - np.vstack(ARCS).mean(axis=0)
    library = model.primitive
    weights = library.weights(times.copy(), centred, lmbda=1e-6)
    np.testing.assert_allclose(library.weight_mean, weights, atol=1e-3)

    points = centred[:6] + 0.03
    means, covariances, _ = promp.condition(library, promp.basis(times[None, :6]), points, noise)
    for time, point in zip(times, points, strict=False):
        library = library.condition_position(point, noise**2 * np.eye(2), t=time)
    np.testing.assert_allclose(means[0], library.weight_mean, atol=1e-5)
    np.testing.assert_allclose(covariances[0], library.weight_cov, atol=1e-6)


def test_promp_weighs_durations_by_the_density_of_the_prefix():
    primitive, noise = promp.ConditionedProMP(0.1, 0.1, ARCS).primitive, 0.05
    bases = promp.basis(np.arange(15) / np.array([[30], [45]]))
    densities = [
        multivariate_normal(
            design @ primitive.weight_mean,
            design @ primitive.weight_cov @ design.T + noise**2 * np.eye(30),
        ).logpdf(SEEN.T.ravel())
        for design in np.kron(np.eye(2), bases)
    ]
    evidence = promp.condition(primitive, bases, SEEN, noise)[2]
    np.testing.assert_allclose(np.diff(evidence), np.diff(densities))


def test_tuning_is_not_fooled_by_a_candidate_that_memorises():
    def memorise(motions):
        def recall(prefix):
            known = [path for path in motions if np.array_equal(path[: len(prefix)], prefix)]
            return tuning.PeerForecast(known[0][len(prefix) :] + 1e-9 if known else prefix[-1:])

        return recall

    generalise = partial(templates.mean_demonstration, seed=0)
    assert rmse(tuning.tuned([memorise, generalise], ARCS)(SEEN).mean, REST) < 0.05

import numpy as np
from scipy import optimize
from scipy.spatial.transform import Rotation

from esgp_ros import Space
from esgp_ros.model.objects import shares
from esgp_ros.model.objects.frames import Frames
from esgp_ros.model.parameters import Parameters


def test_the_weights_are_those_of_a_general_solver():
    rng = np.random.default_rng(0)
    root, pull = rng.normal(size=(20, 12)), 3 * rng.normal(size=12)
    hessian = root.T @ root
    expected = optimize.minimize(
        lambda w: w @ hessian @ w / 2 - pull @ w,
        np.full(12, 1 / 3),
        bounds=[(0, 1)] * 12,
        constraints={"type": "eq", "fun": lambda w: w.reshape(4, 3).sum(axis=1) - 1},
        tol=1e-12,
    )
    np.testing.assert_allclose(shares._on_simplex(hessian, pull, 3).ravel(), expected.x, atol=2e-3)


def test_takes_that_contradict_the_prior_overrule_it():
    rng, arc = np.random.default_rng(0), np.linspace(0, 0.8, 100)
    truth = np.column_stack([np.sin(arc * np.pi / 0.8) ** 2 * 0.7, (arc / 0.8) ** 4 * 0.9])
    frames = rng.normal(0, 0.1, (4, 1, 2, 3)).repeat(100, axis=1)
    moved = np.einsum("sf,ksfd->ksd", truth, frames) + rng.normal(0, 0.001, (4, 100, 3))
    found = shares.fit(moved, frames, np.zeros((100, 2)), arc, Parameters())
    np.testing.assert_allclose(found.values, truth, atol=0.03)


def test_a_whole_share_is_the_rigid_move_of_the_object():
    rng, turns = np.random.default_rng(0), Rotation.random(7, 0)
    old, new = (np.append(rng.normal(size=3), turns[index].as_quat()) for index in (0, 1))
    points, ones = np.hstack([rng.normal(size=(5, 3)), turns[2:].as_quat()]), np.ones((5, 1, 1))
    frames = Frames(old[None], rng.normal(size=(5, 1, 3)), ones, ones, ones)
    moved = frames.placement(new[None], Space.pose()).apply(points, np.arange(5.0))
    turn = turns[1] * turns[0].inv()
    np.testing.assert_allclose(moved[:, :3], turn.apply(points[:, :3] - old[:3]) + new[:3])
    assert (Rotation.from_quat(moved[:, 3:]).inv() * turn * turns[2:]).magnitude().max() < 1e-9

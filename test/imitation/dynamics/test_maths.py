import numpy as np
from support.motions import arc, arcs

from esgp_ros.imitation.dynamics import smoothing
from esgp_ros.imitation.dynamics.curves import at_phases, at_steps
from esgp_ros.imitation.dynamics.exemplars import Exemplars
from esgp_ros.imitation.dynamics.field import Lessons
from esgp_ros.imitation.dynamics.parts import Parts
from esgp_ros.imitation.dynamics.phase import PACES, PhaseModel

RNG = np.random.default_rng(0)


def test_tables_are_read_as_numpy_interpolates():
    table, phases = RNG.normal(size=(3, 9, 1)), RNG.uniform(-0.2, 1.2, 30)
    expected = np.interp(phases, np.linspace(0, 1, 9), table[2, :, 0])
    np.testing.assert_allclose(at_phases(table, np.array([2]), phases[None]).ravel(), expected)
    np.testing.assert_allclose(at_steps(table[2], 8 * phases).ravel(), expected)


def test_the_smoother_solves_its_least_squares_and_the_filter_ends_where_it_does():
    motion, bends = RNG.normal(size=(40, 2)), np.diff(np.eye(40), 2, axis=0)
    expected = np.linalg.solve(np.eye(40) + 5 * bends.T @ bends, motion)
    np.testing.assert_allclose(smoothing.smoothed(motion, 5.0), expected)
    hand = smoothing.Hand(motion[0], np.zeros(2), np.diag([5.0, 1e6]))
    for point in motion[1:]:
        hand = hand.after(point, 5.0, 1.0)
    np.testing.assert_allclose(hand.position, expected[-1], atol=1e-6)
    np.testing.assert_allclose(hand.velocity, expected[-1] - expected[-2], atol=1e-6)


def test_noise_is_told_from_motion():
    noisy = [motion + RNG.normal(0, 0.005, motion.shape) for motion in arcs(20)]
    assert 0.004 < smoothing.noise_variance(noisy) ** 0.5 < 0.006
    assert smoothing.noise_variance(arcs()) ** 0.5 < 5e-5


def test_with_no_evidence_the_phase_moves_at_the_usual_pace():
    model = PhaseModel.of(np.array([50.0]), 64, 50.0, 0.04)
    belief = model.starting_at(np.zeros(1))
    for _ in range(10):
        belief, _ = model.after(belief, np.zeros_like(belief))
    np.testing.assert_allclose(belief.sum(axis=2)[0], model.usual_paces, atol=1e-6)
    expected = 10 / 50 * model.usual_paces @ PACES
    np.testing.assert_allclose(belief.sum(axis=1)[0] @ model.phases, expected, rtol=1e-4)


def test_the_gp_pulls_a_wrong_prior_towards_the_demonstrations():
    field = Lessons.of(Exemplars.of([10 * m for m in arcs()]), 0, False, Parts()).field()
    straight = 10 * arc(0, 41, swing=0)
    correction = field.correction(np.zeros(20), straight, 40.0)
    assert correction[20, 1] > 0.2
    assert not correction[[0, -1]].any()


def test_the_reservoir_tells_the_way_out_from_the_way_back():
    there = np.sin(np.linspace(0, np.pi, 41))[:, None] * [3.0, 1.0]

    def steps(parts):
        lessons = Lessons.of(Exemplars.of([there, 1.05 * there]), 0, False, parts)
        return lessons.field().posterior.mean(lessons.inputs[0, [8, 30]])[:, 0]

    out, back = steps(Parts())
    blind_out, blind_back = steps(Parts(reservoir=False))
    assert out > 0 > back
    assert out - back > 4 * abs(blind_out - blind_back)

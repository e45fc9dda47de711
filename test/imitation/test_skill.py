import numpy as np
import pytest
from support.motions import arc, arcs, rmse, spread

from esgp_ros import Demonstration, EsgpError, Skill, Space

NEW = arc(100)


@pytest.fixture(scope="module")
def skill():
    return Skill.learn(arcs())


def assert_same(first, second, tolerance=1e-9):
    np.testing.assert_allclose(first.mean, second.mean, atol=tolerance, rtol=0)
    np.testing.assert_allclose(spread(first), spread(second), atol=tolerance, rtol=0)


def test_three_points_give_the_rest(skill):
    forecast = skill.forecast(NEW[:3])
    count = len(forecast.times)
    assert forecast.status == "ok"
    np.testing.assert_allclose(forecast.times, np.arange(1, count + 1) / 20)
    assert forecast.covariance.shape == (count, 3, 3)
    assert forecast.samples.shape == (64, count, 3)
    assert 0.9 < count / len(NEW[3:]) < 1.35
    assert rmse(forecast.mean, NEW[3:]) < 0.025
    assert np.linalg.norm(forecast.mean[-1] - NEW[-1]) < 0.003


@pytest.mark.parametrize("count", [25, 70])
def test_the_pace_is_taken_from_the_prefix(skill, count):
    motion = arc(101, count)
    forecast = skill.forecast(motion[: count // 2])
    assert rmse(forecast.mean, motion[count // 2 :]) < 0.02


def test_a_gaussian_band_holds_most_new_motions_and_the_samples_fill_it(skill):
    inside = []
    for motion in map(arc, range(200, 230)):
        forecast = skill.forecast(motion[:10], horizon=(len(motion) - 10) / 20)
        errors = (motion[10:] - forecast.mean)[..., None]
        squares = (errors * np.linalg.solve(forecast.covariance, errors)).sum(axis=(1, 2))
        inside.append(np.mean(squares < 7.815))
    assert 0.85 < np.mean(inside) < 0.999
    scatter = np.sqrt(((forecast.samples - forecast.mean) ** 2).sum(axis=2).mean(axis=0))
    assert 0.5 < np.median(scatter / spread(forecast)) < 2


def test_each_radius_holds_its_share_of_new_motions(skill):
    shares, inside = [0.5, 0.95], []
    for motion in map(arc, range(200, 240)):
        forecast = skill.forecast(motion[:10], horizon=(len(motion) - 10) / 20)
        errors = (motion[10:] - forecast.mean)[..., None]
        squares = (errors * np.linalg.solve(forecast.covariance, errors)).sum(axis=(1, 2))
        inside.append([np.mean(squares < forecast.radius(share) ** 2) for share in shares])
    np.testing.assert_allclose(np.mean(inside, axis=0), shares, atol=0.15)
    assert isinstance(forecast.radius(0.5), float)
    with pytest.raises(EsgpError, match="between 0 and 1"):
        forecast.radius(95)


def test_the_report_predicts_the_error_on_new_motions(skill):
    errors = [rmse(skill.forecast(m[:3]).mean, m[3:]) for m in map(arc, range(200, 220))]
    assert 0.5 < skill.report.expected_error / np.mean(errors) < 2
    assert skill.report.coverage > 0.85
    assert skill.report.misfits == ()


def test_a_demonstration_that_does_not_fit_is_named():
    backward = Demonstration(np.arange(40) / 20, arc(9, 40)[::-1], name="take 7")
    report = Skill.learn([*arcs(3), backward, *map(arc, (4, 5))]).report
    assert report.misfits == ("take 7",)
    assert "take 7 does not fit" in str(report)


def test_lengths_may_differ_and_order_does_not_matter():
    motions = [arc(seed, count) for seed, count in enumerate([20, 37, 50])]
    first, second = (Skill.learn(some).forecast(NEW[:8]) for some in (motions, motions[::-1]))
    assert_same(first, second, 0)


def test_a_forecast_leaves_no_trace(skill):
    first, _, again = (skill.forecast(prefix) for prefix in (NEW[:5], arc(7)[:20], NEW[:5]))
    assert_same(first, again, 0)
    np.testing.assert_array_equal(first.samples, again.samples)


@pytest.mark.parametrize(("scale", "shift"), [(1000, 0), (1, 100), (1e-3, -5)])
def test_units_and_origin_do_not_matter(skill, scale, shift):
    moved = Skill.learn([scale * motion + shift for motion in arcs()])
    forecast, expected = moved.forecast(scale * NEW[:12] + shift), skill.forecast(NEW[:12])
    np.testing.assert_allclose((forecast.mean - shift) / scale, expected.mean, atol=1e-7)
    np.testing.assert_allclose(forecast.covariance / scale**2, expected.covariance, atol=1e-9)


def test_a_constant_channel_stays_constant():
    motions = arcs()
    for motion in motions:
        motion[:, 2] = 0.7 + 1e-14 * np.random.default_rng(0).normal(size=len(motion))
    forecast = Skill.learn(motions[1:]).forecast(motions[0][:6])
    np.testing.assert_allclose(forecast.samples[..., 2], 0.7, atol=1e-9)
    np.testing.assert_allclose(forecast.mean[:, 2], 0.7, atol=1e-12)
    assert np.linalg.eigvalsh(forecast.covariance).min() > 0


@pytest.mark.parametrize("copies", [1, 2, 3])
def test_one_motion_is_learned_but_cannot_be_calibrated(copies):
    skill = Skill.learn([NEW] * copies)
    assert rmse(skill.forecast(NEW[:3]).mean, NEW[3:]) < 0.01
    assert skill.forecast(arc(3)[:10]).status == "ok"
    assert not skill.report.calibrated
    assert "too few" in str(skill.report)


def test_demonstrations_that_never_move_give_a_still_forecast():
    forecast = Skill.learn([np.ones((9, 2)), np.ones((4, 2))]).forecast(np.ones((3, 2)))
    np.testing.assert_allclose(forecast.mean, 1)


def test_a_far_prefix_is_unfamiliar(skill):
    forecast = skill.forecast(NEW[:3] + 10)
    assert forecast.status == "unfamiliar"
    assert np.isfinite(forecast.samples).all()
    assert np.linalg.eigvalsh(forecast.covariance).min() > 0


def test_a_motion_that_leaves_the_way_becomes_unfamiliar(skill):
    assert skill.forecast(arc(1, 40, end=(-0.1, -0.3, 0.1))[:20]).status == "unfamiliar"


@pytest.mark.parametrize("side", [-1, 1])
def test_of_two_routes_one_is_taken(side):
    skill = Skill.learn([*arcs(3, swing=0.1), *(arc(s, swing=-0.1) for s in range(3, 6))])
    undecided = skill.forecast(np.zeros((3, 3))).mean
    assert abs(undecided[np.abs(undecided[:, 0] - 0.15).argmin(), 1]) > 0.07
    assert (side * skill.forecast(arc(50, swing=0.1 * side)[:10]).mean[:, 1]).max() > 0.07


def test_the_plan_keeps_its_shape_when_durations_differ_widely():
    skill = Skill.learn([arc(seed, count, 0.2) for seed, count in enumerate([15, 30, 60, 120])])
    assert skill.plan(np.zeros((1, 3))).points[:, 1].max() > 0.19


@pytest.mark.parametrize("dims", [1, 12])
def test_any_number_of_dimensions(dims):
    mixing = np.random.default_rng(1).normal(size=(3, dims))
    forecast = Skill.learn([motion @ mixing for motion in arcs()]).forecast(NEW[:15] @ mixing)
    assert rmse(forecast.mean, NEW[15:] @ mixing) < 0.02 * dims**0.5


def test_uneven_stamps_are_resampled(skill):
    def jittered(motion):
        times = np.sort(np.random.default_rng(0).uniform(0, (len(motion) - 1) / 20, 300))
        times[[0, -1]] = 0, (len(motion) - 1) / 20
        columns = [np.interp(times, np.arange(len(motion)) / 20, column) for column in motion.T]
        return Demonstration(times, np.transpose(columns))

    forecast = Skill.learn(map(jittered, arcs())).forecast(NEW[:10])
    assert rmse(forecast.mean, skill.forecast(NEW[:10]).mean) < 0.005


def test_many_demonstrations_are_all_kept_and_both_routes_survive():
    skill = Skill.learn([arc(seed, swing=0.1 if seed % 4 else -0.1) for seed in range(48)])
    assert len(skill.demonstrations) == 48
    motion = arc(100, swing=-0.1)
    assert rmse(skill.forecast(motion[:12]).mean, motion[12:]) < 0.025


def test_teaching_further_is_learning_afresh(skill):
    loaded = Skill.from_bytes(Skill.learn(arcs()[:4]).to_bytes())
    grown = loaded.with_demonstrations([*arcs()[4:], arc(77)])
    assert [one.name for one in grown.demonstrations] == list("1234567")
    assert_same(grown.without_demonstration("7").forecast(NEW[:9]), skill.forecast(NEW[:9]))
    with pytest.raises(EsgpError, match="no demonstration '8'; choose from '1', '2'"):
        grown.without_demonstration("8")


def test_channels_are_matched_by_name(skill):
    def named(motion, names):
        space = Space(tuple(names), Space.position().kinds)
        columns = ["xyz".index(name) for name in names.lower()]
        return Demonstration(np.arange(len(motion)) / 20, motion[:, columns], space, "take")

    mixed = Skill.learn(map(named, arcs(), ["xyz", "zyx", "YXZ"] * 2))
    assert_same(mixed.forecast(NEW[:9]), skill.forecast(NEW[:9]))
    assert [one.name for one in mixed.demonstrations][:3] == ["take", "take (2)", "take (3)"]


def framed(frame):
    return Demonstration(np.arange(len(NEW)) / 20, NEW, Space.position(frame))


@pytest.mark.parametrize(
    ("demonstrations", "message"),
    [
        ([], "at least one demonstration"),
        ([NEW, NEW[:3]], "'2' is too short: it has 3 points"),
        ([NEW, NEW[:, :2]], "'2': 3 channels are needed"),
        ([NEW * np.nan], "demonstration 1 holds NaN"),
        (NEW, "put a single one in a list"),
        (framed("map"), "put a single one in a list"),
        ("reach.csv", "use read_demonstrations"),
        ([NEW[:, 0]], r"must have shape \(n, n\)"),
        ([framed("map"), framed("odom")], "in frame 'odom', but 'map' is needed"),
        ([Demonstration([0, 1e6], NEW[:2])], "over the limit of 50,000 steps"),
        ([NEW] * 2001, "over the limit of 2,000"),
    ],
)
def test_bad_demonstrations_are_named(demonstrations, message):
    with pytest.raises(EsgpError, match=message):
        Skill.learn(demonstrations)


@pytest.mark.parametrize(
    ("prefix", "message"),
    [
        (NEW[:2], "needs 3 points, but the prefix has 2"),
        (NEW[:3, :2], r"must have shape \(n, 3\)"),
        (NEW[:3] * [1, np.nan, 1], "NaN or infinity"),
        (NEW[:3] + 1e200, "over the limit"),
    ],
)
def test_a_bad_prefix_is_named(skill, prefix, message):
    with pytest.raises(EsgpError, match=message):
        skill.forecast(prefix)

import json

import numpy as np
import pytest
from support.needs import need_modules

need_modules("gmr", "movement_primitives", "pooch", "reservoirpy", "sklearn")

from esgp_ros.bench.imitation.datasets import Split  # noqa: E402
from esgp_ros.bench.imitation.peers.tuning import PeerForecast  # noqa: E402
from esgp_ros.bench.imitation.protocol import Method, compare  # noqa: E402
from esgp_ros.bench.imitation.recognition import probability_scores  # noqa: E402
from esgp_ros.bench.imitation.settings import effects  # noqa: E402
from esgp_ros.bench.results import BenchSettings  # noqa: E402
from esgp_ros.cli.main import main  # noqa: E402


@pytest.fixture
def bench(data_dir, tmp_path):
    def run(task, *flags):
        assert main(["bench", task, "--quick", "--json", str(tmp_path / "rows.json"), *flags]) == 0
        keys = ("task", "method", "metric", "prefix")
        rows = json.loads((tmp_path / "rows.json").read_text())
        return {tuple(row[key] for key in keys if key in row): row["value"] for row in rows}

    return run


def test_scores_are_in_cm_and_averaged_over_motions_then_seeds():
    def learn(motions, seed):
        return lambda prefix: PeerForecast(np.array([[0.01 * seed]]))

    splits = [Split("a", [], [np.full((9, 1), 0.1)] * 3), Split("b", [], [np.full((9, 1), 0.5)])]
    rows = compare({"task": splits}, {"still": Method(learn, random=True)}, BenchSettings())
    assert {row.metric for row in rows} == {"rmse", "dtw", "end_error"}
    assert [row.value for row in rows] == pytest.approx([(3 * 10 + 50) / 4 - 1] * 9)
    assert rows[0].notes == {"unit": "cm", "spread": pytest.approx(1)}


def test_probabilities_that_overstate_are_told_from_honest_ones():
    truths = np.array([0, 0, 0, 1])
    honest = probability_scores(np.tile([0.75, 0.25], (4, 1)), truths)
    bold = probability_scores(np.tile([1.0, 0.0], (4, 1)), truths)
    assert honest["accuracy"] == bold["accuracy"] == 0.75
    assert (honest["calibration_error"], bold["calibration_error"]) == pytest.approx((0, 0.25))
    assert (honest["brier"], bold["brier"]) == pytest.approx((0.375, 0.5))
    assert honest["log_loss"] == pytest.approx(-0.75 * np.log(0.75) - 0.25 * np.log(0.25))


def test_imitation_scores_our_model_and_its_ablations_under_their_names(bench):
    methods = ["mean", "esgp", "esgp-no-reservoir", "esgp-no-variations"]
    values = bench("imitation", "--methods", *methods)
    for task in ("rail", "robotasks", "characters"):
        for prefix in ("3", "25%", "50%"):
            assert all(0.02 < values[task, method, "rmse", prefix] < 30 for method in methods)
            assert (
                values[task, "esgp", "coverage_50", prefix]
                <= values[task, "esgp", "coverage_95", prefix]
            )


def test_stress_has_simulated_sets_and_rail_through_a_camera(bench):
    values = bench("stress", "--methods", "mean")
    assert {key[0] for key in values} == {"simulated-spread-2d", "rail-camera"}


def test_steered_methods_end_at_the_true_goal(bench):
    values = bench("steering")
    for method in ("dmp", "promp", "esgp"):
        assert values["rail-steering", method, "end_error", "25%"] < 1


def test_orientation_errors_are_in_degrees(bench):
    values = bench("orientation")
    for method in ("cartesian-dmp", "esgp"):
        assert 0.5 < values["robotasks-poses", method, "orientation_error", "25%"] < 30


def test_recognition_beats_chance_and_other_tasks_are_the_less_familiar(bench):
    values = {key[1:3]: value for key, value in bench("recognition").items() if key[3] == "50%"}
    assert min(values["nearest-dtw", "accuracy"], values["esgp", "accuracy"]) > 0.5
    assert values["esgp", "unfamiliar_other"] > values["esgp", "unfamiliar_own"]


def test_speed_gives_ratios_of_figures_from_the_same_run(bench):
    values = bench("speed", "--methods", "esgp", "promp")
    ours, theirs = (values["speed", name, "update_ms"] for name in ("esgp", "promp"))
    assert values["speed", "esgp", "update_speedup"] == pytest.approx(theirs / ours)
    growth = values["scaling", "esgp", "points"] / values["speed", "esgp", "points"]
    assert growth == pytest.approx(10, rel=0.05)


def test_the_effects_of_settings_are_told_from_noise_and_from_each_splits_level():
    rng = np.random.default_rng(0)
    levels = rng.integers(-1, 2, (60, 10, 2))
    values = rng.normal(size=(60, 1)) + rng.normal(0, 0.01, (60, 10)) + 0.03 * (levels[..., 0] > 0)
    changes, errors = effects(levels, values, np.ones(60))
    np.testing.assert_allclose(changes, [[0, 0.03], [0, 0]], atol=0.003)
    np.testing.assert_allclose(errors, 0.01 * (6 / 540) ** 0.5, rtol=0.15)


def test_settings_are_chosen_beside_their_defaults(bench):
    values = bench("settings", "--methods", "pace_noise", "--seeds", "2")
    ratio = values["settings", "pace_noise", "chosen"] / values["settings", "pace_noise", "default"]
    assert np.isclose(ratio, [1 / 1.6, 1, 1.6]).any()
    assert values["settings", "pace_noise", "rmse_if_higher"] != 1


def test_both_ways_of_following_a_rhythm_beat_standing_still(bench):
    values = bench("rhythms")
    for task in ("cmu-walks", "simulated-wiping"):
        still = values[task, "hold-still", "rmse", "1 cycle"]
        assert all(values[task, one, "rmse", "1 cycle"] < still for one in ("esgp", "gp-readout"))


def test_an_unknown_method_is_refused_with_the_choices(data_dir, capsys):
    assert main(["bench", "steering", "--methods", "gmr"]) == 1
    assert "no method 'gmr'; it has dmp, promp, esgp" in capsys.readouterr().err


def test_handover_scores_each_method_on_the_robots_hand(bench):
    values = bench("handover")
    for prefix in ("25%", "50%", "75%"):
        for method in ("esgp", "interaction-promp", "blind"):
            assert 0.5 < values["handover", method, "rmse", prefix] < 30
        assert 0.5 < values["handover", "esgp", "coverage_95", prefix] <= 1

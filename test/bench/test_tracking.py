from collections import Counter

import pytest

from esgp_ros.bench import footage, tracking
from esgp_ros.bench.results import BenchSettings
from esgp_ros.errors import EsgpWarning


def test_real_squares_held_out_of_the_calibration_measure_25_mm(data_dir):
    worst = [row.value for row in tracking.chessboard_rows() if row.metric == "worst_pair_percent"]
    assert len(worst) == 2
    assert max(worst) < 1


def test_rendered_markers_are_found_within_3_mm_and_their_covariance_is_honest():
    figures = tracking.accuracy(tracking.CASES["320x240"], seeds=2, frames=80)
    assert figures["tracked"] == 1
    assert figures["rmse_mm"] < 3
    assert 0.9 <= figures["coverage_95"] <= 0.99


def test_real_balls_are_found_and_mostly_ranked_first(data_dir):
    counts = sum(map(footage.detect, ("juggle", "pendulum", "red_in_hand")), Counter())
    assert counts["labels"] == 147
    assert counts["found"] >= 143
    assert counts["ranked_first"] >= 110


def test_a_dull_red_ball_is_followed_through_hands_and_past_a_face(data_dir):
    counts = footage.follow("juggle", "red")
    assert counts["followed"] >= 0.9 * counts["labels"] > 0
    assert counts["false"] == 0


def test_a_quick_run_needs_no_data(monkeypatch, tmp_path):
    monkeypatch.setenv("ESGP_DATA_DIR", str(tmp_path))
    with pytest.warns(EsgpWarning, match="real (chessboard pairs are|footage is) left out"):
        rows = tracking.run(BenchSettings(quick=True))
    assert [row.value for row in rows if row.metric == "tracked"] == [1] * len(tracking.CASES)
    assert [row.value > 0 for row in rows if row.metric == "pair_ms"] == [True] * 4

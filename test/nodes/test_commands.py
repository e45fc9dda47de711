"""The two commands that run the whole graph on synthetic cameras."""

import json

import pytest
from support.needs import need_modules

from esgp_ros.cli.main import main

need_modules("rclpy")


def test_the_demo_forecasts_a_sixth_person_and_draws_it(tmp_path, capsys):
    assert main(["demo", "--picture", str(tmp_path / "demo.png")]) == 0
    said = capsys.readouterr().out
    assert "from 10 demonstrations" in said
    assert float(said.partition("three points: RMSE ")[2].split()[0]) < 7
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_live_benchmark_times_frames_and_weighs_each_node(tmp_path):
    assert main(["bench", "live", "--quick", "--json", str(tmp_path / "live.json")]) == 0
    rows = json.loads((tmp_path / "live.json").read_text())
    figures = {(row["method"], row["metric"]): row["value"] for row in rows}
    for case in ("learner idle", "learner training"):
        assert 0 < figures[case, "median_ms"] <= figures[case, "p99_ms"]
    for node in ("tracker", "learner", "generator"):
        assert figures[node, "resident_mib"] == pytest.approx(200, abs=180)

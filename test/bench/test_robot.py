import json

import pytest
from support.needs import need_modules
from support.simulator import need_simulator

from esgp_ros.cli.main import main

need_modules("joblib")
need_simulator()


@pytest.mark.parametrize("methods", ["follow complete", "pick_and_place", "handover"])
def test_the_closed_loop_succeeds_within_every_limit(tmp_path, methods):
    path = tmp_path / "rows.json"
    flags = ["--quick", "--json", str(path), "--methods", *methods.split()]
    assert main(["bench", "robot", *flags]) == 0
    rows = json.loads(path.read_text())
    for method in methods.split():
        figures = {row["metric"]: row["value"] for row in rows if row["method"] == method}
        assert figures["successes"] == figures["runs"] == 1
        assert figures.get("path_error_cm", 0) < 2
        assert figures["limits_broken"] == figures["collisions"] == 0
        assert figures["hand_speed"] > 0.2


def test_an_unknown_mode_is_refused(capsys):
    assert main(["bench", "robot", "--methods", "promp"]) == 1
    assert "follow, complete" in capsys.readouterr().err

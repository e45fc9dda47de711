import json

from support.needs import need_modules
from support.simulator import need_simulator

from esgp_ros.cli.main import main

need_modules("joblib")
need_simulator()


def test_the_closed_loop_hits_the_target_in_both_modes_within_every_limit(tmp_path):
    assert (
        main(
            [
                "bench",
                "robot",
                "--quick",
                "--methods",
                "follow",
                "complete",
                "--json",
                str(tmp_path / "rows.json"),
            ]
        )
        == 0
    )
    rows = json.loads((tmp_path / "rows.json").read_text())
    for mode in ("follow", "complete"):
        figures = {row["metric"]: row["value"] for row in rows if row["method"] == mode}
        assert figures["within_2cm"] == 1
        assert figures["path_error_cm"] < 2
        assert figures["limits_broken"] == figures["table_contacts"] == 0
        assert figures["hand_speed"] > 0.3


def test_an_unknown_mode_is_refused(capsys):
    assert main(["bench", "robot", "--methods", "promp"]) == 1
    assert "follow, complete" in capsys.readouterr().err

import numpy as np
import pytest
from support.bags import Messages, point_entries, stamps, write_bag

from esgp_ros import Skill
from esgp_ros.cli.main import main

PHASE = (1 - np.cos(np.linspace(0, np.pi, 25)))[:, None] / 2
OFFERS = [[0.7, side, 0.3] for side in (-0.1, 0.0, 0.1)]
PERSON = [[1.1, 0, 0.2] + PHASE * np.subtract(offer, [1.1, 0, 0.2]) for offer in OFFERS]
ROBOT = [[0.2, 0, 0.4] + PHASE * np.subtract(offer, [0.3, 0, 0.4]) for offer in OFFERS]


def write_takes(folder, form):
    for number, (person, robot) in enumerate(zip(PERSON, ROBOT, strict=True)):
        if form == "table":
            header = "time,Person_x,Person_y,Person_z,robot_x,robot_y,robot_z"
            rows = np.c_[np.arange(25) / 20, person, robot]
            np.savetxt(folder / f"{number}.csv", rows, delimiter=",", header=header)
            continue
        arm = point_entries(robot, "/robot")
        if form == "joints":
            joints = [dict(zip("abc", row, strict=True)) for row in robot]
            arm = [
                ("/joint_states", stamp, Messages(False).joints(stamp, own))
                for stamp, own in zip(stamps(25), joints, strict=True)
            ]
        write_bag(folder / str(number), point_entries(person, "/vicon/person") + arm)


@pytest.mark.parametrize(
    ("form", "observed"),
    [("table", "person.x, person.y"), ("points", "vicon/person.x"), ("joints", "x, y, z")],
)
def test_the_partner_is_a_marker_of_a_table_or_a_topic_of_a_bag(tmp_path, capsys, form, observed):
    write_takes(tmp_path, form)
    flags = [str(tmp_path), "--observed", "Person"]
    assert main(["inspect", *flags]) == 0
    assert f"observed: {observed}" in capsys.readouterr().out
    assert main(["inspect", *flags[:2], "nobody", "--select", "*"]) == 1
    assert "no marker or channel 'nobody'" in capsys.readouterr().err
    assert main(["learn", *flags, "-o", str(tmp_path / "hand.esgp")]) == 0
    skill = Skill.load(tmp_path / "hand.esgp")
    assert ", ".join(skill.observed_space.names).startswith(observed)
    np.testing.assert_allclose(
        skill.demonstrations[2].points, np.c_[PERSON[2], ROBOT[2]], atol=1e-6
    )


def test_a_model_finds_its_own_tracks_among_others(tmp_path, capsys):
    write_takes(tmp_path, "points")
    model, take = str(tmp_path / "hand.esgp"), str(tmp_path / "1")
    assert main(["learn", str(tmp_path), "--observed", "person", "-o", model]) == 0
    outputs = []
    for flags in ([], ["--select", "person,robot"]):
        capsys.readouterr()
        assert main(["forecast", model, take, *flags]) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1]
    assert main(["evaluate", model, take]) == 0
    assert main(["teach", "add", model, take]) == 0

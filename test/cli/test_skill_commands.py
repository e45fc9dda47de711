import io

import numpy as np
import pytest
from support.motions import arc, arcs

from esgp_ros import Skill
from esgp_ros.cli.main import main


def write(path, motions):
    rows = [(n, i / 20, *point) for n, m in enumerate(motions) for i, point in enumerate(m)]
    np.savetxt(path, rows, "%.12g", ",", header="demo,time,x,y,z", comments="")
    return str(path)


@pytest.fixture
def files(tmp_path, capsys):
    model = str(tmp_path / "skills" / "reach.esgp")
    assert main(["learn", write(tmp_path / "reach.csv", arcs(4)), "-o", model]) == 0
    assert "4 demonstrations of x, y, z at 20 Hz\nexpected error" in capsys.readouterr().out
    return model, write(tmp_path / "new.csv", [arc(100)])


def table(capsys):
    return np.genfromtxt(io.StringIO(capsys.readouterr().out), delimiter=",", names=True)


def test_forecast_prints_what_the_library_gives(files, capsys):
    assert main(["forecast", *files, "--observe", "8"]) == 0
    rows, forecast = table(capsys), Skill.load(files[0]).forecast(arc(100)[:8])
    np.testing.assert_allclose(rows["time"], forecast.times)
    np.testing.assert_allclose(rows["y"], forecast.mean[:, 1], atol=1e-8)
    np.testing.assert_allclose(rows["std_x"] ** 2, forecast.covariance[:, 0, 0], rtol=1e-5)


def test_forecast_is_steered(files, capsys):
    flags = ["--goal", "0.3", "-0.1", "0", "--via", "2", "0.2", "0.1", "0", "--speed", "0.5"]
    assert main(["forecast", *files, *flags]) == 0
    np.testing.assert_allclose(table(capsys)["y"][[39, -1]], [0.1, -0.1])


def test_a_folder_of_skills_names_the_likeliest(files, tmp_path, capsys):
    other = write(tmp_path / "other.csv", arcs(4, swing=-0.08))
    main(["learn", other, "-o", str(tmp_path / "skills" / "other.esgp")])
    assert main(["forecast", str(tmp_path / "skills"), files[1], "--observe", "20"]) == 0
    assert capsys.readouterr().err.startswith("reach ")


def test_plan_prints_what_the_library_gives_and_draws_it(files, tmp_path, capsys):
    picture = tmp_path / "plan.png"
    assert main(["plan", files[0], "--start", "0.01", "-0.01", "0", "--plot", str(picture)]) == 0
    plan = Skill.load(files[0]).plan([[0.01, -0.01, 0]])
    np.testing.assert_allclose(table(capsys)["y"], plan.points[:, 1], atol=1e-8)
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_plan_starts_where_a_take_did_unless_it_is_told(files, capsys):
    assert main(["plan", files[0], "--goal", "0.3", "0.1", "0"]) == 0
    rows = table(capsys)
    assert min(abs(rows["x"][0] - take[0, 0]) for take in arcs(4)) < 0.001
    assert rows["y"][-1] == pytest.approx(0.1)
    assert main(["plan", files[0], "--start", "0", "0"]) == 1
    assert "--start has 2 numbers, not 3" in capsys.readouterr().err


def test_evaluate_says_how_near_the_plan_comes(files, tmp_path, capsys):
    assert (
        main(["evaluate", files[0], write(tmp_path / "low.csv", [arc(9, end=(0.3, 0, -0.02))])])
        == 0
    )
    assert "the plan passes within 0.02 m of each place" in capsys.readouterr().out


def test_teach_adds_and_removes(files):
    model, new = files
    assert main(["teach", "add", model, new]) == 0
    names = [one.name for one in Skill.load(model).demonstrations]
    assert main(["teach", "remove", model, *names[:2]]) == 0
    assert len(names) == 5
    assert [one.name for one in Skill.load(model).demonstrations] == names[2:]


def test_each_failure_is_one_line(files, tmp_path, capsys):
    model, new = files
    (tmp_path / "flat.csv").write_text("time,x,y\n0,0,0\n0.05,0,0\n0.1,0,0\n")
    for arguments, message in [
        (["forecast", model, new, "--observe", "2"], "needs 3 points"),
        (["forecast", model, str(tmp_path / "flat.csv")], "3 channels are needed"),
        (["forecast", new, new], "not a model"),
        (["learn", str(tmp_path / "gone.csv"), "-o", model], "gone.csv"),
        (["learn", new, "-o", new], "is not replaced"),
        (["teach", "add", model, new, "-o", new], "is not replaced"),
        (["teach", "remove", model, "nobody"], "no demonstration 'nobody'"),
    ]:
        assert main(arguments) == 1
        [line] = capsys.readouterr().err.splitlines()
        assert message in line
